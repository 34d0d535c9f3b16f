"""Read the imported and exported names out of a large symbol table.

A C++ library exports 100,000 names or more. Unpacking each row would hold the GIL for longer than
hashing the file takes, so the tables are cut into columns of bytes.
"""

import sys
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, repeat
from operator import sub

from wheelbench.wheel import limits
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.window import Window

_BLOCK = 2 * limits.MIB
_NAMES_AT_ONCE = 4096
# Longer names are compared by their starts.
_LONGEST_NAME = 1024
_MOST_IMPORTS = 4 * limits.NAMES

_Offsets = Sequence[int]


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

    def read_names(self, window: Window, strings: range, skip: int = 0) -> None:
        """Read the names from a string table, without the first `skip` bytes of each."""
        names: dict[int, str] = {}
        for wanted, offered in _runs(self.imported, self.exported, len(strings)):
            ends = [end(offsets) for offsets in (wanted, offered) if offsets for end in (min, max)]
            first, length = min(ends), min(max(ends) + _LONGEST_NAME, len(strings)) - min(ends)
            text = window.read(strings.start + first, length)
            found = b"\0".join(_cut(text, first - skip, wanted)).decode("latin-1").split("\0")
            names.update(zip(wanted, found, strict=False))
            for at in range(0, len(offered), _NAMES_AT_ONCE):
                self._define(_cut(text, first - skip, offered[at : at + _NAMES_AT_ONCE]))
        self.imports = list(map(names.get, self.imported, repeat("")))

    def _define(self, names: list[bytes]) -> None:
        self.defined.extend(map(hash, names))
        pythons = compress(names, map(bytes.startswith, names, repeat((b"Py", b"_Py"))))
        self.exports.update([name.decode("latin-1") for name in pythons])
        if len(self.exports) > limits.NAMES:
            raise DamageError(f"over {limits.NAMES:,} symbols are named like Python's")


def name_hash(name: str) -> int:
    """How `Image.defined` lists a name."""
    return hash(name.encode("latin-1"))


def _runs(first: _Offsets, second: _Offsets, size: int) -> Iterator[tuple[_Offsets, _Offsets]]:
    """Split both so that each run's names lie close together. Leave out what is past the end."""
    filled = [offsets for offsets in (first, second) if offsets]
    if not filled:
        return
    last = max(map(max, filled))
    if last < size and last - min(map(min, filled)) <= _BLOCK:
        yield first, second
        return
    ordered = [array("I", sorted(offsets)) for offsets in (first, second)]
    for start in range(0, min(last + 1, size), _BLOCK):
        end = min(start + _BLOCK, size)
        one, other = (each[bisect_left(each, start) : bisect_left(each, end)] for each in ordered)
        if one or other:
            yield one, other


def _cut(text: bytes, base: int, offsets: _Offsets) -> list[bytes]:
    # A linker may store a name as the tail of another, so splitting the text would miss some.
    find, most = text.find, _LONGEST_NAME
    starts = map(sub, offsets, repeat(base))
    return [text[at : end if (end := find(0, at, at + most)) >= 0 else at + most] for at in starts]
