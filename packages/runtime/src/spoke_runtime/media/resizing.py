"""Two of torch's ways to resize. Phi-4's preprocessing has them, and Pillow rounds otherwise."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..decoding.inputs import Rows

_SHARPNESS = -0.75


def bilinear(pixels: NDArray[np.uint8], height: int, width: int) -> NDArray[np.uint8]:
    """Resize (height, width, colour) with antialiasing, in 16-bit fixed point."""
    for count in width, height:
        pixels = np.ascontiguousarray(pixels.swapaxes(0, 1))
        scale = len(pixels) / count
        reach, centres = max(scale, 1), (np.arange(count)[:, None] + 0.5) * scale
        taps = (centres - reach + 0.5).astype(np.intp).clip(0) + np.arange(2 * int(reach) + 3)
        weights = (1 - np.abs(taps + 0.5 - centres) / reach).clip(0) * (taps < len(pixels))
        weights /= weights.sum(axis=1, keepdims=True)
        bits = next((n for n in range(22) if round(weights.max() * 2 ** (n + 1)) >= 1 << 15), 22)
        sums = _mixed(pixels, taps, (weights * 2**bits + 0.5).astype(np.int32))
        pixels = ((sums + (1 << bits - 1)) >> bits).clip(0, 255).astype(np.uint8)
    return pixels


def bicubic(image: Rows, side: int) -> Rows:
    """Resize (colour, height, width) to a square, without antialiasing."""
    image = image.transpose(1, 2, 0)
    for _ in range(2):
        image = image.swapaxes(0, 1)
        centres = (np.arange(side)[:, None] + 0.5) * (len(image) / side) - 0.5
        taps = np.floor(centres).astype(np.intp) + np.arange(-1, 3)
        x = np.abs(taps - centres)
        near = ((_SHARPNESS + 2) * x - _SHARPNESS - 3) * x * x + 1
        far = _SHARPNESS * (((x - 5) * x + 8) * x - 4)
        image = _mixed(image, taps, np.where(x <= 1, near, far).astype(np.float32))
    return image.transpose(2, 0, 1)


def _mixed(lines: NDArray[Any], taps: NDArray[np.intp], weights: NDArray[Any]) -> NDArray[Any]:
    sums = np.zeros((len(taps), *lines.shape[1:]), weights.dtype)
    for tap, weight in zip(taps.T, weights.T, strict=True):
        sums += lines.take(tap, axis=0, mode="clip") * weight[:, None, None]
    return sums
