"""Turns the bytes of a GGUF tensor into floats, or into blocks that hold the same values."""

from collections.abc import Callable
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from ...quantization.blocks import Blocks, quantize
from ...quantization.row_runs import in_runs
from ...tensors import Values, from_bfloat16

Bytes = NDArray[np.uint8]
# The bits, values, scales and shifts of some of GGUF's blocks, one to a row.
Unpacked = tuple[int, NDArray[Any], NDArray[Any], NDArray[Any] | None]

FLOATS: dict[str, Any] = {"F32": np.float32, "F16": np.float16, "BF16": np.uint16}
_IQ4_LEVELS = np.array(gguf.quants.IQ4_NL.kvalues, np.int8)


def decode(kind: str, data: Bytes, shape: tuple[int, ...]) -> Values:
    """A kind that is in neither `FLOATS` nor `EXACT` is quantized again, to 8 bits."""
    if kind in FLOATS:
        floats: NDArray[Any] = data.view(FLOATS[kind])
        return (from_bfloat16(floats) if kind == "BF16" else floats).reshape(shape)
    if len(shape) != 2:
        return _floats(kind, data.reshape(*shape[:-1], -1))
    rows = data.reshape(shape[0], -1)
    if kind in EXACT:
        return in_runs(shape, lambda run: _exact(kind, rows[run], shape[1]))
    return in_runs(shape, lambda run: quantize(_floats(kind, rows[run]), 8))


def _floats(kind: str, rows: Bytes) -> NDArray[np.float32]:
    try:
        return gguf.dequantize(rows, gguf.GGMLQuantizationType[kind])
    except NotImplementedError:
        raise ValueError(f"it holds {kind}, which is not supported") from None


def _exact(kind: str, rows: Bytes, columns: int) -> Blocks:
    _, block_bytes = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType[kind]]
    bits, values, scales, shifts = EXACT[kind](rows.reshape(-1, block_bytes))
    return Blocks(
        bits,
        columns,
        values.view(np.int8).reshape(len(rows), -1),
        scales.reshape(len(rows), -1),
        None if shifts is None else shifts.astype(np.float32).reshape(len(rows), -1),
    )


def _half(blocks: Bytes, offset: int) -> NDArray[np.float16]:
    return blocks[:, offset : offset + 2].view(np.float16)


def nibbles(packed: Bytes, run: int) -> NDArray[np.int8]:
    """Each `run` of bytes holds that many values in its low halves, and the next in its high."""
    runs = packed.reshape(len(packed), -1, run)
    return np.stack([runs & 15, runs >> 4], axis=2).reshape(len(packed), -1).view(np.int8)


def _five_bits(packed: Bytes) -> NDArray[np.int8]:
    fifth = np.unpackbits(packed[:, :4], axis=1, bitorder="little").view(np.int8)
    return nibbles(packed[:, 4:], 16) | fifth << 4


def _k_steps(blocks: Bytes) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the step and the lowest weight of each 32 weights in 256.

    Both are six-bit multiples of a half. The last four lend their top bits to the first four.
    """
    steps, depths, rest = blocks[:, 4:8], blocks[:, 8:12], blocks[:, 12:16]
    steps = np.hstack([steps & 63, rest & 15 | steps >> 6 << 4])
    depths = np.hstack([depths & 63, rest >> 4 | depths >> 6 << 4])
    step, depth = (_half(blocks, offset).astype(np.float32) for offset in (0, 2))
    return step * steps, -depth * depths


def _q8_0(blocks: Bytes) -> Unpacked:
    return 8, blocks[:, 2:], _half(blocks, 0), None


def _q4_0(blocks: Bytes) -> Unpacked:
    return 4, nibbles(blocks[:, 2:], 16) - 8, _half(blocks, 0), None


def _q4_1(blocks: Bytes) -> Unpacked:
    step, lowest = _half(blocks, 0), _half(blocks, 2)
    return 4, nibbles(blocks[:, 4:], 16) - 8, step, lowest + 8 * step.astype(np.float32)


def _q5_0(blocks: Bytes) -> Unpacked:
    return 8, _five_bits(blocks[:, 2:]) - 16, _half(blocks, 0), None


def _q5_1(blocks: Bytes) -> Unpacked:
    return 8, _five_bits(blocks[:, 4:]), _half(blocks, 0), _half(blocks, 2)


def _q4_k(blocks: Bytes) -> Unpacked:
    steps, lowest = _k_steps(blocks)
    return 4, nibbles(blocks[:, 16:], 32) - 8, steps, lowest + 8 * steps


def _q5_k(blocks: Bytes) -> Unpacked:
    fifth = np.unpackbits(blocks[:, None, 16:48], axis=1, bitorder="little").view(np.int8)
    values = nibbles(blocks[:, 48:], 32) | fifth.reshape(len(blocks), -1) << 4
    return 8, values, *_k_steps(blocks)


def _iq4_nl(blocks: Bytes) -> Unpacked:
    return 8, _IQ4_LEVELS[nibbles(blocks[:, 2:], 16)], _half(blocks, 0), None


def _iq4_xs(blocks: Bytes) -> Unpacked:
    top = blocks[:, 2:4].view(np.uint16) >> np.arange(0, 16, 2) & 3
    multiples = (nibbles(blocks[:, 4:8], 1) | top << 4) - 32
    scales = _half(blocks, 0) * multiples.astype(np.float32)
    return 8, _IQ4_LEVELS[nibbles(blocks[:, 8:], 16)], scales, None


EXACT: dict[str, Callable[[Bytes], Unpacked]] = {
    "Q8_0": _q8_0,
    "Q4_0": _q4_0,
    "Q4_1": _q4_1,
    "Q5_0": _q5_0,
    "Q5_1": _q5_1,
    "Q4_K": _q4_k,
    "Q5_K": _q5_k,
    "IQ4_NL": _iq4_nl,
    "IQ4_XS": _iq4_xs,
}
