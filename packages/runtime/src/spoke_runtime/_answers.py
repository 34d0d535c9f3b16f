"""Streams the text of an answer."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from . import _folder
from ._building import locate
from ._generator import Generator
from ._model import Model
from ._params import GeneratorParams
from ._stops import StopScanner
from ._tokenizer import Messages, Tokenizer


def generate(
    prompt: str | Messages,
    model: Model | str | os.PathLike[str],
    *,
    raw: bool = False,
    **options: Any,
) -> Iterator[str]:
    """Stream the answer to a question or a conversation, up to any stop string.

    `model` is a `Model`, or whatever `build` takes, which is then built into the user's cache.
    With `raw`, or without a chat template, a text is continued. `options` are search options.
    An answer that nothing else limits ends after 1,024 tokens, with a `RuntimeWarning`.
    """
    model = model if isinstance(model, Model) else Model(locate(model))
    params = GeneratorParams(model)
    params.set_search_options(**sampling_if_seeded(options))
    return answer(params, prompt, raw, _warn)


def sampling_if_seeded(options: Mapping[str, Any]) -> dict[str, Any]:
    """For a single answer, a seed has no other use."""
    is_seeded = options.get("random_seed", -1) != -1 and options.get("num_beams", 1) == 1
    return {"do_sample": True, **options} if is_seeded else dict(options)


def answering(params: GeneratorParams) -> GeneratorParams:
    """Return the params for a stream, which holds one answer and always has an end in reach."""
    params = params._for_one_answer()
    options = params._settled()
    if options.num_return_sequences > 1:
        raise ValueError("a stream holds one answer: use a Generator for num_return_sequences")
    if limit := params._choices.answer_limit():
        params.set_search_options(max_new_tokens=limit, max_length=options.max_length)
    return params


def answer(
    params: GeneratorParams, prompt: str | Messages, raw: bool, on_limit: Callable[[int], None]
) -> Iterator[str]:
    """`on_limit` is told of an answer that ended at a limit which nobody asked for."""
    model, limit = params._model, params._choices.answer_limit()
    generator = Generator(model, answering(params))
    if raw and not isinstance(prompt, str):
        raise TypeError(f"with raw=True the prompt must be a str, not {type(prompt).__name__}")
    if isinstance(prompt, str) and (raw or not (model._folder / _folder.CHAT_TEMPLATE).is_file()):
        ids = model._vocabulary.encode(prompt, add_special_tokens=True)
    else:
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        ids = model._vocabulary.encode(Tokenizer(model).apply_chat_template(messages))
    generator.append_tokens([ids])
    if generator.is_done():
        raise ValueError(f"the prompt takes all {len(ids)} tokens, and leaves none for an answer")

    def pieces() -> Iterator[str]:
        yield from stream(generator)
        is_cut_short = generator.get_finish_reason(0) == "length"
        if is_cut_short and generator.token_count() - len(ids) == limit:
            on_limit(limit)

    return pieces()


def stream(generator: Generator) -> Iterator[str]:
    """Run a generator that has just been given one prompt."""
    prompt = generator._text(0)
    options, seen = prompt.options, len(prompt.tokens)
    scanner = StopScanner(prompt.model._vocabulary, options.stop_strings, prompt.latest)
    while not generator.is_done():
        generator.generate_next_token()
        # Until a beam search ends, another beam can take the lead.
        if options.num_beams == 1 or generator.is_done():
            tokens = generator._text(0).tokens
            piece, seen = "".join(map(scanner.add, tokens[seen:])), len(tokens)
            if piece:
                yield piece
    if rest := scanner.rest():
        yield rest


def _warn(limit: int) -> None:
    message = f"the answer was cut after {limit} tokens: max_new_tokens allows more"
    warnings.warn(message, RuntimeWarning, stacklevel=3)
