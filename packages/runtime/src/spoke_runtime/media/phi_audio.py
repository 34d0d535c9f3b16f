"""How Phi-4-multimodal hears: a Conformer, on every eighth frame."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..decoding.inputs import Embeddings, Rows
from .encoder import Encoder
from .spectrum import FRAME, FRAMES_AT_ONCE, RATE, frames_of, mel_power
from .tower import Arrays, Prepared, shaped

if TYPE_CHECKING:
    from .audio_files import Recording

FOURIER_SIZE = 512
HALVINGS = 3
# A block's two feed-forward networks and its attention are each a layer of the encoder.
LAYERS_IN_A_BLOCK = 3
_FRAMES_IN_A_TOKEN = 2**HALVINGS
_PREEMPHASIS = 0.97
_MOST_SECONDS = 1800
# The model hears a long recording in parts of this many tokens.
_PART = 500
_SUBSAMPLED_AT_ONCE = 32


@dataclass(frozen=True)
class PhiAudioTower:
    marker: ClassVar[str] = r"<\|audio(_\d+)?\|>"
    tag: ClassVar[str] = "<|audio_1|>"
    inputs: ClassVar[tuple[str, ...]] = "audio_embeds", "audio_frames"

    token: int
    mels: int

    def prepare(self, encoder: Encoder, item: "Recording", token: str) -> Prepared:
        samples = item.whole(RATE, _MOST_SECONDS, "cut it into parts")
        frames, powers = frames_of(np.pad(samples, (0, max(FRAME - len(samples), 0)))), []
        for first in range(0, len(frames), FRAMES_AT_ONCE):
            run = frames[first : first + FRAMES_AT_ONCE]
            run = (run - _PREEMPHASIS * np.hstack([run[:, :1], run[:, :-1]])) * 32768
            powers.append(mel_power(encoder, run * np.hamming(FRAME), FOURIER_SIZE))
        features = np.log(np.concatenate(powers).clip(1))
        arrays = {"audio_embeds": features, "audio_frames": np.array([len(features)])}
        return Prepared(token * math.ceil(len(features) / _FRAMES_IN_A_TOKEN), arrays)

    def embed(self, encoder: Encoder, arrays: Arrays) -> list[Embeddings]:
        features, counts = shaped(arrays, "audio_embeds", self.mels), shaped(arrays, "audio_frames")
        if counts.sum() != len(features) or (counts < 1).any():
            raise ValueError("audio_frames does not describe the recordings of audio_embeds")
        features = (features - encoder.table("mean", -1)) * encoder.table("inverse_deviation", -1)
        projection = "with_images" if "pixel_values" in arrays else "alone"
        found = []
        for own in np.split(features, counts.cumsum()[:-1]):
            rows = _subsampled(encoder, own)
            # As in transformers, the last of several parts is padded, and its padding is heard.
            padded = np.pad(rows, ((0, -len(rows) % _PART if len(rows) > _PART else 0), (0, 0)))
            parts = (
                _conformer(encoder, padded[at : at + _PART]) for at in range(0, len(rows), _PART)
            )
            rows = np.concatenate([*parts])[: len(rows)]
            rows = encoder.apply(rows, f"{projection}.up", f"{projection}.down")
            found.append(Embeddings(rows[None]))
        return found


def _subsampled(encoder: Encoder, features: Rows) -> Rows:
    """Halve time and pitch three times, by convolutions. A token depends on the one before it."""
    step, runs = _SUBSAMPLED_AT_ONCE * _FRAMES_IN_A_TOKEN, []
    for first in range(0, len(features), step):
        grid = features[max(first - _FRAMES_IN_A_TOKEN, 0) : first + step, :, None]
        for index in range(HALVINGS):
            padded = np.pad(grid, ((1, 1), (1, 1), (0, 0)))
            around = sliding_window_view(padded, (3, 3), axis=(0, 1))[::2, ::2]
            if index:
                around = np.einsum(
                    "tfcij,cij->tfc", around, encoder.table(f"halving.{index}", -1, 3, 3)
                )
                around += encoder.table(f"halving.{index}.bias", -1)
            time, pitch = around.shape[:2]
            grid = encoder.apply(around.reshape(time * pitch, -1), f"halving.{index}")
            grid = grid.reshape(time, pitch, -1)
        grid = grid[1:] if first else grid
        runs.append(encoder.apply(grid.swapaxes(1, 2).reshape(len(grid), -1), "subsampled"))
    return np.concatenate(runs)


def _conformer(encoder: Encoder, rows: Rows) -> Rows:
    for first in range(0, encoder.layers, LAYERS_IN_A_BLOCK):
        name = f"blocks.{first // LAYERS_IN_A_BLOCK}"
        encoder.run(rows, range(first, first + 2))
        rows += _convolved(encoder, name, rows)
        encoder.run(rows, range(first + 2, first + 3))
        rows = encoder.apply(rows, f"{name}.norm")
    return rows


def _convolved(encoder: Encoder, name: str, rows: Rows) -> Rows:
    values, gates = np.hsplit(encoder.apply(rows, f"{name}.gated"), 2)
    gates = gates + encoder.table(f"{name}.gate_bias", -1)
    values = (
        (values + encoder.table(f"{name}.value_bias", -1)) * gates * (1 + np.tanh(gates / 2)) / 2
    )
    kernel = encoder.table(f"{name}.kernel", values.shape[1], -1)
    padded = np.pad(values, ((kernel.shape[1] - 1, 0), (0, 0)))
    mixed = np.einsum("tck,ck->tc", sliding_window_view(padded, kernel.shape[1], axis=0), kernel)
    mixed += encoder.table(f"{name}.kernel.bias", -1)
    return encoder.apply(mixed, f"{name}.mixed", f"{name}.out")
