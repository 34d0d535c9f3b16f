"""The arguments of the spoke-runtime command."""

import argparse
from collections.abc import Sequence

from .. import __version__
from ..decoding.choices import ANSWER_LIMIT
from .transcripts import FORMATS

Options = argparse.Namespace
_Parser = argparse.ArgumentParser
_PRECISIONS = ["int8", "int4", "fp16", "fp32"]
SEARCH: dict[str, tuple[type, str]] = {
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
GUIDANCE = {"json_schema": "json_schema", "grammar": "lark_grammar"}
PERPLEXITY_CONTEXT = 1024


def parse(arguments: Sequence[str]) -> Options:
    """Python 3.11 leaves over a prompt that follows an option, unless it parses them intermixed."""
    parser = _parser()
    options, left_over = parser.parse_known_args(arguments)
    if left_over and arguments[0] == options.command:
        command: _Parser = options.parser
        return command.parse_intermixed_args(arguments[1:], Options(command=options.command))
    return parser.parse_args(arguments)


def _text(argument: str) -> str:
    try:
        return argument.encode().decode()
    except UnicodeEncodeError:
        raise argparse.ArgumentTypeError("it is not text in the terminal's encoding") from None


def _parser() -> _Parser:
    parser = _Parser(
        "spoke-runtime",
        description="Generate text and transcribe speech on a CPU.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> _Parser:
        child = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        child.set_defaults(parser=child)
        child.add_argument("model", help="a name on the Hub, a folder or a GGUF file")
        if name == "export":
            child.add_argument("--precision", choices=["int4", "fp32"], default="int4")
        else:
            summary = "of a model that is built; default: int8, or an ONNX folder's own"
            child.add_argument("--precision", choices=_PRECISIONS, help=summary)
        return child

    building = command("build", "turn a model into a folder that loads at once")
    exporting = command("export", "write a folder that onnxruntime-genai runs")
    for child in building, exporting:
        child.add_argument("--out", metavar="DIR", required=True)

    generating = command("generate", "answer one prompt")
    generating.add_argument("prompt", nargs="?", type=_text, help="default: standard input")
    form = generating.add_mutually_exclusive_group()
    form.add_argument("--raw", action="store_true", help="continue the text, with no chat template")
    chatting = command("chat", "hold a conversation")
    for group in form, chatting:
        group.add_argument("--system", type=_text, metavar="TEXT", help="the system prompt")

    transcribing = command("transcribe", "write down the speech in a recording, with Whisper")
    _add_transcription(transcribing)
    measuring = command("perplexity", "measure how well a model predicts a text")
    measuring.add_argument("file", nargs="?", default="-", help="default: standard input")
    measuring.add_argument(
        "--context", type=int, help=f"tokens in a window; default: up to {PERPLEXITY_CONTEXT}"
    )
    inspecting = command("inspect", "show what a model holds")

    for child in generating, chatting, transcribing, measuring:
        child.add_argument("--threads", type=int, help="default: the CPUs this process may use")
    for child in generating, chatting:
        for name, kind in ("image", "an image"), ("audio", "a recording"):
            summary = f"{kind} that goes with the first question; may be repeated"
            child.add_argument(
                f"--{name}", action="append", default=[], metavar="FILE", help=summary
            )
        _add_search(child)
    for child in measuring, inspecting:
        child.add_argument("--format", choices=["text", "json"], default="text")
    return parser


def _add_transcription(parser: _Parser) -> None:
    parser.add_argument("audio", help="a WAV, FLAC, MP3 or Ogg file")
    parser.add_argument("--format", choices=list(FORMATS), default="text")
    parser.add_argument("--language", metavar="CODE", help="such as de; default: detect it")
    parser.add_argument("--translate", action="store_true", help="write English")
    parser.add_argument(
        "--num-beams", type=int, default=1, metavar="N", help=SEARCH["num_beams"][1]
    )


def _add_search(parser: _Parser) -> None:
    search = parser.add_argument_group("search", "The defaults are the model's.")
    for name, (kind, summary) in SEARCH.items():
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
