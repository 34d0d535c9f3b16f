"""The triangular filters that turn a spectrum into mel bands."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...media.spectrum import RATE

_Reals = NDArray[np.floating[Any]]
# Slaney's scale is linear up to 1 kHz, which is 15 mels. 27 more multiply the pitch by 6.4.
_KNEE_HERTZ, _KNEE_MELS, _GROWTH = 1000, 15, 6.4 ** (1 / 27)


def slaney_filters(bands: int, size: int) -> _Reals:
    """Those of librosa, for a Fourier transform of `size` points. Each has the same area."""
    highest = _KNEE_MELS + np.log(RATE / 2 / _KNEE_HERTZ) / np.log(_GROWTH)
    mels = np.linspace(0, highest, bands + 2)
    corners = _KNEE_HERTZ * np.where(
        mels < _KNEE_MELS, mels / _KNEE_MELS, _GROWTH ** (mels - _KNEE_MELS)
    )
    filters: _Reals = _triangles(corners, np.fft.rfftfreq(size, 1 / RATE))
    filters *= (2 / (corners[2:] - corners[:-2]))[:, None]
    return filters


def kaldi_filters(bands: int, size: int, highest_hertz: float) -> _Reals:
    """Kaldi's are triangles on its logarithmic scale."""
    corners = np.linspace(0, np.log1p(highest_hertz / 700), bands + 2)
    return _triangles(corners, np.log1p(np.fft.rfftfreq(size, 1 / RATE) / 700))


def _triangles(corners: _Reals, bins: _Reals) -> _Reals:
    return np.stack(
        [np.interp(bins, corners[at : at + 3], [0, 1, 0]) for at in range(len(corners) - 2)]
    )
