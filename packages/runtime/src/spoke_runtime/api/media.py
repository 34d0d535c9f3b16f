"""Files of images and of sound, for a multimodal processor."""

import os
from typing import TYPE_CHECKING, Self

from ..media.files import File

if TYPE_CHECKING:
    from ..media.image_files import Picture


class Images:
    """Each file is decoded at once, turned upright and laid on white."""

    def __init__(self, *files: File) -> None:
        from ..media.image_files import read_picture

        self._items: list[Picture] = [read_picture(file) for file in files]

    @classmethod
    def open(cls, *paths: str | os.PathLike[str]) -> Self:
        return cls(*paths)

    @classmethod
    def open_bytes(cls, *contents: bytes) -> Self:
        return cls(*(bytes(memoryview(each)) for each in contents))


class Audios:
    """Each file's header is checked at once, and its samples are read by the processor."""

    def __init__(self, *files: File) -> None:
        from ..media.audio_files import Recording

        self._items: list[Recording] = [Recording(file) for file in files]

    @classmethod
    def open(cls, *paths: str | os.PathLike[str]) -> Self:
        return cls(*paths)

    @classmethod
    def open_bytes(cls, *contents: bytes) -> Self:
        return cls(*(bytes(memoryview(each)) for each in contents))
