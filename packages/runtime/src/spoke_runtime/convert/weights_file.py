"""Writes weights.bin. core/weights_file.cpp reads it; core/kernels/kernels.hpp has its tiles."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .._weights_layout import ENTRY, HEADER, KINDS, MAGIC, VERSION
from .quantization.blocks import COLUMNS, Blocks

WIDE_SCALES = 2

_TILE_ROWS = 16
_ALIGNMENT = 64
_CHECKED_WORDS = 512


class WeightsWriter:
    """Each entry goes to the file at once, and the table of contents at the end."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._table: list[bytes] = []
        file.write(bytes(_ALIGNMENT))

    def number(self, name: str, value: float) -> None:
        self._add(name, "number", (0, 0), (), number=value)

    def vector(self, name: str, values: NDArray[Any]) -> None:
        self._add(name, "vector", (1, len(values)), [_finite(values, np.float32)])

    def indices(self, name: str, values: NDArray[Any]) -> None:
        self._add(name, "indices", (1, len(values)), [values.astype(np.uint32)])

    def reals(self, name: str, matrix: NDArray[Any], precision: str = "fp32") -> None:
        kind = np.float16 if precision == "fp16" else np.float32
        tiles = (_finite(run, kind).transpose(0, 2, 1) for run in _tile_runs(matrix))
        self._add(name, precision, matrix.shape, tiles)

    def blocks(self, name: str, matrix: Blocks) -> None:
        flags = WIDE_SCALES * (matrix.scales.dtype == np.float32)
        runs = zip(_tile_runs(matrix.values), _tile_runs(matrix.scales), strict=True)
        tiles = (_pack(values, scales, matrix.bits) for values, scales in runs)
        self._add(name, f"int{matrix.bits}", matrix.shape, tiles, flags)
        if matrix.factors is not None:
            self.vector(f"{name}.factors", matrix.factors)
        if matrix.shifts is not None:
            self.reals(f"{name}.shifts", matrix.shifts)
        if matrix.order is not None:
            self.indices(f"{name}.order", matrix.order)

    def finish(self) -> None:
        offset = self._file.tell()
        checksum = self._write([np.frombuffer(b"".join(self._table), np.uint8)])
        size = self._file.tell()
        self._file.seek(0)
        self._file.write(HEADER.pack(MAGIC, VERSION, len(self._table), size, offset, checksum))

    def _add(
        self,
        name: str,
        kind: str,
        shape: tuple[int, ...],
        parts: Iterable[NDArray[Any]],
        flags: int = 0,
        number: float = 0,
    ) -> None:
        offset = self._file.tell()
        checksum = self._write(parts)
        place = offset, self._file.tell() - offset, checksum
        self._table.append(
            ENTRY.pack(name.encode(), KINDS.index(kind), flags, *shape, *place, number)
        )

    def _write(self, parts: Iterable[NDArray[Any]]) -> int:
        """Return the checksum. Only the last part may end within a 64-bit word."""
        checksum = written = 0
        for part in parts:
            data = part.tobytes()
            words = np.frombuffer(data + bytes(-len(data) % 8), np.uint64)
            runs = np.arange(written, written + len(words), dtype=np.uint64) // _CHECKED_WORDS
            checksum += int(np.dot(words, runs * 2 + 1))
            written += len(words)
            self._file.write(words.data)
        self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
        return checksum % 2**64


def _tile_runs(matrix: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Yield a few tiles at a time, the last one padded, by tile, row and column."""
    step = 16 * _TILE_ROWS
    for first in range(0, len(matrix), step):
        rows = matrix[first : first + step]
        if short := -len(rows) % _TILE_ROWS:
            rows = np.concatenate([rows, np.zeros((short, rows.shape[1]), rows.dtype)])
        yield rows.reshape(-1, _TILE_ROWS, rows.shape[1])


def _pack(values: NDArray[np.int8], scales: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    tiles, _, blocks = scales.shape
    stored = values.view(np.uint8) + np.uint8(1 << (bits - 1))
    # Four columns of a row stay together, so they move as one word.
    groups = stored.view(np.uint32).reshape(tiles, _TILE_ROWS, blocks, COLUMNS // 4)
    groups = groups.transpose(0, 2, 3, 1)
    if bits == 4:
        groups = groups[:, :, 0::2] | groups[:, :, 1::2] << np.uint32(4)
    halves = scales.transpose(0, 2, 1), groups.reshape(tiles, blocks, -1)
    return np.concatenate([np.ascontiguousarray(each).view(np.uint8) for each in halves], axis=2)


def _finite(values: NDArray[Any], kind: type[np.floating[Any]]) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        converted = values.astype(np.float32).astype(kind)
    if not np.isfinite(converted).all():
        raise ValueError(f"it has a weight that is not finite as {np.dtype(kind).name}")
    return converted
