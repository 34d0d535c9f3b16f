"""Where files are kept, and how they get there whole or not at all."""

import atexit
import contextlib
import hashlib
import os
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import platformdirs

_BUSY_SECONDS = 10
_TEMPORARY = f"wheelbench-cache-{uuid.uuid4().hex}"
atexit.register(lambda: shutil.rmtree(Path(tempfile.gettempdir(), _TEMPORARY), ignore_errors=True))


def cache_folder() -> Path:
    """Return the folder that holds every cache of this user."""
    chosen = os.environ.get("WHEELBENCH_CACHE_DIR")
    if chosen:
        return Path(chosen).absolute()
    return platformdirs.user_cache_path("wheelbench", appauthor=False)


def tools_folder() -> Path:
    """Return the part of the cache that holds downloaded Pythons, and compilers' own caches."""
    return usable_folder(cache_folder() / "tools").resolve()


def usable_folder(folder: Path) -> Path:
    """Return a cache's folder, or if it is full or read-only one that lasts for this command."""
    try:
        existing = next(up for up in (folder, *folder.parents) if up.exists())
        with tempfile.TemporaryFile(dir=existing, buffering=0) as probe:
            probe.write(b"0")
    except OSError:
        return Path(tempfile.gettempdir(), _TEMPORARY, folder.name)
    return folder


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        _replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def _replace(scratch: Path, path: Path) -> None:
    """Windows replaces no file that is open, as when two jobs publish one sdist."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            scratch.replace(path)
        except PermissionError as error:
            if not hasattr(error, "winerror") or not path.is_file() or time.monotonic() > deadline:
                raise
            with contextlib.suppress(OSError):
                if sha256_of(scratch) == sha256_of(path):
                    return
            time.sleep(0.05)
        else:
            return


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically, with its line ends as given."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
        if path.exists():
            shutil.copymode(path, scratch)


def copy_into(source: Path, folder: Path) -> Path:
    """Copy a file into a folder atomically, and return the copy."""
    destination = folder / source.name
    with replacing(destination) as scratch:
        shutil.copyfile(source, scratch)
    return destination


def sha256_of(path: Path) -> str:
    """Return a file's SHA-256 in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_words(name: str, identity: object) -> tuple[str, str]:
    """Return a name's words, fit for a file's name and a URL, and a hash that keeps it apart."""
    words = "_".join(re.findall(r"[A-Za-z0-9]+", name))[:60]
    return words, hashlib.sha256(ascii(identity).encode()).hexdigest()[:6]


def payload(part: str, name: str = "") -> Path:
    """Return a file that a part of the harness, such as `build/zig`, hands to other programs."""
    return Path(__file__).parent / part / "payload" / name
