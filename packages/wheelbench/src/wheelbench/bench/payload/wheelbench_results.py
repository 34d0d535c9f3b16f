"""Sum up what a workload returns, so that two processes can be compared."""

from __future__ import annotations

import hashlib
import itertools
import re
import reprlib
from collections.abc import Iterator

_MOST_PARTS = 20_000
_DEEPEST = 12
_ADDRESS = re.compile(r"\bat 0x[0-9a-fA-F]+")


def describe(value: object) -> tuple[str, str] | None:
    """Return a hash of the value's start, and a few words that show it."""
    digest = hashlib.sha256()
    try:
        for part in itertools.islice(_parts(value, 0), _MOST_PARTS):
            digest.update(part)
        return digest.hexdigest(), reprlib.repr(value)[:80]
    except Exception:  # The value's own code may raise anything.
        return None


def _parts(value: object, depth: int) -> Iterator[bytes]:
    """An iterator is not used up, and of an object only its type and public attributes count."""
    yield type(value).__name__.encode()
    if isinstance(value, float):
        yield b"%.9g" % value  # Another order of operations may change the last digits.
    elif isinstance(value, (str, int, complex, range)):
        yield (hex(value) if isinstance(value, int) else ascii(value)).encode()
    elif isinstance(value, (bytes, bytearray)):
        yield bytes(value)
    elif depth < _DEEPEST:
        for item in _items(value):
            yield from _parts(item, depth + 1)
        yield b"end"


def _items(value: object) -> Iterator[object]:
    if isinstance(value, (list, tuple)):
        yield from (len(value), *value[:_MOST_PARTS])
    elif isinstance(value, (set, frozenset)):
        yield from sorted(value, key=repr)
    elif isinstance(value, dict):
        yield from sorted(value.items(), key=lambda item: repr(item[0]))
    elif hasattr(value, "__array_interface__") and hasattr(value, "flat"):
        yield from (getattr(value, "shape", ()), value.flat[:_MOST_PARTS].tolist())
    elif not (callable(value) or isinstance(value, Iterator)):
        kinds = type(value).__mro__
        names = [*getattr(value, "__dict__", ()), *(e for k in kinds for e in _slots(k))]
        yield {name: getattr(value, name, None) for name in names if not name.startswith("_")}
        if not names:  # Only its own text shows the state of a native object.
            yield (
                _ADDRESS.sub("", repr(value)) if type(value).__repr__ is not object.__repr__ else ""
            )


def _slots(kind: type) -> list[str]:
    slots = vars(kind).get("__slots__", ())
    return [slots] if isinstance(slots, str) else list(slots)
