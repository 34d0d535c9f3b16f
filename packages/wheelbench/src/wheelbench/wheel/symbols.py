"""Pick the few symbols that matter out of a large table.

A C++ library exports 100,000 names or more. A Python loop over them would hold the GIL for longer
than hashing the file takes, so the tables are cut into columns and searched as bytes.
"""

import re
import sys
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress

from wheelbench.wheel import limits
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.window import Window

# A linker may store a name as the tail of another, so an initializer counts wherever it starts.
_PYTHON_NAME = re.compile(rb"Py(?:Init|ModExport|(?<=\0Py)|(?<=\0_Py)|(?<=\0__Py))")
_BLOCK = limits.MIB
_LONGEST_C_NAME = 256
_MOST_IMPORTS = 4 * limits.NAMES


def selector(*values: int) -> bytes:
    """A table for bytes.translate that turns these values into 1, and the others into 0."""
    chosen = set(values)
    return bytes(value in chosen for value in range(256))


def both(left: bytes, right: bytes) -> bytes:
    """The rows that two columns of 0 and 1 both select."""
    return (int.from_bytes(left) & int.from_bytes(right)).to_bytes(len(left))


def check_count(count: int) -> None:
    """Refuse a symbol table that no linker writes."""
    if count > limits.SYMBOLS:
        raise DamageError(f"it has over {limits.SYMBOLS:,} dynamic symbols")


def blocks(window: Window, start: int, count: int, row_size: int) -> Iterator[bytes]:
    """Yield a symbol table in runs of whole rows."""
    check_count(count)
    for first in range(0, count, limits.NAMES):
        yield window.read(start + first * row_size, min(limits.NAMES, count - first) * row_size)


@dataclass
class Symbols:
    """Where in the string table the names of imported and of exported symbols start."""

    order: str
    imported: "array[int]" = field(default_factory=lambda: array("I"))
    exported: "array[int]" = field(default_factory=lambda: array("I"))

    def add(self, block: bytes, imported: bytes, exported: bytes) -> None:
        """Take the selected rows of a block. In ELF and Mach-O, a row starts with its name."""
        names = array("I", block)[:: len(block) // len(imported) // 4]
        if (self.order == "<") != (sys.byteorder == "little"):
            names.byteswap()
        self.imported.extend(compress(names, imported))
        self.exported.extend(compress(names, exported))
        if len(self.imported) > _MOST_IMPORTS:
            raise DamageError(f"it imports over {_MOST_IMPORTS:,} symbols")

    def read_names(
        self, window: Window, strings: range, prefix: bytes = b""
    ) -> tuple[frozenset[str], frozenset[str]]:
        """Return the imported C names, and the exported names that look like Python's."""
        wanted = sorted(set(self.imported))
        imports: set[bytes] = set()
        candidates: dict[int, bytes] = {}
        for start in range(0, len(strings), _BLOCK):
            length = min(_BLOCK + 2 * _LONGEST_C_NAME, len(strings) - start)
            block = window.read(strings.start + start, length)
            base = start - len(prefix)
            offsets = wanted[bisect_left(wanted, start) : bisect_left(wanted, start + _BLOCK)]
            starts = {offset - base for offset in offsets}
            plain = (at for at in starts if not block.startswith(b"_Z", at))
            imports |= {_name_at(block, at) for at in plain if block.endswith(prefix, 0, at)}
            for at in _python_names(block, prefix) - starts:
                if len(candidates) > limits.NAMES:
                    raise DamageError(f"over {limits.NAMES:,} symbols are named like Python's")
                candidates[base + at] = _name_at(block, at)
        exported = filter(candidates.__contains__, self.exported) if candidates else ()
        exports = (candidates[offset] for offset in exported)
        return _decode(imports), _decode(exports)


def _name_at(block: bytes, at: int) -> bytes:
    return block[at : at + _LONGEST_C_NAME].partition(b"\0")[0]


def _decode(names: Iterable[bytes]) -> frozenset[str]:
    return frozenset(b"\0".join(names).decode(errors="replace").split("\0")) - {""}


def _python_names(block: bytes, prefix: bytes) -> set[int]:
    public = [match.start() for match in _PYTHON_NAME.finditer(block, 0, _BLOCK + _LONGEST_C_NAME)]
    underscore = b"\0" + prefix + b"_"
    return {at - 1 if block.endswith(underscore, 0, at) else at for at in public}.union(public)
