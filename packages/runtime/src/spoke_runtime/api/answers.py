"""Streams the text of an answer."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..decoding.generation import Generation
from ..decoding.inputs import Input
from ..decoding.task import Task
from ..media.files import File
from ..media.senses import Senses
from ..text.chat import Messages, objects
from ..text.stops import StopScanner


class Question(NamedTuple):
    prompt: str | Messages
    is_raw: bool = False
    images: Sequence[File] = ()
    audios: Sequence[File] = ()


def sampling_if_seeded(options: Mapping[str, Any]) -> dict[str, Any]:
    """For a single answer, a seed has no other use."""
    is_seeded = options.get("random_seed", -1) != -1 and options.get("num_beams", 1) == 1
    return {"do_sample": True, **options} if is_seeded else dict(options)


def answering(task: Task) -> Task:
    """Return the task of a stream, which holds one answer and always has an end in reach."""
    task = task.for_one_answer()
    options = task.options()
    if options.num_return_sequences > 1:
        raise ValueError("a stream holds one answer: use a Generator for num_return_sequences")
    if limit := task.choices.answer_limit():
        return task.choosing({"max_new_tokens": limit, "max_length": options.max_length})
    return task


def answer(
    task: Task, senses: Senses, question: Question, on_limit: Callable[[int], None]
) -> Iterator[str]:
    """`on_limit` is told of an answer that ended at a limit which nobody asked for."""
    generation, limit = Generation(answering(task)), task.choices.answer_limit()
    given = _read(senses, question)
    generation.append([given])
    length = len(given.ids)
    if generation.is_done():
        raise ValueError(f"the prompt takes all {length} tokens, and leaves none for an answer")

    def pieces() -> Iterator[str]:
        yield from stream(generation)
        text = generation.texts()[0]
        if text.finish_reason == "length" and len(text.tokens) - length == limit:
            on_limit(limit)

    return pieces()


def _read(senses: Senses, question: Question) -> Input:
    prompt, chat = question.prompt, senses.model.chat
    if question.is_raw and not isinstance(prompt, str):
        raise TypeError(f"with raw=True the prompt must be a str, not {type(prompt).__name__}")
    attached = senses.perceive(question.images, question.audios)
    if isinstance(prompt, str) and (question.is_raw or not chat.has_template):
        return senses.read(prompt, attached, add_special_tokens=True)
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else objects(prompt)
    last = [senses.mentioning(message, attached) for message in messages[-1:]]
    return senses.read(chat.prompt([*messages[:-1], *last]), attached)


def stream(generation: Generation) -> Iterator[str]:
    """Run a generation that has just been given one prompt."""
    prompt = generation.texts()[0]
    options, seen = prompt.options, len(prompt.tokens)
    scanner = StopScanner(prompt.model.vocabulary, options.stop_strings, prompt.latest)
    while not generation.is_done():
        generation.step()
        # Until a beam search ends, another beam can take the lead.
        if options.num_beams == 1 or generation.is_done():
            tokens = generation.texts()[0].tokens
            piece, seen = "".join(map(scanner.add, tokens[seen:])), len(tokens)
            if piece:
                yield piece
    if rest := scanner.rest():
        yield rest


def warn_of_limit(limit: int) -> None:
    message = f"the answer was cut after {limit} tokens: max_new_tokens allows more"
    warnings.warn(message, RuntimeWarning, stacklevel=3)
