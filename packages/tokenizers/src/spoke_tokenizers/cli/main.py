"""The spoke-tokenizers command."""

import argparse
import contextlib
import io
import json
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from .._errors import naming
from .._tokenizer import Tokenizer
from ..compile.counting import count_tokens
from ..formats.detection import HEAD_SIZE, detect
from ..patterns.known import NAMED
from . import show as showing
from . import train

_Parser = argparse.ArgumentParser
_BLOCK_CHARACTERS = 4 << 20
_FORMAT_OF_SUFFIX = {".json": "json", ".bin": "llama2c", ".spoke": "compiled"}


def main(arguments: Sequence[str] | None = None) -> int:
    # A stream that the caller has closed is None.
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    options = _parse(sys.argv[1:] if arguments is None else arguments)
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            loaded = [_load(options)] if "tokenizer" in options else []
            options.run(options, *loaded)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        return 2
    except (ValueError, RuntimeError) as error:
        _say(f"error: {error}")
        return 2
    except MemoryError:
        _say("error: there is too little memory")
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Python 3.11 leaves over a text that follows an option, unless it parses them intermixed."""
    parser = _parser()
    options, left_over = parser.parse_known_args(arguments)
    if left_over and arguments[0] == options.command:
        command: _Parser = options.parser
        return command.parse_intermixed_args(arguments[1:])
    return parser.parse_args(arguments)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("spoke-tokenizers", allow_abbrev=False)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("tokenizer", help="a file of any format, a folder, or a model on the Hub")
    shared.add_argument("--pattern", help=f"for a rank file: a regex, or {', '.join(NAMED)}")
    shared.add_argument(
        "--special", metavar="TOKEN=ID", action="append", default=[], help="for a rank file"
    )
    reading = argparse.ArgumentParser(add_help=False)
    reading.add_argument("--raw", action="store_true", help="keep a file's BOM and its CRLFs")

    def command(name: str, run: object, summary: str, *more: _Parser) -> _Parser:
        child = commands.add_parser(
            name, help=summary, description=summary, parents=[shared, *more], allow_abbrev=False
        )
        child.set_defaults(run=run, parser=child)
        return child

    encode = command("encode", _encode, "print the ids of a text", reading)
    _add_text(encode)
    encode.add_argument("--tokens", action="store_true", help="print the tokens, as JSON")
    encode.add_argument("--no-special-tokens", action="store_true", help="add none around it")

    decode = command("decode", _decode, "print the text of ids")
    decode.add_argument("ids", nargs="*", help="default: standard input")
    decode.add_argument("--keep-special-tokens", action="store_true")

    show = command("show", _show, "show where a text's tokens begin and end", reading)
    _add_text(show)
    showing.add_options(show)

    count = command("count", _count, "count the tokens of files of any size", reading)
    count.add_argument("files", nargs="*", default=["-"], help="default: standard input")

    convert = command("convert", _convert, "write a tokenizer in another format")
    convert.add_argument("output", help="a file that ends in .json, .bin or .spoke")
    convert.add_argument("--to", choices=_FORMAT_OF_SUFFIX.values(), help="default: by its ending")

    summary = "learn a tokenizer from text"
    learn = commands.add_parser(
        "train", help=summary, description=summary, parents=[reading], allow_abbrev=False
    )
    learn.set_defaults(run=train.run, parser=learn)
    train.add_arguments(learn)
    return parser


def _add_text(parser: _Parser) -> None:
    parser.add_argument("text", nargs="?", help="default: standard input")
    parser.add_argument("--file", default="-", help="read the text from here")


def _load(options: argparse.Namespace) -> Tokenizer:
    path = Path(options.tokenizer)
    if path.is_dir():
        path /= "tokenizer.json"
    elif not (path.exists() or re.search(r"\.(json|bin|spoke|model)$", path.name)):
        try:
            return Tokenizer.from_pretrained(options.tokenizer)
        except Exception as error:  # The Hub's errors come from several libraries.
            cause = str(error).strip().partition("\n")[0]
            raise ValueError(f"{path} is no file, and the Hub does not give it: {cause}") from error
    with path.open("rb") as file:
        found = detect(file.read(HEAD_SIZE))
    if found is None:
        raise ValueError(f"{path} is not a tokenizer file of a known format")
    if found == "tiktoken":
        if options.pattern is None:
            raise ValueError(f"{path} is a rank file, so it needs --pattern: {', '.join(NAMED)}")
        return Tokenizer.from_tiktoken(path, options.pattern, dict(map(_special, options.special)))
    if options.pattern or options.special:
        raise ValueError(f"--pattern and --special are for rank files, and {path} is none")
    loaders = {
        "llama2c": Tokenizer.from_llama2c,
        "sentencepiece": Tokenizer.from_sentencepiece,
        "tekken": Tokenizer.from_tekken,
    }
    return loaders.get(found, Tokenizer.from_file)(path)


def _special(given: str) -> tuple[str, int]:
    token, _, number = given.rpartition("=")
    if not (token and number.isdecimal()):
        raise ValueError(f"--special takes TOKEN=ID, not {given!r}")
    return token, int(number)


@contextlib.contextmanager
def _opened(name: str, raw: bool) -> Iterator[io.TextIOWrapper]:
    encoding, newline = ("utf-8", "") if raw else ("utf-8-sig", None)
    is_input = name == "-"
    with (
        naming("standard input" if is_input else name),
        open(
            0 if is_input else name, encoding=encoding, newline=newline, closefd=not is_input
        ) as file,
    ):
        yield file


def _text(options: argparse.Namespace) -> str:
    if options.text is not None:
        if options.file != "-":
            raise ValueError("give a text or --file, not both")
        return str(options.text)
    with _opened(options.file, options.raw) as file:
        return file.read()


def _show(options: argparse.Namespace, tokenizer: Tokenizer) -> None:
    _write(showing.show(options, tokenizer, _text(options), _load))


def _encode(options: argparse.Namespace, tokenizer: Tokenizer) -> None:
    encoding = tokenizer.encode(_text(options), add_special_tokens=not options.no_special_tokens)
    if options.tokens:
        shown = json.dumps(encoding.tokens, ensure_ascii=False)
        _write(re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", shown) + "\n")
    else:
        print(" ".join(map(str, encoding.ids)))


def _decode(options: argparse.Namespace, tokenizer: Tokenizer) -> None:
    given = " ".join(options.ids)
    if not options.ids:
        with _opened("-", raw=False) as file:
            given = file.read()
    words = re.findall(r"[^\s,\[\]]+", given)
    if wrong := [word for word in words if not re.fullmatch("-?[0-9]{1,20}", word)]:
        raise ValueError(f"{wrong[0]!r:.60} is not an id")
    text = tokenizer.decode(map(int, words), not options.keep_special_tokens)
    # Only a terminal gets a line end, so that a pipe gets exactly the text.
    _write(_printable(text) + "\n" if sys.stdout.isatty() else text)


def _count(options: argparse.Namespace, tokenizer: Tokenizer) -> None:
    from tqdm import tqdm

    def blocks(file: IO[str]) -> Iterator[str]:
        while block := file.read(_BLOCK_CHARACTERS):
            yield block
            progress.update(len(block.encode()))

    sizes = [0 if name == "-" else Path(name).stat().st_size for name in options.files]
    total, known_size = 0, sum(sizes) if all(sizes) else None
    with tqdm(total=known_size, unit="B", unit_scale=True, leave=False, disable=None) as progress:
        for name in options.files:
            with _opened(name, options.raw) as file:
                count = count_tokens(tokenizer.state.current(), blocks(file))
            total += count.tokens
            progress.clear()
            _write(f"{count.tokens}\n" if name == "-" else f"{count.tokens} {_printable(name)}\n")
            if count.forced_cuts:
                cause = "this tokenizer gives it no safe place to cut"
                _say(
                    f"warning: {name} was cut {count.forced_cuts} times, each of which can "
                    f"change the count by a few tokens: {cause}"
                )
    if len(options.files) > 1:
        _write(f"{total} total\n")


def _convert(options: argparse.Namespace, tokenizer: Tokenizer) -> None:
    wanted = options.to or _FORMAT_OF_SUFFIX.get(Path(options.output).suffix.lower())
    if wanted is None:
        raise ValueError(f"the ending of {options.output} names no format, so it needs --to")
    savers = {"compiled": tokenizer.save_compiled, "llama2c": tokenizer.save_llama2c}
    savers.get(wanted, tokenizer.save)(options.output)
    if wanted == "compiled" and tokenizer.state.current().needs_python:
        _say("warning: its pattern needs backtracking, so the C library cannot open this file")


def _printable(text: str) -> str:
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()


def _say(message: str) -> None:
    print(_printable(message), file=sys.stderr)
