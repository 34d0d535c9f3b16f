"""Decodes and resamples sound files a block at a time, with soundfile and soxr."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from .._errors import needing_extra
from .files import File, name_of, opened
from .unread_sound import has_unread_sound

with needing_extra("audio", "reading sound"):
    import soundfile
    import soxr

Samples = NDArray[np.float32]
_RATES = range(1000, 768_001)
_BLOCK_VALUES = 1 << 17
# Floats may pass 1, but not by this much.
_LOUDEST = 1e6
_UNKNOWN_LENGTH = 1 << 62
# Channels whose mean keeps less than this share of their power are in opposite phase.
_CANCELLED = 0.01


class _Sound(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after each read, which makes an MP3's decoder lose samples."""
        return False


class Recording:
    def __init__(self, file: File) -> None:
        self._file, self.name = file, name_of(file)
        with self._open() as sound:
            if sound.samplerate not in _RATES:
                limits = f"from {_RATES[0]:,} to {_RATES[-1]:,}"
                raise ValueError(f"{self.name}: its rate of {sound.samplerate} Hz is not {limits}")
            if not sound.frames:
                raise ValueError(f"{self.name}: it has no samples")
            self.seconds: float = sound.frames / sound.samplerate

    def blocks(self, rate: int) -> Iterator[Samples]:
        """Yield one channel, at this rate."""
        # soundfile reads through callbacks, which would swallow Ctrl-C on the main thread.
        with self._open() as sound, ThreadPoolExecutor(1) as reader:
            resampler = soxr.ResampleStream(sound.samplerate, rate, 1)
            size, left, is_last = max(_BLOCK_VALUES // sound.channels, 1), sound.frames, False
            while not is_last:
                # Asked for more than is left, libsndfile decodes on and drops the rest.
                wanted = min(size, left)
                block = reader.submit(sound.read, wanted, "float32", always_2d=True).result()
                if not np.abs(block).max(initial=0) < _LOUDEST:
                    raise ValueError(f"{self.name}: it is damaged: a sample is far out of range")
                left -= len(block)
                if is_last := len(block) < wanted or not left:
                    self._check_end(sound, left)
                mono = _mono(block)
                yield mono if sound.samplerate == rate else resampler.resample_chunk(mono, is_last)

    def whole(self, rate: int, most_seconds: float, advice: str) -> Samples:
        blocks, length = [], 0
        for block in self.blocks(rate):
            blocks.append(block)
            if (length := length + len(block)) > most_seconds * rate:
                raise ValueError(f"{self.name}: it is longer than {most_seconds:g} s: {advice}")
        return np.concatenate(blocks)

    def _check_end(self, sound: _Sound, missing: int) -> None:
        if sound.format == "OGG" and sound.samplerate // 10 < missing < _UNKNOWN_LENGTH:
            seconds = missing / sound.samplerate
            raise ValueError(f"{self.name}: it is damaged: {seconds:.1f} s cannot be decoded")
        if has_unread_sound(sound.name, sound.format):
            raise ValueError(
                f"{self.name}: only its first part can be decoded, as when files were joined or "
                "the length is stated wrongly: convert it to FLAC with another program"
            )

    @contextlib.contextmanager
    def _open(self) -> Iterator[_Sound]:
        try:
            with opened(self._file) as stream, _Sound(stream, "r") as sound:
                yield sound
        except soundfile.LibsndfileError as error:
            raise ValueError(
                f"{self.name}: it is damaged, or not WAV, FLAC, MP3, Ogg or AIFF: "
                f"{error.error_string}"
            ) from error


def _mono(block: Samples) -> Samples:
    mean: Samples = sum(block.T[1:], block[:, 0]) / np.float32(block.shape[1])
    powers = np.square(block).sum(axis=0)
    cancels = np.square(mean).sum() < _CANCELLED * powers.mean()
    return block[:, powers.argmax()].copy() if cancels else mean
