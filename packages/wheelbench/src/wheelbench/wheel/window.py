"""Random access to a member while it streams past once."""

import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import IO, Any

from wheelbench.wheel import limits
from wheelbench.wheel.faults import DamageError

_HEAD = 8 * limits.MIB
_RECENT = 4 * limits.MIB
_USUAL_NAME = 128
_LONGEST_NAME = 4096


class Window:
    """Keeps a stream's first and latest pieces, and moves on when asked for what lies ahead.

    Linkers put their tables at either end of a file, or next to the table that points to them.
    If a read falls in between, `again` supplies the member once more, for a temporary file.
    """

    def __init__(
        self,
        size: int,
        pieces: Iterator[bytes],
        again: Callable[[], Iterator[bytes]],
        cleanup: ExitStack,
    ) -> None:
        self.size = size
        self._stream = pieces
        self._again = again
        self._cleanup = cleanup
        self._starts: list[int] = []
        self._pieces: list[bytes] = []
        self._position = 0
        self._spill: IO[bytes] | None = None

    def read(self, offset: int, length: int) -> bytes:
        """Return exactly these bytes."""
        if offset < 0 or length < 0 or offset + length > self.size:
            raise DamageError("a header points past the end of the file")
        if length > limits.TABLE_BYTES:
            raise DamageError(f"a header table is over {limits.TABLE_BYTES:,} bytes")
        parts = []
        while length:
            part = self._part(offset, length)
            parts.append(part)
            offset += len(part)
            length -= len(part)
        return b"".join(parts)

    def unpack(self, layout: str, offset: int) -> tuple[Any, ...]:
        """Read one structure."""
        return struct.unpack(layout, self.read(offset, struct.calcsize(layout)))

    def table(self, layout: str, offset: int, count: int) -> list[tuple[Any, ...]]:
        """Read an array of structures."""
        if count > limits.NAMES:
            raise DamageError(f"a header table has over {limits.NAMES:,} rows")
        return list(struct.iter_unpack(layout, self.read(offset, count * struct.calcsize(layout))))

    def string(self, offset: int) -> str:
        """Read text that a zero byte ends."""
        if not 0 <= offset < self.size:
            raise DamageError("a name lies past the end of the file")
        text, end, _ = self._part(offset, _USUAL_NAME).partition(b"\0")
        if end:
            return text.decode(errors="replace")
        return text_at(self.read(offset, min(_LONGEST_NAME, self.size - offset)), 0)

    def _part(self, offset: int, length: int) -> bytes:
        while self._position <= offset:
            self._advance()
        index = bisect_right(self._starts, offset) - 1
        within = offset - self._starts[index]
        return self._pieces[index][within : within + length] or self._reread(offset, length)

    def _advance(self) -> None:
        piece = next(self._stream, None)
        if piece is None:
            raise DamageError("the file ends early")
        self._starts.append(self._position)
        self._pieces.append(piece)
        self._position += len(piece)
        first = bisect_right(self._starts, _HEAD)
        while first + 1 < len(self._starts) and self._starts[first + 1] < self._position - _RECENT:
            del self._starts[first], self._pieces[first]

    def _reread(self, offset: int, length: int) -> bytes:
        if self._spill is None:
            import tempfile

            self._spill = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._spill.writelines(self._again())
        self._spill.seek(offset)
        return self._spill.read(length)


def text_at(data: bytes, offset: int) -> str:
    """Return the text between an offset and the next zero byte."""
    end = data.find(b"\0", offset, offset + _LONGEST_NAME)
    return data[offset : end if end >= 0 else offset + _LONGEST_NAME].decode(errors="replace")
