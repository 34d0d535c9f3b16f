"""Turns MXFP4 weights into blocks that hold the same values."""

import numpy as np
from numpy.typing import NDArray

from .blocks import Blocks

# Twice the values of E2M1, which makes them whole.
_DOUBLED = np.array([0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12], np.int8)
_PAIRS = np.stack([_DOUBLED[np.arange(256) % 16], _DOUBLED[np.arange(256) // 16]], axis=1)
_EXPONENT_BIAS = 127
_NOT_A_NUMBER = 255


def from_mxfp4(codes: NDArray[np.uint8], exponents: NDArray[np.uint8]) -> Blocks:
    """Each block of a row has one exponent, and 16 bytes of codes with the low half first."""
    if codes.dtype != np.uint8 or exponents.dtype != np.uint8:
        raise ValueError("MXFP4 blocks and scales must be bytes")
    if exponents.max() == _NOT_A_NUMBER:
        raise ValueError("it has a scale that is not a number")
    values = _PAIRS[codes].reshape(len(codes), -1)
    scales = np.ldexp(np.float32(0.5), exponents.astype(np.int32) - _EXPONENT_BIAS)
    with np.errstate(over="ignore"):
        narrow = scales.astype(np.float16)
    return Blocks(8, values.shape[1], values, narrow if (narrow == scales).all() else scales)
