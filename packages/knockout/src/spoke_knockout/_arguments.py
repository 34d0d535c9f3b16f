"""The command's arguments."""

import argparse
import typing
from collections.abc import Sequence

from ._entry import Boundaries
from ._fit import Settings
from ._lexicon import FORMATS

_Parser = argparse.ArgumentParser


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """argparse leaves over the files that follow an option, unless it parses them intermixed."""
    main = parser()
    options, left_over = main.parse_known_args(arguments)
    if left_over and arguments[0] == options.command:
        command: _Parser = options.parser
        return command.parse_intermixed_args(arguments[1:])
    return main.parse_args(arguments)


def parser() -> _Parser:
    main = _Parser(
        "spoke-knockout",
        description="Make a BPE tokenizer split words where their morphemes meet.",
        epilog='The method is that of Bauwens and Delobelle, "BPE-knockout", NAACL 2024.',
        allow_abbrev=False,
    )
    commands = main.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary, define in (
        ("count", "count words, or merge and filter counts", _count),
        ("fit", "knock out the merges that close morpheme boundaries", _fit),
        ("score", "compare the splits of tokenizers with a lexicon", _score),
        ("explain", "show the merges applied to a word, and the blame on each", _explain),
        ("export", "write a pairs-only tokenizer.json, which `tokenizers` loads", _export),
    ):
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(command=name, parser=command)
        define(command)
    return main


def _count(command: _Parser) -> None:
    add = command.add_argument
    add("texts", metavar="TEXT", nargs="*", help="a UTF-8 file, or a folder of .txt files")
    add("--merge", metavar="COUNTS", nargs="+", action="extend", default=[], help="add these files")
    add("--min-count", metavar="N", type=int, default=1, help="drop rarer words")
    add("--top", metavar="N", type=int, help="keep only the most frequent words")
    add("--out", metavar="FILE", required=True)


def _fit(command: _Parser) -> None:
    add, usual = command.add_argument, Settings()
    _tokenizer_and_lexicon(command)
    _boundaries(command)
    _holdout(command, "learn without this share of the words, and score on it")
    add("--out", metavar="OUT.json", required=True)
    add("--anneal", action="store_true", help="add merges that mend false splits")
    add("--reify", action="store_true", help="turn tuple merges back into pairs")
    add("--rounds", metavar="N", type=int, default=usual.rounds, help="default: %(default)s")
    add(
        "--threshold",
        metavar="RATIO",
        type=float,
        default=usual.threshold,
        help="the blame at which a merge goes; default: %(default)s",
    )
    add("--spare-long", metavar="N", type=int, help="keep merges whose parts are all this long")
    add(
        "--anneal-min-count",
        metavar="N",
        type=int,
        default=usual.anneal_min_count,
        help="the false splits that a new merge must mend; default: %(default)s",
    )


def _score(command: _Parser) -> None:
    _tokenizer_and_lexicon(command)
    command.add_argument("others", metavar="AFTER", nargs="*", help="tokenizers to compare it with")
    _boundaries(command)
    _holdout(command, "score only on the words that `fit` held out")
    command.add_argument(
        "--concatenating", action="store_true", help="only ASCII words that their morphemes spell"
    )


def _explain(command: _Parser) -> None:
    _tokenizer_and_lexicon(command)
    command.add_argument("word", metavar="WORD")
    _boundaries(command)


def _export(command: _Parser) -> None:
    _tokenizer_and_lexicon(command)
    command.add_argument("--out", metavar="OUT.json", required=True)


def _tokenizer_and_lexicon(command: _Parser) -> None:
    add = command.add_argument
    add("tokenizer", metavar="TOKENIZER", help="a tokenizer.json, its folder, or a compiled file")
    add("--lexicon", metavar="FILE", required=True, help="words and their morphemes")
    add("--lexicon-format", choices=FORMATS, type=str.lower, help="default: by its content")
    add("--counts", metavar="FILE", help="weigh each word by its count; default: once each")


def _boundaries(command: _Parser) -> None:
    command.add_argument(
        "--boundaries",
        choices=typing.get_args(Boundaries),
        default="morphemes",
        help="`words` takes only those inside compounds; default: %(default)s",
    )


def _holdout(command: _Parser, meaning: str) -> None:
    command.add_argument("--holdout", metavar="SHARE", type=float, default=0.0, help=meaning)
    command.add_argument("--seed", type=int, default=0, help="of the holdout; default: 0")
