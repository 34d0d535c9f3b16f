"""Tells where a recording may hold speech. Silence and steady noise make Whisper invent text."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..decoding.inputs import Rows

FRAMES_IN_A_BLOCK = 10
_BANDS = 8
# Rumble varies too much in the lowest mel bands.
_LOWEST = 2
# Speech rises by 6 dB, in some band, over the level that lasts for 3 seconds around it.
_RISE, _LASTING_BLOCKS = 4, 30
_FAINTEST = 1e-8
# A shorter sound may have no quiet part.
_LEAST_BLOCKS = 10


def active_blocks(power: Rows) -> NDArray[np.bool_]:
    """`power` is (frame, mel band). Return whether each tenth of a second stands out."""
    blocks = len(power) // FRAMES_IN_A_BLOCK
    by_block = power[: blocks * FRAMES_IN_A_BLOCK].reshape(
        blocks, FRAMES_IN_A_BLOCK, power.shape[1]
    )
    bands = np.array_split(by_block[:, :, _LOWEST:].mean(axis=1), _BANDS, axis=1)
    levels = np.stack([band.mean(axis=1) for band in bands], axis=1)
    floor = _lasting(levels) if blocks >= _LEAST_BLOCKS else 0
    is_active = np.asarray((levels > floor * _RISE + _FAINTEST).any(axis=1))
    if blocks >= _LEAST_BLOCKS:
        # A steady sound clicks where it is cut off.
        is_active[[0, -1]] &= is_active[[1, -2]]
    return is_active


def _lasting(levels: Rows) -> Rows:
    """Return, for each block, the highest level that is kept up over some run that holds it."""
    run = min(_LASTING_BLOCKS, len(levels))
    kept_up = np.pad(sliding_window_view(levels, run, axis=0).min(axis=2), ((run - 1,) * 2, (0, 0)))
    highest: Rows = sliding_window_view(kept_up, run, axis=0).max(axis=2)
    return highest
