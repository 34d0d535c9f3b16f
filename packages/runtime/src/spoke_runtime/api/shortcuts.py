"""Uses a model in one call, by whatever name it has."""

import os
from collections.abc import Iterator
from typing import Any

from ..media.files import File
from ..media.transcription import Segment
from ..text.chat import Messages
from .building import locate
from .model import Model


def generate(
    prompt: str | Messages,
    model: Model | str | os.PathLike[str],
    *,
    raw: bool = False,
    **options: Any,
) -> Iterator[str]:
    """Stream the answer to a question or a conversation, up to any stop string.

    `model` is a `Model`, or whatever `build` takes, which is then built into the user's cache.
    With `raw`, or without a chat template, a text is continued. `options` are search options, or
    `images` and `audios`: lists of paths or of files' bytes, which go with the last message.
    An answer that nothing else limits ends after 1,024 tokens, with a `RuntimeWarning`.
    """
    return _opened(model).generate(prompt, raw=raw, **options)


def transcribe(
    audio: File, model: Model | str | os.PathLike[str], **options: Any
) -> Iterator[Segment]:
    """Stream what a Whisper model hears. `options` are those of `Model.transcribe`."""
    return _opened(model).transcribe(audio, **options)


def _opened(model: Model | str | os.PathLike[str]) -> Model:
    return model if isinstance(model, Model) else Model(locate(model))
