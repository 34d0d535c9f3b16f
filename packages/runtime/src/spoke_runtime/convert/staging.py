"""Makes a model's folder appear whole, in place of nothing but another model."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .._errors import ModelError
from .._folder import read_object

_SCRATCH = ".building-"


class Contents(NamedTuple):
    """The names of a folder's files. Nothing loads without the first.

    That one is JSON, and has `key` unless it is damaged or another program's.
    """

    required: tuple[str, ...]
    optional: tuple[str, ...]
    key: str


def check_replaceable(out: Path, contents: Contents) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise ModelError(f"{out} is a file: choose a folder for the model")
    entries = [entry for entry in out.iterdir() if not entry.name.startswith(_SCRATCH)]
    names = {entry.name for entry in entries}
    own = {*contents.required, *contents.optional}
    is_model = {*contents.required} <= names <= own and all(map(Path.is_file, entries))
    if names and not is_model:
        example = min(names - own or names)
        raise ModelError(f"{out} holds other files, such as {example}: choose an empty folder")
    if names and _is_foreign(out / contents.required[0], contents.key):
        raise ModelError(f"{out} holds other files, such as {min(names)}: choose an empty folder")


def _is_foreign(path: Path, key: str) -> bool:
    try:
        return key not in read_object(path)
    except ModelError:
        return False


@contextlib.contextmanager
def staged(out: Path, contents: Contents) -> Iterator[Path]:
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    stays = _must_stay(out)
    with tempfile.TemporaryDirectory(
        prefix=_SCRATCH, dir=out if stays else out.parent, ignore_cleanup_errors=True
    ) as scratch:
        # Unlike the scratch folder, this one has the user's usual permissions.
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        yield new
        check_replaceable(out, contents)
        if stays:
            old.mkdir()
            # The file that nothing loads without is the first to leave and the last to come.
            names = [*contents.required, *contents.optional]
            moves = [(out / name, old / name) for name in names]
            moves += [(new / name, out / name) for name in reversed(names)]
        else:
            moves = [(out, old), (new, out)]
        _move_all_or_none([move for move in moves if move[0].exists()])


def _must_stay(out: Path) -> bool:
    """A shell would be left in the deleted folder, and a container's volume cannot be renamed."""
    if not out.is_dir():
        return False
    return out.samefile(os.curdir) or os.path.ismount(out) or not os.access(out.parent, os.W_OK)


def _move_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    try:
        for source, target in moves:
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves):
            if target.exists() and not source.exists():
                target.rename(source)
        raise
