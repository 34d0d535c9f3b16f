"""Files of images and of sound, for a multimodal processor."""

import os
from typing import Any, ClassVar, Self

from ..media.files import File
from ..media.senses import read_files


class _Files:
    _kind: ClassVar[str]

    def __init__(self, *files: File) -> None:
        self._items: list[Any] = read_files(self._kind, files)

    @classmethod
    def open(cls, *paths: str | os.PathLike[str]) -> Self:
        return cls(*paths)

    @classmethod
    def open_bytes(cls, *contents: bytes) -> Self:
        return cls(*(bytes(memoryview(each)) for each in contents))


class Images(_Files):
    """Each file is decoded at once, turned upright and laid on white."""

    _kind = "images"


class Audios(_Files):
    """Each file's header is checked at once, and its samples are read by the processor."""

    _kind = "audio"
