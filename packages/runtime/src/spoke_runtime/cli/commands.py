"""What each subcommand does."""

import json
import math
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .._terminal import printable, read_text, say, show
from ..api.answers import Question, answer, sampling_if_seeded
from ..api.building import build, export, locate
from ..api.media import Audios, Images
from ..api.model import Model
from ..decoding import perplexity
from ..decoding.choices import Choices
from ..decoding.task import Task
from ..text.chat import Messages
from . import chat
from .arguments import GUIDANCE, PERPLEXITY_CONTEXT, SEARCH, Options
from .conversation import Conversation
from .inspection import describe
from .transcripts import FORMATS


def _folder(options: Options) -> Path:
    folder = locate(options.model, options.precision, progress=True)
    if options.precision and folder == Path(options.model):
        raise ValueError(f"{options.model} is already built, so --precision cannot change it")
    return folder


def _start(options: Options) -> tuple[Model, Task]:
    given = vars(options)
    search = {name: given[name] for name in (*SEARCH, "random_seed", "stop_strings")}
    search = sampling_if_seeded({name: each for name, each in search.items() if each is not None})
    # A mistake should show before a download, not after it.
    Choices().choosing(search).combined().check_together()
    files = [(given[name], kind) for name, kind in GUIDANCE.items() if given[name] is not None]
    guidance = [(file, kind, read_text(file)) for file, kind in files]
    if options.regex is not None:
        guidance.append(("--regex", "regex", options.regex))
    for reader, names in (Images, options.image), (Audios, options.audio):
        for name in names:
            reader(name)
    model = Model(_folder(options), options.threads)
    task = model._task.choosing(search)
    for source, kind, text in guidance:
        try:
            task = task.guided(kind, text, fast_forwards=False)
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from error
    return model, task


def _build(options: Options) -> None:
    folder = build(options.model, options.out, options.precision, progress=True)
    show([str(folder)])


def _export(options: Options) -> None:
    show([str(export(options.model, options.out, options.precision, progress=True))])


def _generate(options: Options) -> None:
    model, task = _start(options)
    text = read_text("-") if options.prompt is None else options.prompt
    if options.prompt is None and not options.raw:
        text = text.removesuffix("\n")
    prompt: str | Messages = text
    if options.system is not None:
        prompt = [{"role": "system", "content": options.system}, {"role": "user", "content": text}]
    question = Question(prompt, options.raw, options.image, options.audio)
    cut_at: list[int] = []
    show(answer(task, model._senses, question, cut_at.append))
    if cut_at:
        say(f"(the answer was cut after {cut_at[0]} tokens: --max-new-tokens allows more)")


def _chat(options: Options) -> None:
    model, task = _start(options)
    conversation = Conversation(task, model._senses, options.system)
    conversation.attach(options.image, options.audio)
    chat.run(conversation, takes_images="images" in task.model.card.media)


def _transcribe(options: Options) -> None:
    from tqdm import tqdm

    def advance(done: float, total: float) -> None:
        progress.total = math.ceil(total)
        progress.update(math.ceil(done) - progress.n)

    # A mistake should show before a download, not after it.
    Audios(options.audio)
    model = Model(_folder(options), options.threads)
    with tqdm(desc="Transcribing", unit="s", leave=False, disable=None) as progress:
        segments = model.transcribe(
            options.audio,
            language=options.language,
            translate=options.translate,
            num_beams=options.num_beams,
            on_progress=advance,
        )
        for piece in FORMATS[options.format](segments):
            progress.write(printable(piece) if sys.stdout.isatty() else piece, sys.stdout, end="")
            sys.stdout.flush()


def _measure(options: Options) -> None:
    from tqdm import tqdm

    text = read_text(options.file)
    model = Model(_folder(options), options.threads)
    context = options.context
    if context is None:
        context = min(PERPLEXITY_CONTEXT, model.context_length)
    if not 1 <= context <= model.context_length:
        raise ValueError(f"--context must be from 1 to {model.context_length}, not {context}")
    ids = model._loaded.vocabulary.encode(text, add_special_tokens=True)
    if len(ids) < 2:
        name = "standard input" if options.file == "-" else options.file
        raise ValueError(f"{name} is too short: a perplexity needs at least 2 tokens")
    total, count = 0.0, len(ids) - 1
    with tqdm(total=count, unit="token", leave=False, disable=None) as progress:
        for logprobs in perplexity.logprobs(model._loaded, ids, context):
            total += float(logprobs.sum(dtype=float))
            progress.update(len(logprobs))
    _report(options, {"perplexity": math.exp(-total / count), "tokens": count, "context": context})


def _inspect(options: Options) -> None:
    _report(options, describe(_folder(options)))


def _report(options: Options, facts: dict[str, Any]) -> None:
    if options.format == "json":
        print(json.dumps({"schema": 1, **facts}, indent=2))
    else:
        print(printable("\n".join(_lines(facts))))


def _lines(facts: dict[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in facts.items():
        if isinstance(value, dict) and value:
            yield f"{indent}{name}:"
            yield from _lines(value, indent + "  ")
        elif isinstance(value, list) and any(isinstance(each, str | dict) for each in value):
            yield f"{indent}{name}:"
            yield from (f"{indent}  {_plain(each)}" for each in value)
        else:
            yield f"{indent}{name}: {_plain(value)}"


def _plain(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


COMMANDS: dict[str, Callable[[Options], None]] = {
    "build": _build,
    "export": _export,
    "generate": _generate,
    "chat": _chat,
    "transcribe": _transcribe,
    "perplexity": _measure,
    "inspect": _inspect,
}
