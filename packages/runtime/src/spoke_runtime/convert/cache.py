"""Keeps built models in the user's cache folder. Finding one imports nothing heavy."""

import contextlib
import hashlib
import os
import re
import shutil
import time
from pathlib import Path

from .. import __version__, _folder
from .._errors import ModelError, naming
from .sources.gguf_parts import part_paths
from .sources.hub_names import hub_name

_SECONDS_BETWEEN_HUB_CHECKS = 24 * 3600
# It goes up when the builder makes something else of the same source.
_BUILDER_REVISION = 3


def built(
    model: str | os.PathLike[str], precision: str | None = None, progress: bool = False
) -> Path:
    """Return a built folder as it is. Build anything else, unless that was done before."""
    name = hub_name(model)
    if name is None and _is_built(Path(model)):
        return Path(model)
    is_onnx = name is None and Path(model, _folder.GENAI_CONFIG).is_file()
    precision = precision or (None if is_onnx else "int8")
    origin = name or str(Path(model).resolve())
    label = re.sub(
        r"[^\w.-]+", "-", f"{Path(origin).name[:48]}-{precision or 'onnx'}", flags=re.ASCII
    )
    home = cache_folder() / f"{label}-{_digest(origin)}"
    with naming(home, OSError):
        state = _hub_revision(name, home) if name else _file_times(Path(model))
        folder = home / _digest(f"{__version__} {_folder.VERSION} {_BUILDER_REVISION} {state}")
        if not _is_whole(folder):
            _build_once(model, folder, precision, progress)
    return folder


def cache_folder() -> Path:
    if chosen := os.environ.get("SPOKE_RUNTIME_CACHE"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("spoke-runtime", appauthor=False)


def _is_built(folder: Path) -> bool:
    """A damaged one counts too, so that loading it says what is wrong."""
    has_either = (folder / _folder.CARD).is_file() or (folder / _folder.WEIGHTS).is_file()
    return has_either and not (folder / "config.json").is_file()


def _is_whole(folder: Path) -> bool:
    return (folder / _folder.CARD).is_file() and (folder / _folder.WEIGHTS).is_file()


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def _file_times(source: Path) -> str:
    paths = sorted(source.iterdir()) if source.is_dir() else part_paths(source)
    if (source / _folder.GENAI_CONFIG).is_file():
        # A graph and its data may lie in a subfolder.
        paths = sorted(source.rglob("*"))
    facts = [(path.name, path.stat()) for path in paths if path.is_file()]
    return repr([(name, fact.st_size, fact.st_mtime_ns) for name, fact in facts])


def _hub_revision(name: str, home: Path) -> str:
    stamp = home / "revision"
    known = stamp.read_text(encoding="ascii", errors="ignore") if stamp.is_file() else ""
    if known and time.time() - stamp.stat().st_mtime < _SECONDS_BETWEEN_HUB_CHECKS:
        return known
    from .sources.hub import latest_revision

    try:
        known = latest_revision(name)
    except ModelError:
        if not known:
            raise
    # A cache that cannot be written may still hold the model.
    with contextlib.suppress(OSError):
        home.mkdir(parents=True, exist_ok=True)
        stamp.write_text(known, encoding="ascii")
    return known


def _build_once(
    model: str | os.PathLike[str], folder: Path, precision: str | None, progress: bool
) -> None:
    from filelock import FileLock

    from .build import build

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / "lock"):
        if _is_whole(folder):
            return
        shutil.rmtree(folder, ignore_errors=True)
        build(model, folder, precision, progress)
        for outdated in folder.parent.iterdir():
            if outdated.is_dir() and outdated != folder:
                # Windows keeps a model that is in use; the next build tries again.
                shutil.rmtree(outdated, ignore_errors=True)
