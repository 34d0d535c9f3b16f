"""A user's file of media, given by its path or as its bytes."""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TypeAlias

File: TypeAlias = str | os.PathLike[str] | bytes


def name_of(file: File) -> str:
    return f"the {len(file):,} bytes" if isinstance(file, bytes) else os.fspath(file)


@contextlib.contextmanager
def opened(file: File) -> Iterator[IO[bytes]]:
    try:
        stream = io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb")  # noqa: SIM115
    except OSError as error:
        raise ValueError(f"{name_of(file)}: {error.strerror}") from error
    with stream:
        if not stream.seekable():
            raise ValueError(f"{name_of(file)}: it is a pipe: save it as a file first")
        if not stream.read(1):
            raise ValueError(f"{name_of(file)}: it is empty")
        stream.seek(0)
        yield stream
