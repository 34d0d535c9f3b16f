"""Quantizes matrices in blocks of 32 columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

COLUMNS = 32

Floats = NDArray[np.float32]

# The level that a block's largest weight is tried at. Past the last level, that weight is clipped
# and the others get finer steps.
_TRIALS = {8: (127.0,), 4: (7.0, 7.5, 8.0, 8.4, 8.8, 9.3)}
_VALUES_AT_ONCE = 1 << 16
_TOO_LARGE = "it has a weight that is not finite, or too large to quantize"


@dataclass(frozen=True)
class Blocks:
    """A quantized matrix: each weight is its block's scale times its value, plus the block's shift.

    `values` are signed, fit in `bits`, and have whole blocks of columns, of which the first
    `columns` count. `scales` are float16 or float32. If there is an `order`, column j takes input
    `order[j]`, and the last `padding` of them in that order take none. If there are `factors`, the
    columns were divided by them, and each block rotated.
    """

    bits: int
    columns: int
    values: NDArray[np.int8]
    scales: NDArray[np.floating[Any]]
    shifts: Floats | None = None
    order: NDArray[np.integer[Any]] | None = None
    factors: Floats | None = None
    padding: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), self.columns


def quantize(
    matrix: NDArray[Any],
    bits: int,
    *,
    evens_columns: bool = False,
    centre: Floats | float = 0,
    rotates: bool = True,
) -> Blocks:
    """Round a matrix, less `centre` in each row, after a rotation that spreads outliers.

    A column of small weights tends to meet large inputs. `evens_columns` gives it finer steps.
    """
    rows, columns = matrix.shape
    blocks = -(-columns // COLUMNS)
    step = max(1, _VALUES_AT_ONCE // columns)

    def parts() -> Iterator[tuple[slice, Floats]]:
        for first in range(0, rows, step):
            part = np.zeros((min(step, rows - first), blocks * COLUMNS), np.float32)
            part[:, :columns] = matrix[first : first + step]
            part[:, :columns] -= centre
            if not np.abs(part).max() < 1e15:
                raise ValueError(_TOO_LARGE)
            yield slice(first, first + step), part

    factors = np.ones(blocks * COLUMNS, np.float32)
    if evens_columns:
        squares = (part * part for _, part in parts())
        shares = sum((each / (each.sum(axis=1)[:, None] + 1e-20)).sum(axis=0) for each in squares)
        factors *= np.sqrt(np.maximum(shares * columns / rows, 1e-4))
    values = np.empty((rows, blocks * COLUMNS), np.int8)
    scales = np.empty((rows, blocks), np.float16)
    for place, part in parts():
        # A block for each column makes every step of the rounding a plain vector operation.
        by_column: NDArray[Any] = (part / factors).reshape(-1, COLUMNS).T
        rounded, scale = _round(_rotate(by_column) if rotates else by_column.copy(), bits)
        values[place] = rounded.T.reshape(len(part), -1)
        scales[place] = scale.reshape(len(part), -1)
    return Blocks(bits, columns, values, scales, factors=factors if rotates else None)


def dequantize(blocks: Blocks) -> Floats:
    weights = blocks.values * blocks.scales.astype(np.float32).repeat(COLUMNS, axis=1)
    if blocks.shifts is not None:
        weights += blocks.shifts.repeat(COLUMNS, axis=1)
    if blocks.factors is not None:
        weights = _rotate(weights.reshape(-1, COLUMNS).T).T.reshape(weights.shape) * (
            blocks.factors / COLUMNS
        )
    columns = np.arange(blocks.columns)
    if blocks.order is not None:
        columns = np.argsort(blocks.order, kind="stable")[: blocks.columns - blocks.padding]
    found: Floats = weights[:, columns]
    return found


def _rotate(blocks: NDArray[Any]) -> Floats:
    """The Walsh-Hadamard transform. A matrix product would stall in BLAS on a busy machine."""
    result, spare = np.array(blocks, np.float32, order="C"), np.empty(blocks.shape, np.float32)
    for runs in 1, 2, 4, 8, 16:
        halves, out = result.reshape(runs, 2, -1), spare.reshape(runs, 2, -1)
        np.add(halves[:, 0], halves[:, 1], out=out[:, 0])
        np.subtract(halves[:, 0], halves[:, 1], out=out[:, 1])
        result, spare = spare, result
    return result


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
    if not np.isfinite(stored).all():
        raise ValueError(_TOO_LARGE)
    return nearest(stored.astype(np.float32)), stored
