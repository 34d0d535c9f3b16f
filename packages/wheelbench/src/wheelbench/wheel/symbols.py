"""Read the imported and exported names out of a large symbol table.

A C++ library exports 100,000 names or more. Unpacking each row would hold the GIL for longer than
hashing the file takes, so the tables are cut into columns of bytes.
"""

import sys
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress

from wheelbench.wheel import limits
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.window import Window

_BLOCK = limits.MIB
# Longer names are compared by their starts.
_LONGEST_NAME = 1024
_MOST_IMPORTS = 4 * limits.NAMES


def selector(*values: int) -> bytes:
    """A table for bytes.translate that turns these values into 1, and the others into 0."""
    table = bytearray(256)
    for value in values:
        table[value] = 1
    return bytes(table)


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


def numbers(code: str, data: bytes, order: str) -> "array[int]":
    """Read an array in the file's byte order."""
    values = array(code, data)
    if (order == "<") != (sys.byteorder == "little"):
        values.byteswap()
    return values


def c_names(names: Iterable[str]) -> frozenset[str]:
    """Leave out C++'s names."""
    return frozenset([name for name in names if name and not name.startswith("_Z")])


def by_library(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
    """Group pairs of a library and a symbol's name."""
    groups = defaultdict(list)
    for library, name in pairs:
        if name:
            groups[library].append(name)
    return {library: tuple(names) for library, names in groups.items()}


@dataclass
class Symbols:
    """Where in the file the names of imported and of exported symbols start, and then the names.

    `imports` is in the order of `imported`. `exports` and `defined` are as in `Image`.
    """

    imported: "array[int]" = field(default_factory=lambda: array("I"))
    exported: "array[int]" = field(default_factory=lambda: array("I"))
    imports: list[str] = field(default_factory=list)
    exports: set[str] = field(default_factory=set)
    defined: "array[int]" = field(default_factory=lambda: array("q"))

    def add(self, block: bytes, order: str, imported: bytes, exported: bytes) -> None:
        """Take the selected rows of a block. In ELF and Mach-O, a row starts with its name."""
        names = numbers("I", block, order)[:: len(block) // len(imported) // 4]
        self.imported.extend(compress(names, imported))
        self.exported.extend(compress(names, exported))
        self.check_imports()

    def check_imports(self) -> None:
        """Refuse more imports than any linker writes."""
        if len(self.imported) > _MOST_IMPORTS:
            raise DamageError(f"it imports over {_MOST_IMPORTS:,} symbols")

    def read_names(self, window: Window, strings: range, prefix: str = "") -> None:
        """Read the names from a string table, without the prefix that the format gives them."""
        imported, exported = sorted(self.imported), array("I", sorted(self.exported))
        names: dict[int, str] = {}
        for start in range(0, len(strings), _BLOCK):
            wanted, offered = _within(imported, start), _within(exported, start)
            if not (wanted or offered):
                continue
            first = min(*wanted[:1], *offered[:1], start + _BLOCK)
            end = min(max(*wanted[-1:], *offered[-1:], 0) + _LONGEST_NAME, len(strings))
            text = window.read(strings.start + first, max(end - first, 0)).decode("latin-1")
            names.update(zip(wanted, _cut(text, first, wanted, prefix), strict=True))
            for at in range(0, len(offered), limits.NAMES // 16):
                self._define(_cut(text, first, offered[at : at + limits.NAMES // 16], prefix))
        self.imports = [names.get(offset, "") for offset in self.imported]

    def _define(self, names: list[str]) -> None:
        self.defined.extend(map(hash, names))
        self.exports.update([name for name in names if name.startswith(("Py", "_Py"))])
        if len(self.exports) > limits.NAMES:
            raise DamageError(f"over {limits.NAMES:,} symbols are named like Python's")


def _within(offsets: "list[int] | array[int]", start: int) -> "list[int] | array[int]":
    return offsets[bisect_left(offsets, start) : bisect_left(offsets, start + _BLOCK)]


def _cut(text: str, base: int, offsets: Iterable[int], prefix: str) -> list[str]:
    # A linker may store a name as the tail of another, so splitting the text would miss some.
    find, most = text.find, _LONGEST_NAME
    starts = [offset - base for offset in offsets]
    names = [text[at : end if (end := find("\0", at, at + most)) >= 0 else at + most] for at in starts]
    return [name.removeprefix(prefix) for name in names] if prefix else names
