"""Reads the matrices of GPTQ and AWQ checkpoints, whose levels are packed into 32-bit words.

A weight is its group's scale times the distance of its level from the group's zero point.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._errors import ModelError
from ..quantization.blocks import COLUMNS, Blocks, quantize
from ..quantization.row_runs import in_runs
from ..tensors import Tensor
from .packing import Packing

Levels = NDArray[np.int16]
# Where each of 8 neighbouring rows is in one of AWQ's words.
_AWQ_PLACES = [0, 4, 1, 5, 2, 6, 3, 7]


@dataclass(frozen=True)
class _Matrix:
    """`groups` has the group of each column."""

    packing: Packing
    bits: int
    shape: tuple[int, int]
    levels: Tensor
    zeros: Tensor
    scales: Tensor
    groups: Callable[[], NDArray[np.intp]]


def unpack_all(stored: dict[str, Tensor], packing: Packing, notes: list[str]) -> dict[str, Tensor]:
    """Return the tensors with a `weight` in place of the parts of each packed matrix."""
    tensors, again = dict(stored), []
    modules = [name.removesuffix(".qweight") for name in stored if name.endswith(".qweight")]
    if not modules:
        raise ModelError(f"{packing.file}: it describes {packing.name}, but no tensor is packed")
    for module in modules:
        matrix = _take(tensors, module, packing)
        if f"{module}.weight" in tensors:
            raise matrix.levels.fault("has an unpacked weight beside it")
        read = partial(_read, matrix)
        tensors[f"{module}.weight"] = Tensor(
            matrix.levels.file, matrix.levels.label, matrix.shape, read
        )
        if not _fills_blocks(np.sort(matrix.groups())):
            again.append(module.rpartition(".")[2])
    if again:
        counts = ", ".join(f"{again.count(name)} {name}" for name in dict.fromkeys(again))
        cause = "Their groups do not fit blocks of 32"
        notes.append(f"{cause}, so these are quantized again, to 8 bits: {counts}.")
    return tensors


def _take(tensors: dict[str, Tensor], module: str, packing: Packing) -> _Matrix:
    levels = tensors.pop(f"{module}.qweight")

    def part(name: str) -> Tensor:
        if (tensor := tensors.pop(f"{module}.{name}", None)) is None:
            raise ModelError(f"{levels.file}: the tensor {module}.{name} is missing")
        return tensor

    zeros, scales = part("qzeros"), part("scales")
    for tensor in levels, zeros, scales:
        if len(tensor.shape) != 2 or 0 in tensor.shape:
            raise tensor.fault(f"has the shape {list(tensor.shape)}, which is not a matrix's")
    count, rows = scales.shape
    bits = packing.bits_for(zeros.shape[1] * 32 // rows)
    words = -(-rows * bits // 32)
    _check_shape(zeros, count, words)
    _check_shape(levels, levels.shape[0], words if packing.is_awq else rows)
    columns = levels.shape[0] if packing.is_awq else levels.shape[0] * 32 // bits
    if (listed := tensors.pop(f"{module}.g_idx", None)) is not None:
        _check_shape(listed, columns)
        groups = partial(_listed_groups, listed, count)
    elif packing.reorders and count > 1:
        raise ModelError(f"{levels.file}: the tensor {module}.g_idx is missing")
    else:
        size = packing.group_size or columns
        _check_shape(scales, -(-columns // size), rows)
        groups = partial(_even_groups, columns, size)
    return _Matrix(packing, bits, (rows, columns), levels, zeros, scales, groups)


def _check_shape(tensor: Tensor, *shape: int) -> None:
    if tensor.shape != shape:
        raise tensor.fault(f"has the shape {list(tensor.shape)}, not {list(shape)}")


def _even_groups(columns: int, size: int) -> NDArray[np.intp]:
    return np.arange(columns) // min(size, columns)


def _listed_groups(tensor: Tensor, count: int) -> NDArray[np.intp]:
    groups = tensor.array()
    if groups.dtype.kind != "i" or not 0 <= groups.min() <= groups.max() < count:
        raise tensor.fault(f"names a group that is not among the {count}")
    return groups.astype(np.intp)


def _fills_blocks(groups: NDArray[np.intp]) -> bool:
    return np.array_equal(groups, groups[::COLUMNS].repeat(COLUMNS)[: len(groups)])


def _read(matrix: _Matrix) -> Blocks:
    words, groups, (rows, columns) = _words(matrix.levels), matrix.groups(), matrix.shape
    zeros = _across_rows(matrix, _words(matrix.zeros))[:rows]
    zeros = (zeros + matrix.packing.zero_offset) % (1 << matrix.bits)
    scales = matrix.scales.array().T
    matrix.scales.check_reals(scales)
    scales = scales if scales.dtype == np.float16 else scales.astype(np.float32)

    def levels(run: slice) -> Levels:
        if not matrix.packing.is_awq:
            return _fields(words[:, run].T, matrix.bits)
        across = _across_rows(matrix, words[:, run.start // 8 : -(-run.stop // 8)])
        return across[: run.stop - run.start]

    def again(run: slice) -> Blocks:
        distances = (levels(run) - zeros[run, groups]).astype(np.float32)
        return quantize(distances * scales[run, groups], 8)

    order = np.argsort(groups, kind="stable")
    if not _fills_blocks(groups[order]):
        return in_runs(matrix.shape, again)
    of_block = groups[order][::COLUMNS]
    is_sorted = np.array_equal(order, np.arange(columns))
    # Distances of 2 or 3 bits fit in 4 as they are. Wider ones need a shift, unless symmetric.
    middles = zeros if matrix.bits < 4 else np.full_like(zeros, 1 << (matrix.bits - 1))
    has_shifts = not np.array_equal(middles, zeros)

    def exact(run: slice) -> Blocks:
        values = (levels(run) - middles[run, groups])[:, order].astype(np.int8)
        steps = (middles[run] - zeros[run]).astype(np.float32) * scales[run]
        return Blocks(
            max(matrix.bits, 4),
            columns,
            np.pad(values, ((0, 0), (0, -columns % COLUMNS))),
            scales[run, of_block],
            steps[:, of_block] if has_shifts else None,
            None if is_sorted else order,
        )

    return in_runs(matrix.shape, exact)


def _words(tensor: Tensor) -> NDArray[Any]:
    if (words := tensor.array()).dtype != np.int32:
        raise tensor.fault(f"holds {words.dtype}, not int32")
    return words


def _across_rows(matrix: _Matrix, words: NDArray[Any]) -> Levels:
    """Unpack words that each hold neighbouring rows, as AWQ's levels and all zero points do."""
    levels = _fields(words, matrix.bits)
    if matrix.packing.is_awq:
        levels = levels.reshape(len(words), -1, 8)[:, :, _AWQ_PLACES].reshape(len(words), -1)
    return levels.T


def _fields(words: NDArray[Any], bits: int) -> Levels:
    """Each row of words is one string of bits, lowest first. A field of 3 may span two words."""
    data = np.pad(np.ascontiguousarray(words).view(np.uint8), ((0, 0), (0, 1)))
    byte, bit = np.divmod(np.arange(words.shape[1] * 32 // bits) * bits, 8)
    pairs = data[:, :-1] | data[:, 1:].astype(np.uint16) << 8
    fields: Levels = (pairs[:, byte] >> bit.astype(np.uint16) & (1 << bits) - 1).astype(np.int16)
    return fields
