"""Decodes and resamples sound files a block at a time, with soundfile and soxr."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from .._errors import needing_extra
from .files import File, name_of, opened

with needing_extra("audio", "reading sound"):
    import soundfile
    import soxr

Samples = NDArray[np.float32]
_RATES = range(1000, 768_001)
_BLOCK_VALUES = 1 << 17
# Floats may pass 1, but not by this much.
_LOUDEST = 1e6
# After the last frame, a file of these formats has at most so much but for an APE tag.
_STREAMED, _MOST_TRAILING = ("MP3", "OGG"), 1 << 14


class _Sound(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after each read, which makes an MP3's decoder lose samples."""
        return False

    def has_unread_sound(self) -> bool:
        """libsndfile stops at the length that it has guessed from the start of the file."""
        rest = self.name.read(_MOST_TRAILING)
        return self.format in _STREAMED and len(rest) == _MOST_TRAILING and b"APETAGEX" not in rest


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
        """Yield the mean of the channels, at this rate."""
        # soundfile reads through callbacks, which would swallow Ctrl-C on the main thread.
        with self._open() as sound, ThreadPoolExecutor(1) as reader:
            resampler = soxr.ResampleStream(sound.samplerate, rate, 1)
            size, is_last = max(_BLOCK_VALUES // sound.channels, 1), False
            while not is_last:
                block = reader.submit(sound.read, size, "float32", always_2d=True).result()
                if not np.abs(block).max(initial=0) < _LOUDEST:
                    raise ValueError(f"{self.name}: it is damaged: a sample is far out of range")
                is_last = len(block) < size
                if is_last and sound.has_unread_sound():
                    raise ValueError(
                        f"{self.name}: only its first part can be decoded, as when files were "
                        "joined or the length is not stated: save it again, or as WAV or FLAC"
                    )
                mono = sum(block.T[1:], block[:, 0]) / np.float32(sound.channels)
                yield mono if sound.samplerate == rate else resampler.resample_chunk(mono, is_last)

    def whole(self, rate: int, most_seconds: float, advice: str) -> Samples:
        blocks, length = [], 0
        for block in self.blocks(rate):
            blocks.append(block)
            if (length := length + len(block)) > most_seconds * rate:
                raise ValueError(f"{self.name}: it is longer than {most_seconds:g} s: {advice}")
        return np.concatenate(blocks)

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
