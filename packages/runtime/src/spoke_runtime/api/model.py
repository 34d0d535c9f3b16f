"""A model, which generators, engines and tokenizers share."""

import functools
import operator
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..decoding import limits
from ..decoding.loaded import LoadedModel
from ..decoding.task import Task
from ..media.files import File
from ..media.senses import Senses
from ..media.transcription import Segment, Transcription
from ..text.chat import Messages
from .answers import Question, answer, sampling_if_seeded, warn_of_limit
from .config import Config
from .processor import MultiModalProcessor

_MOST_THREADS = 1024


class Model:
    """Maps a folder from `spoke-runtime build`. Threads may share it, and then take turns.

    A folder from onnxruntime-genai's builder is first built into the user's cache. `threads`
    defaults to the number of CPUs that this process may use.
    """

    def __init__(self, folder: str | os.PathLike[str] | Config, threads: int | None = None) -> None:
        config = folder if isinstance(folder, Config) else Config(folder)
        count = limits.usable_cpus() if threads is None else operator.index(threads)
        if not 1 <= count <= _MOST_THREADS:
            raise ValueError(f"threads must be from 1 to {_MOST_THREADS}, not {threads}")
        self._loaded = LoadedModel(config._folder, config._card, count)
        self._task = Task.start(self._loaded, config._search)

    @property
    def type(self) -> str:
        card = self._loaded.card
        return str(next((each.get("type") for each in card.media.values()), card.type))

    @property
    def device_type(self) -> str:
        return "CPU"

    @property
    def context_length(self) -> int:
        return self._loaded.context_length

    @property
    def vocab_size(self) -> int:
        """The number of logits, which can exceed that of the tokenizer's tokens."""
        return self._loaded.vocab_size

    @property
    def threads(self) -> int:
        return self._loaded.threads

    @property
    def kernels(self) -> str:
        """The instruction set in use, as in "avx512+vnni"."""
        return self._loaded.native.kernels

    def create_multimodal_processor(self) -> MultiModalProcessor:
        return MultiModalProcessor(self._senses)

    def generate(
        self,
        prompt: str | Messages,
        *,
        raw: bool = False,
        images: Sequence[File] = (),
        audios: Sequence[File] = (),
        **options: Any,
    ) -> Iterator[str]:
        """Stream the answer to a prompt, as `spoke_runtime.generate` does."""
        task = self._task.choosing(sampling_if_seeded(options))
        return answer(task, self._senses, Question(prompt, raw, images, audios), warn_of_limit)

    def transcribe(
        self,
        audio: File,
        *,
        language: str | None = None,
        translate: bool = False,
        num_beams: int = 1,
        on_progress: Callable[[float, float], object] | None = None,
    ) -> Iterator[Segment]:
        """Stream what a Whisper model hears in a file of any length, or in its bytes.

        `language` is a code such as "de", and is detected if it is None. `translate` gives English.
        `on_progress` is told the seconds that are done, and those of the whole.
        """
        task = self._task.choosing({"num_beams": num_beams})
        return Transcription(task, self._senses, language, translate).run(audio, on_progress)

    @functools.cached_property
    def _senses(self) -> Senses:
        return Senses(self._loaded)
