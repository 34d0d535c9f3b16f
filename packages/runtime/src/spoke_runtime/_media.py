"""The media types of onnxruntime-genai, which its text examples name in their annotations."""

from typing import NoReturn


class _Media:
    @classmethod
    def open(cls, *paths: str) -> NoReturn:
        raise ValueError(f"spoke-runtime takes text only, and no {cls.__name__.lower()}")


class Images(_Media):
    """Refuses to open images."""


class Audios(_Media):
    """Refuses to open sound."""
