"""Turns ONNX's quantized matrices into blocks that hold the same values."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...quantization.blocks import COLUMNS, Blocks
from ...quantization.row_runs import in_runs


def unpacked(packed: NDArray[Any], bits: int) -> NDArray[Any]:
    """Return the levels of each row, whose bytes hold them from the lowest bits up."""
    if packed.dtype != np.uint8:
        return packed.astype(np.float32 if packed.dtype.kind == "f" else np.int16)
    fields: NDArray[Any] = (
        packed[:, :, None] >> np.arange(0, 8, bits, dtype=np.uint8) & (1 << bits) - 1
    )
    return fields.reshape(len(packed), -1).astype(np.int16)


def to_blocks(
    packed: NDArray[Any],
    scales: NDArray[Any],
    zeros: NDArray[Any] | None,
    bits: int,
    size: int,
    columns: int,
) -> Blocks:
    """A weight is its block's scale times the distance of its level from the block's zero point.

    The arrays have a row for each of the matrix's. A block has `size` columns.
    """
    rows, count = len(packed), math.ceil(columns / size)
    if size % COLUMNS and COLUMNS % size and count > 1:
        raise ValueError(f"its blocks have {size} columns")
    scales = scales.reshape(rows, count)
    # Bytes have their zero in the middle. ONNX's 4-bit types have it at 0, signed or not.
    middle = 0 if packed.dtype.name.startswith("int") else 1 << (bits - 1)
    if zeros is None:
        points = np.full(scales.shape, middle if packed.dtype == np.uint8 else 0, np.int16)
    else:
        points = unpacked(zeros.reshape(rows, -1), bits)[:, :count]
    has_shifts = (points != middle).any()
    # A smaller block than the core's is padded, with columns that take no input.
    step = min(size, COLUMNS) if count > 1 else COLUMNS
    firsts = np.arange(0, columns, step)
    taken = firsts[:, None] + np.arange(COLUMNS)
    order = np.where((taken < columns) & (np.arange(COLUMNS) < step), taken, columns).ravel()

    def exact(run: slice) -> Blocks:
        levels = unpacked(packed[run].reshape(run.stop - run.start, -1), bits)[:, :columns]
        if levels.shape[1] != columns:
            raise ValueError(f"its rows have {levels.shape[1]} levels, not {columns}")
        values = np.pad(levels - middle, ((0, 0), (0, 1))).astype(np.int8).take(order, axis=1)
        steps = scales[run].take(firsts // size, axis=1)
        shifts: NDArray[Any] = (middle - points[run].take(firsts // size, axis=1)) * steps.astype(
            np.float32
        )
        blocks = Blocks(max(bits, 4), columns, values, steps, shifts if has_shifts else None)
        if step == COLUMNS:
            return blocks
        return replace(blocks, columns=len(order), order=order, padding=len(order) - columns)

    if scales.dtype not in (np.float16, np.float32):
        raise ValueError(f"its scales hold {scales.dtype}")
    return in_runs((rows, columns), exact)
