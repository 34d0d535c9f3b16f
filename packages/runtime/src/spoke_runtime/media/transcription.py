"""Takes a recording of any length through Whisper, a window at a time."""

import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..decoding.generation import Generation
from ..decoding.inputs import Input, Rows
from ..decoding.scores import log_softmax
from ..decoding.task import Task
from .activity import FRAMES_IN_A_BLOCK, active_blocks
from .files import File
from .senses import Senses
from .spectrum import HOP, RATE
from .whisper_tokens import WhisperTokens

# In samples: a step of the timestamps, and a block of activity.
_TICK, _BLOCK = 2 * HOP, FRAMES_IN_A_BLOCK * HOP
# In blocks: how much quiet is worth skipping, and how much of it stays around speech.
_LONG_QUIET, _MARGIN = 20, 5
# Speech has a token in about 3 blocks. A long phrase with far fewer has left some out.
_LONG_PHRASE, _MOST_BLOCKS_A_TOKEN = 80, 10
# These four are from Whisper's paper. A doubtful answer is sampled again, ever more freely.
_TEMPERATURES = 0.2, 0.4, 0.6, 0.8, 1.0
_LEAST_LOGPROB, _MOST_COMPRESSION, _NO_SPEECH = -1.0, 2.4, 0.6


@dataclass(frozen=True)
class Segment:
    """A phrase, with its times in seconds. `language` is the code of the one that was spoken."""

    start: float
    end: float
    text: str
    language: str


class _Answer(NamedTuple):
    ids: list[int]
    logprob: float
    repeats: bool
    no_speech: float
    language: str

    @property
    def is_silence(self) -> bool:
        return self.no_speech > _NO_SPEECH and (self.logprob < _LEAST_LOGPROB or self.repeats)

    @property
    def is_doubtful(self) -> bool:
        return (self.repeats or self.logprob < _LEAST_LOGPROB) and not self.is_silence


class _Phrase(NamedTuple):
    """Its start and its end are in samples, from the start of the window."""

    start: int
    end: int
    ids: list[int]


class Transcription:
    def __init__(self, task: Task, senses: Senses, language: str | None, translates: bool) -> None:
        if senses.whisper is None:
            raise ValueError(f"{task.model.folder} is no Whisper model, so it cannot transcribe")
        self._whisper, self._encoder = senses.whisper, senses.encoder("audio")
        self._tokens = tokens = WhisperTokens(task.model.vocabulary)
        self._language = language.lower() if language else None
        self._purpose = tokens.translate if translates else tokens.transcribe
        known = list(tokens.languages) if self._whisper.is_multilingual else ["en"]
        if self._language not in (None, *known):
            raise ValueError(f"the model knows no language {language!r}. It has: {' '.join(known)}")
        if translates and not self._whisper.is_multilingual:
            raise ValueError("the model knows only English, so it cannot translate")
        options = {"logprobs": True, "max_new_tokens": task.model.context_length // 2}
        self._task = replace(task.for_one_answer().choosing(options), rules=tokens.keep_order)

    def run(
        self, file: File, on_progress: Callable[[float, float], object] | None
    ) -> Iterator[Segment]:
        from .audio_files import Recording

        recording = Recording(file)

        def segments() -> Iterator[Segment]:
            blocks, size = recording.blocks(RATE), self._whisper.samples
            samples, position = np.empty(0, np.float32), 0
            while True:
                while len(samples) <= size and (block := next(blocks, None)) is not None:
                    samples = np.concatenate([samples, block])
                if not len(samples):
                    return
                phrases, done = self._hear(samples[:size], is_last=len(samples) <= size)
                for start, end, ids in phrases:
                    if text := " ".join(self._spell(ids).decode(errors="replace").split()):
                        times = (round((position + each) / RATE, 3) for each in (start, end))
                        yield Segment(next(times), next(times), text, self._language or "en")
                samples, position = samples[done:], position + done
                if on_progress:
                    on_progress(position / RATE, max(recording.seconds, position / RATE))

        return segments()

    def _hear(self, samples: Rows, is_last: bool) -> tuple[list[_Phrase], int]:
        """Return the phrases that a window holds whole, and the number of samples that are done."""
        power, length = self._whisper.power(self._encoder, samples), len(samples)
        is_active = active_blocks(power[: length // HOP])
        if not is_active.any():
            # A word may begin in the last moment.
            return [], length if is_last else max(length - _MARGIN * _BLOCK, length // 2)
        if (quiet := int(is_active.argmax())) > _LONG_QUIET:
            return [], (quiet - _MARGIN) * _BLOCK
        answer = self._decode(self._whisper.encode(self._encoder, self._whisper.features(power)))
        if answer.is_silence:
            return [], length
        self._language = answer.language
        phrases, done = self._phrases(answer.ids, length)
        if length > self._whisper.samples // 2 and any(_skips(each, is_active) for each in phrases):
            return self._hear(samples[: length // 2], is_last=False)
        if is_last and not is_active[done // _BLOCK + _MARGIN :].any():
            done = length
        return [each for each in phrases if _is_heard(each, is_active)], done

    def _decode(self, source: Rows) -> _Answer:
        answers = [self._attempt(self._task, source)]
        for seed, temperature in enumerate(_TEMPERATURES):
            if not answers[-1].is_doubtful:
                return answers[-1]
            options = {"num_beams": 1, "temperature": temperature, "random_seed": seed}
            answers.append(self._attempt(self._task.choosing(options), source))
        return max(answers, key=lambda answer: (not answer.repeats, answer.logprob))

    def _attempt(self, task: Task, source: Rows) -> _Answer:
        tokens, generation = self._tokens, Generation(task)
        generation.append([Input([tokens.start], source=source)])
        first, language = log_softmax(generation.next_logits()[0]), "en"
        if self._whisper.is_multilingual:
            known = tokens.languages
            language = self._language or max(known, key=lambda code: first[known[code]])
            generation.append([Input([known[language], self._purpose])])
        while not generation.is_done():
            generation.step()
        text = generation.texts()[0]
        ids = text.tokens[text.start :].tolist()
        of_words = [each for id, each in zip(ids, text.logprobs, strict=True) if id < tokens.end]
        words = self._spell(ids)
        return _Answer(
            ids,
            logprob=sum(of_words) / max(len(of_words), 1),
            repeats=len(words) > _MOST_COMPRESSION * len(zlib.compress(words)),
            no_speech=math.exp(first[tokens.no_speech]),
            language=language,
        )

    def _phrases(self, ids: list[int], length: int) -> tuple[list[_Phrase], int]:
        """A phrase that was opened and not closed goes on past the window, so it is heard again."""
        phrases: list[_Phrase] = []
        start, words = None, []
        for id in ids:
            time = min((id - self._tokens.first_time) * _TICK, length)
            if time < 0:
                words.append(id)
            elif start is None:
                start = time
            else:
                phrases.append(_Phrase(start, time, words))
                start, words = None, []
        if start is None:
            return phrases, length
        if phrases and phrases[-1].end:
            return phrases, phrases[-1].end
        return [_Phrase(start, length, words)], length

    def _spell(self, ids: list[int]) -> bytes:
        return self._task.model.vocabulary.spell([id for id in ids if id < self._tokens.end])


def _is_heard(phrase: _Phrase, is_active: NDArray[np.bool_]) -> bool:
    first = max(phrase.start // _BLOCK - 1, 0)
    return phrase.end > phrase.start and bool(is_active[first : phrase.end // _BLOCK + 2].any())


def _skips(phrase: _Phrase, is_active: NDArray[np.bool_]) -> bool:
    """Whisper now and then jumps to the end of a window, and writes only what it hears there."""
    blocks = int(is_active[phrase.start // _BLOCK : phrase.end // _BLOCK].sum())
    return blocks > max(_LONG_PHRASE, _MOST_BLOCKS_A_TOKEN * len(phrase.ids))
