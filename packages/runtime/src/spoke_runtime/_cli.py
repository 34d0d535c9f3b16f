"""The spoke-runtime command."""

import argparse
import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from . import __version__, _chat_command, _perplexity
from ._answers import answer, sampling_if_seeded
from ._building import build, locate
from ._choices import ANSWER_LIMIT, Choices
from ._conversation import Conversation
from ._model import Model
from ._params import GeneratorParams
from ._terminal import printable, read_text, say, show, use_utf8

_Options = argparse.Namespace
_Parser = argparse.ArgumentParser
_PRECISIONS = ["int8", "int4", "fp16", "fp32"]
_SEARCH: dict[str, tuple[type, str]] = {
    "max_new_tokens": (
        int,
        f"the longest answer; 0 is no limit; {ANSWER_LIMIT} if nothing sets one",
    ),
    "max_length": (int, "the most tokens of prompt and answer; default: the model's context"),
    "temperature": (float, "sample at this temperature; 0 takes the likeliest token"),
    "top_k": (int, "sample from this many of the likeliest tokens; 0 is all"),
    "top_p": (float, "sample from the likeliest tokens that have this probability together"),
    "min_p": (float, "sample from tokens with this share of the likeliest one's probability"),
    "repetition_penalty": (float, "above 1, makes earlier tokens less likely"),
    "no_repeat_ngram_size": (int, "never repeat a run of this many tokens"),
    "num_beams": (int, "search with this many beams"),
}
_GUIDANCE = {"json_schema": "json_schema", "grammar": "lark_grammar"}
_PERPLEXITY_CONTEXT = 1024


def main(arguments: Sequence[str] | None = None) -> int:
    # A stream that the caller has closed is None.
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    sys.stdin = sys.stdin or Path(os.devnull).open()  # noqa: SIM115
    use_utf8()
    options = _parse(sys.argv[1:] if arguments is None else arguments)
    try:
        options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        return 2
    except (ValueError, RuntimeError, ImportError) as error:
        say(f"error: {error}")
        return 2
    except MemoryError as error:
        # Python gives no message, and C++ only "std::bad_alloc".
        cause = "there is too little memory"
        say(f"error: {error if str(error).startswith(cause) else cause}")
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _parse(arguments: Sequence[str]) -> _Options:
    """Python 3.11 leaves over a prompt that follows an option, unless it parses them intermixed."""
    parser = _parser()
    options, left_over = parser.parse_known_args(arguments)
    if left_over and arguments[0] == options.command:
        command: _Parser = options.parser
        return command.parse_intermixed_args(arguments[1:])
    return parser.parse_args(arguments)


def _text(argument: str) -> str:
    try:
        return argument.encode().decode()
    except UnicodeEncodeError:
        raise argparse.ArgumentTypeError("it is not text in the terminal's encoding") from None


def _parser() -> _Parser:
    parser = _Parser("spoke-runtime", description="Generate text on a CPU.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, run: Callable[[_Options], None], summary: str) -> _Parser:
        child = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        child.set_defaults(run=run, parser=child)
        child.add_argument("model", help="a name on the Hub, a folder or a GGUF file")
        child.add_argument(
            "--precision", choices=_PRECISIONS, help="of a model that is built; default: int8"
        )
        return child

    building = command("build", _build, "turn a model into a folder that loads at once")
    building.add_argument("--out", metavar="DIR", required=True)

    generating = command("generate", _generate, "answer one prompt")
    generating.add_argument("prompt", nargs="?", type=_text, help="default: standard input")
    form = generating.add_mutually_exclusive_group()
    form.add_argument("--raw", action="store_true", help="continue the text, with no chat template")
    chatting = command("chat", _chat, "hold a conversation")
    for group in form, chatting:
        group.add_argument("--system", type=_text, metavar="TEXT", help="the system prompt")

    measuring = command("perplexity", _measure, "measure how well a model predicts a text")
    measuring.add_argument("file", nargs="?", default="-", help="default: standard input")
    measuring.add_argument(
        "--context", type=int, help=f"tokens in a window; default: up to {_PERPLEXITY_CONTEXT}"
    )
    inspecting = command("inspect", _inspect, "show what a model holds")

    for child in generating, chatting, measuring:
        child.add_argument("--threads", type=int, help="default: the CPUs this process may use")
    for child in generating, chatting:
        _add_search(child)
    for child in measuring, inspecting:
        child.add_argument("--format", choices=["text", "json"], default="text")
    return parser


def _add_search(parser: _Parser) -> None:
    search = parser.add_argument_group("search", "The defaults are the model's.")
    for name, (kind, summary) in _SEARCH.items():
        search.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=summary)
    search.add_argument(
        "--seed", dest="random_seed", type=int, metavar="N", help="sample, the same in every run"
    )
    search.add_argument(
        "--stop", dest="stop_strings", action="append", metavar="TEXT", help="end before this text"
    )
    guidance = parser.add_argument_group("guidance").add_mutually_exclusive_group()
    guidance.add_argument("--json-schema", metavar="FILE", help="answer with JSON of this schema")
    guidance.add_argument("--regex", type=_text, help="answer with a match of this pattern")
    guidance.add_argument("--grammar", metavar="FILE", help="answer in this Lark grammar")


def _folder(options: _Options) -> Path:
    folder = locate(options.model, options.precision or "int8", progress=True)
    if options.precision and folder == Path(options.model):
        raise ValueError(f"{options.model} is already built, so --precision cannot change it")
    return folder


def _params(options: _Options) -> GeneratorParams:
    given = vars(options)
    search = {name: given[name] for name in (*_SEARCH, "random_seed", "stop_strings")}
    search = sampling_if_seeded({name: each for name, each in search.items() if each is not None})
    # A mistake should show before a download, not after it.
    Choices().choosing(search).combined().check_together()
    files = [(given[name], kind) for name, kind in _GUIDANCE.items() if given[name] is not None]
    guidance = [(file, kind, read_text(file)) for file, kind in files]
    if options.regex is not None:
        guidance.append(("--regex", "regex", options.regex))
    params = GeneratorParams(Model(_folder(options), options.threads))
    params.set_search_options(**search)
    for source, kind, text in guidance:
        try:
            params.set_guidance(kind, text)
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from error
    return params


def _build(options: _Options) -> None:
    folder = build(options.model, options.out, options.precision or "int8", progress=True)
    show([str(folder)])


def _generate(options: _Options) -> None:
    params = _params(options)
    prompt = read_text("-") if options.prompt is None else options.prompt
    if options.prompt is None and not options.raw:
        prompt = prompt.removesuffix("\n")
    cut_at: list[int] = []
    if options.system is None:
        show(answer(params, prompt, options.raw, cut_at.append))
    else:
        system = {"role": "system", "content": options.system}
        show(answer(params, [system, {"role": "user", "content": prompt}], False, cut_at.append))
    if cut_at:
        say(f"(the answer was cut after {cut_at[0]} tokens: --max-new-tokens allows more)")


def _chat(options: _Options) -> None:
    _chat_command.run(Conversation(_params(options), options.system))


def _measure(options: _Options) -> None:
    from tqdm import tqdm

    text = read_text(options.file)
    model = Model(_folder(options), options.threads)
    context = options.context
    if context is None:
        context = min(_PERPLEXITY_CONTEXT, model.context_length)
    if not 1 <= context <= model.context_length:
        raise ValueError(f"--context must be from 1 to {model.context_length}, not {context}")
    ids = model._vocabulary.encode(text, add_special_tokens=True)
    if len(ids) < 2:
        name = "standard input" if options.file == "-" else options.file
        raise ValueError(f"{name} is too short: a perplexity needs at least 2 tokens")
    total, count = 0.0, len(ids) - 1
    with tqdm(total=count, unit="token", leave=False, disable=None) as progress:
        for logprobs in _perplexity.logprobs(model, ids, context):
            total += float(logprobs.sum(dtype=float))
            progress.update(len(logprobs))
    _report(options, {"perplexity": math.exp(-total / count), "tokens": count, "context": context})


def _inspect(options: _Options) -> None:
    from ._builder.inspection import describe

    _report(options, describe(_folder(options)))


def _report(options: _Options, facts: dict[str, Any]) -> None:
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
