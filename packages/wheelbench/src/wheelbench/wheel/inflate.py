"""A member's bytes, piece by piece, in bounded memory."""

import struct
import zlib
from collections.abc import Callable, Iterator
from typing import BinaryIO, Protocol, cast

from wheelbench.wheel.directory import ZipEntry
from wheelbench.wheel.faults import DamageError
from wheelbench.wheel.limits import MIB

STORED, DEFLATE, BZIP2, LZMA = 0, 8, 12, 14
PIECE = MIB
_INPUT = MIB // 4
_LARGEST_LZMA_DICTIONARY = 64 * MIB


class Decompressor(Protocol):
    """The interface that isal, bz2 and lzma share."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class ZlibDecompressor:
    """zlib behind that interface, for Windows on ARM, where isal has no wheel."""

    def __init__(self) -> None:
        self._stream = zlib.decompressobj(-zlib.MAX_WBITS)
        self.eof = False
        self.needs_input = True
        self.unused_data = b""

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        """Return at most `max_length` bytes, and keep the input that is left."""
        piece = self._stream.decompress(self._stream.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._stream.eof, self._stream.unused_data
        self.needs_input = not self._stream.unconsumed_tail and len(piece) < max_length
        return piece


def _fastest() -> tuple[Callable[[], Decompressor], type[Exception], Callable[[bytes, int], int]]:
    try:
        from isal import igzip_lib, isal_zlib
    except ImportError:
        return ZlibDecompressor, zlib.error, zlib.crc32
    # isal's stubs declare its exception class as an instance.
    return igzip_lib.IgzipDecompressor, cast(type[Exception], igzip_lib.IsalError), isal_zlib.crc32


_inflater, _InflateError, crc32 = _fastest()


def pieces(file: BinaryIO, entry: ZipEntry, start: int) -> Iterator[bytes]:
    """Yield exactly the size that the directory states, or raise DamageError."""
    if entry.method == STORED:
        if entry.size != entry.compressed_size:
            raise DamageError("it is stored as it is, but its two sizes differ", "data")
        return _blocks(file, start, entry.size, PIECE)
    if entry.method == DEFLATE:
        blocks = raw_blocks(file, entry, start)
        return _decompress(_inflater(), _InflateError, blocks, entry.size)
    if entry.method == BZIP2:
        import bz2

        blocks = raw_blocks(file, entry, start)
        return _decompress(bz2.BZ2Decompressor(), OSError, blocks, entry.size)
    if entry.method == LZMA:
        return _lzma_pieces(file, entry, start)
    raise DamageError(f"it uses compression method {entry.method}, which pip cannot read", "data")


def whole(file: BinaryIO, entry: ZipEntry, start: int) -> bytes:
    """Like `pieces`, and with less work for a small, sound member, as nearly all are."""
    if entry.method == DEFLATE and entry.compressed_size <= PIECE:
        file.seek(start)
        stream = _inflater()
        try:
            data = stream.decompress(file.read(entry.compressed_size), entry.size + 1)
            if stream.eof and len(data) == entry.size and not stream.unused_data:
                return data
        except _InflateError:
            pass  # The other way says what is wrong.
    return b"".join(pieces(file, entry, start))


def raw_blocks(file: BinaryIO, entry: ZipEntry, start: int) -> Iterator[bytes]:
    """Yield a member's data as it is stored."""
    return _blocks(file, start, entry.compressed_size, _INPUT)


def _blocks(file: BinaryIO, start: int, size: int, step: int) -> Iterator[bytes]:
    for at in range(0, size, step):
        # A second reader of this member may have moved the file.
        file.seek(start + at)
        length = min(step, size - at)
        block = file.read(length)
        if len(block) < length:
            raise DamageError("the file ends within its data", "data")
        yield block


def _decompress(
    stream: Decompressor, failure: type[Exception], blocks: Iterator[bytes], left: int
) -> Iterator[bytes]:
    while not stream.eof:
        block = next(blocks, None) if stream.needs_input else b""
        try:
            # The spare byte shows a stream that is longer than the directory says.
            piece = stream.decompress(block or b"", min(PIECE, left + 1))
        except failure as error:
            raise DamageError(f"its compressed data is corrupt: {error}", "data") from error
        if not (piece or block or stream.eof) and (block is None or not stream.needs_input):
            raise DamageError("its compressed data is cut short", "data")
        left -= len(piece)
        if left < 0:
            raise DamageError("it inflates to more than the size in the directory", "data")
        if piece:
            yield piece
    if left:
        raise DamageError(f"it inflates to {left:,} bytes less than the directory says", "data")
    if stream.unused_data or next(blocks, None):
        raise DamageError("other bytes follow the end of its compressed data", "data")


def _lzma_pieces(file: BinaryIO, entry: ZipEntry, start: int) -> Iterator[bytes]:
    import lzma

    header = struct.Struct("<2xHBI")
    if entry.compressed_size < header.size:
        raise DamageError("its compressed data is cut short", "data")
    length, packed, dictionary = header.unpack(next(_blocks(file, start, header.size, header.size)))
    if length != 5 or dictionary > _LARGEST_LZMA_DICTIONARY:
        raise DamageError("its LZMA header is corrupt, or asks for too much memory", "data")
    options = {
        "id": lzma.FILTER_LZMA1,
        "dict_size": dictionary,
        "lc": packed % 9,
        "lp": packed // 9 % 5,
        "pb": packed // 45,
    }
    try:
        stream = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=[options])
    except lzma.LZMAError as error:
        raise DamageError(f"its LZMA header is corrupt: {error}", "data") from error
    blocks = _blocks(file, start + header.size, entry.compressed_size - header.size, _INPUT)
    return _decompress(stream, lzma.LZMAError, blocks, entry.size)
