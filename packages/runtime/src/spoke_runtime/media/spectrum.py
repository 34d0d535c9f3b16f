"""Turns frames of sound into their power in mel bands."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..decoding.inputs import Rows
from .encoder import Encoder

RATE = 16_000
# A frame's samples, and those from one frame to the next.
FRAME, HOP = 400, 160
# So many frames at once stay in the second-level cache.
FRAMES_AT_ONCE = 250


def frames_of(samples: NDArray[Any]) -> NDArray[Any]:
    return sliding_window_view(samples, FRAME)[::HOP]


def mel_power(encoder: Encoder, frames: NDArray[Any], size: int) -> Rows:
    """`frames` have been windowed. The Fourier transform has `size` points."""
    spectrum = np.fft.rfft(frames, size)
    return encoder.apply(spectrum.real**2 + spectrum.imag**2, "mel")
