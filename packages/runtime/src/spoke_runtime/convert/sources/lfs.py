"""Tells the stub that `git clone` leaves of a large file, where Git LFS is not installed."""

from pathlib import Path

from ..._errors import ModelError, naming

_START = b"version https://git-lfs."


def refuse_pointer(path: Path) -> None:
    with naming(path, OSError), path.open("rb") as file:
        if file.read(len(_START)) == _START:
            raise ModelError(f"{path} is only a Git LFS pointer: get the file with `git lfs pull`")
