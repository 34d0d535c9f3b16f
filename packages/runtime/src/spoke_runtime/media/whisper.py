"""How Whisper hears: a window of 30 seconds, which its decoder reads by cross-attention."""

from dataclasses import dataclass

import numpy as np

from ..decoding.inputs import Rows
from .encoder import Encoder
from .spectrum import FRAME, FRAMES_AT_ONCE, HOP, frames_of, mel_power

FEATURES = "audio_features"
_HANN = np.hanning(FRAME + 1)[:-1].astype(np.float32)
# In powers of ten: the least power, and how far below a window's loudest anything counts.
_FLOOR, _RANGE = -10, 8


@dataclass(frozen=True)
class WhisperTower:
    mels: int
    frames: int
    is_multilingual: bool

    @property
    def samples(self) -> int:
        return self.frames * HOP

    def power(self, encoder: Encoder, samples: Rows) -> Rows:
        """Return the mel power of the frames that a window's samples reach. Others have none."""
        count = min(len(samples) // HOP + 3, self.frames)
        padded = np.pad(samples, (0, min(len(samples) + 2 * FRAME, self.samples) - len(samples)))
        frames = frames_of(np.pad(padded, FRAME // 2, "reflect"))[:count]
        runs = (frames[at : at + FRAMES_AT_ONCE] for at in range(0, count, FRAMES_AT_ONCE))
        return np.concatenate([mel_power(encoder, run * _HANN, FRAME) for run in runs])

    def features(self, power: Rows) -> Rows:
        """Return a whole window, as (frame, band)."""
        levels = np.full((self.frames, self.mels), _FLOOR, np.float32)
        levels[: len(power)] = np.log10(power.clip(10.0**_FLOOR))
        features: Rows = (levels.clip(levels.max() - _RANGE) + 4) / 4
        return features

    def encode(self, encoder: Encoder, features: Rows) -> Rows:
        rows = encoder.convolve(encoder.convolve(features, "first", 1), "second", 2)
        rows += encoder.table("positions", *rows.shape)
        encoder.run(rows)
        return encoder.apply(rows, "norm")
