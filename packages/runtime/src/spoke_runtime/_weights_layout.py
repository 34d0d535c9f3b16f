"""The header and the table of contents of a weights file, and the mapping of one."""

import errno
import mmap
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ModelError, naming

MAGIC = b"SPOKELLM"
VERSION = 1
HEADER = struct.Struct("<8sIIQQQ")
ENTRY = struct.Struct("<80sIIIIQQQd")
KINDS = "fp32", "fp16", "int8", "int4", "vector", "indices", "number"


class Entry(NamedTuple):
    name: str
    kind: str
    columns: int
    offset: int
    size: int
    number: float


def mapped(path: Path) -> NDArray[np.uint8]:
    if not path.is_file():
        raise ModelError(f"{path} is missing: build the model again")
    with naming(path, OSError), path.open("rb") as file:
        try:
            return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        except OSError as error:
            if error.errno != errno.ENOMEM:
                raise
            size = f"{path.stat().st_size / 1e6:.1f} MB"
            raise MemoryError(f"there is too little memory to map the {size} of {path}") from error


def entries(content: NDArray[np.uint8]) -> Iterator[Entry]:
    """List the entries of a file that the core has opened, and so checked."""
    _, _, count, _, start, _ = HEADER.unpack_from(content.data)
    table = content.data[start : start + count * ENTRY.size]
    for name, kind, _, _, columns, offset, size, _, number in ENTRY.iter_unpack(table):
        yield Entry(name.rstrip(b"\0").decode(), KINDS[kind], columns, offset, size, number)
