"""Quantizes matrices in blocks of 32 columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

COLUMNS = 32

Floats = NDArray[np.float32]

_INDEX = np.arange(COLUMNS)
_HADAMARD = np.where(np.bitwise_count(_INDEX[:, None] & _INDEX) % 2, -1, 1).astype(np.float32)
# The level that a block's largest weight is tried at. Past the last level, that weight is clipped
# and the others get finer steps.
_TRIALS = {8: (127.0,), 4: (7.0, 7.5, 8.0, 8.4, 8.8, 9.3)}
_VALUES_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Blocks:
    """A quantized matrix: each weight is its block's scale times its value, plus the block's shift.

    `values` are signed, fit in `bits`, and have whole blocks of columns, of which the first
    `columns` count. `scales` are float16 or float32. If there is an `order`, column j takes input
    `order[j]`.
    """

    bits: int
    columns: int
    values: NDArray[np.int8]
    scales: NDArray[np.floating[Any]]
    shifts: Floats | None = None
    order: NDArray[np.integer[Any]] | None = None
    rotated: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), self.columns


def quantize(matrix: NDArray[Any], bits: int) -> Blocks:
    """Rotate each block, which spreads the outliers of weights and inputs, and round it."""
    rows, columns = matrix.shape
    blocks = -(-columns // COLUMNS)
    values = np.empty((rows, blocks * COLUMNS), np.int8)
    scales = np.empty((rows, blocks), np.float16)
    step = max(1, _VALUES_AT_ONCE // columns)
    for first in range(0, rows, step):
        part = matrix[first : first + step].astype(np.float32)
        padded = np.pad(part, ((0, 0), (0, -columns % COLUMNS)))
        # A block for each column makes every step below a plain vector operation.
        rounded, scale = _round(_HADAMARD @ padded.reshape(-1, COLUMNS).T, bits)
        values[first : first + step] = rounded.T.reshape(len(part), -1)
        scales[first : first + step] = scale.reshape(len(part), -1)
    return Blocks(bits, columns, values, scales, rotated=True)


def _round(blocks: Floats, bits: int) -> tuple[Floats, NDArray[np.float16]]:
    lowest = -(1 << (bits - 1))

    def nearest(scale: Floats) -> Floats:
        inverse = np.divide(1, scale, out=np.zeros_like(scale), where=np.abs(scale) > 1e-30)
        levels: Floats = np.rint(blocks * inverse)
        return levels.clip(lowest, -lowest - 1, out=levels)

    most, least = blocks.max(axis=0), blocks.min(axis=0)
    # There is one more level below zero, so the largest weight goes to that side.
    extreme = np.where(most > -least, -most, -least)
    best, best_fit = np.zeros_like(extreme), np.zeros_like(extreme)
    for level in _TRIALS[bits]:
        levels = nearest(extreme / level)
        product = np.einsum("ij,ij->j", levels, blocks)
        scale = product / np.maximum(np.einsum("ij,ij->j", levels, levels), 1)
        best = np.where(scale * product > best_fit, scale, best)
        best_fit = np.maximum(scale * product, best_fit)
    with np.errstate(over="ignore"):
        stored = best.astype(np.float16)
    if not (np.isfinite(stored).all() and np.isfinite(extreme).all()):
        raise ValueError("it has a weight that is not finite, or too large to quantize")
    return nearest(stored.astype(np.float32)), stored
