"""Pick the few names that matter out of a large string table."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from wheelbench.wheel import limits
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.window import LONGEST_NAME, Window, text_at

# A linker may store a name as the tail of another, so an initializer counts wherever it starts.
_PYTHON_NAME = re.compile(rb"Py(?:Init|ModExport|(?<=\0Py)|(?<=\0_Py)|(?<=\0__Py))")
_BLOCK = limits.MIB
_LONGEST_C_NAME = 256


def read_names(
    window: Window,
    strings: range,
    undefined: Sequence[int],
    defined: Sequence[int],
    prefix: bytes = b"",
) -> tuple[frozenset[str], frozenset[str]]:
    """Return the imported C names and the exported Python names, given offsets into `strings`.

    A C++ library exports 100,000 names or more. Searching the table's bytes, block by block,
    spares decoding them, which would hold the GIL for longer than hashing the file takes.
    """
    if len(undefined) > limits.NAMES * 4:
        raise DamageError(f"it imports over {limits.NAMES * 4:,} symbols")
    wanted = sorted(undefined)
    imports = set()
    candidates: dict[int, str] = {}
    for start in range(0, len(strings), _BLOCK):
        block = window.read(strings.start + start, min(_BLOCK + LONGEST_NAME, len(strings) - start))
        for offset in wanted[bisect_left(wanted, start) : bisect_left(wanted, start + _BLOCK)]:
            at = offset - start + len(prefix)
            if not block.startswith(b"_Z", at):
                imports.add(text_at(block, at)[:_LONGEST_C_NAME])
        for at in _python_names(block, prefix):
            if len(candidates) > limits.NAMES:
                raise DamageError(f"over {limits.NAMES:,} of its symbols are named like Python's")
            candidates[start + at - len(prefix)] = text_at(block, at)[:_LONGEST_C_NAME]
    exported = candidates.keys() & defined if candidates else ()
    return frozenset(imports - {""}), frozenset(candidates[offset] for offset in exported)


def _python_names(block: bytes, prefix: bytes) -> Iterator[int]:
    for match in _PYTHON_NAME.finditer(block, 0, _BLOCK + _LONGEST_C_NAME):
        yield match.start()
        if block.endswith(b"\0" + prefix + b"_", 0, match.start()):
            yield match.start() - 1


def check_count(count: int) -> None:
    """Refuse a symbol table that no linker writes."""
    if count > limits.SYMBOLS:
        raise DamageError(f"it has over {limits.SYMBOLS:,} dynamic symbols")
