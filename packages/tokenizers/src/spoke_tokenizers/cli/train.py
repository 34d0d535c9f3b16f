"""The `train` command: from files or folders of text to a tokenizer.json."""

import argparse
import errno
import itertools
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .._errors import naming
from .._threads import thread_limit
from .._tokenizer import Tokenizer
from ..components import decoders, normalizers, pre_tokenizers, trainers
from ..components.models import BPE, Unigram, WordLevel, WordPiece
from ..training import corpus, learning

_UNKNOWN = {"bpe": None, "wordpiece": "[UNK]", "unigram": "<unk>", "wordlevel": "[UNK]"}
_TEXT_FILES = "*.txt"
# Its last word would pass for a count.
_COUNTS_HEADER = "# spoke-knockout word counts, version 1"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a UTF-8 file, or a folder of them")
    add("--out", type=Path, required=True, metavar="FILE", help="the tokenizer.json to write")
    add("--model", choices=_UNKNOWN, default="bpe", help="default: bpe, which is byte-level")
    add("--vocab-size", type=_positive, default=32000, metavar="N", help="default: 32000")
    add("--min-frequency", type=_positive, metavar="N", help="of a pair or a word; not for unigram")
    add("--special", action="append", default=[], metavar="TOKEN", help="a special token")
    add("--lowercase", action="store_true", help="turn all text into lower case")
    add(
        "--glob", default=_TEXT_FILES, help="the files to take from below a folder (default: *.txt)"
    )
    add("--counts", action="store_true", help="each line is a word, a tab and its count")
    add("--threads", type=_positive, metavar="N", help="default: the CPUs that it may use")
    add("--quiet", action="store_true", help="show no progress and no summary")


def run(options: argparse.Namespace) -> None:
    tokenizer, trainer = _untrained(options)
    files = [file for path in options.paths for file in _files_at(path, options.glob)]
    _check_output(options.out, files)
    if options.counts:
        feed = corpus.from_counts(itertools.chain.from_iterable(map(_read_counts, files)))
    else:
        feed = corpus.from_files(files, options.raw)
    words = learning.train(tokenizer.state, feed, trainer, thread_limit(options.threads))
    if not words:
        raise ValueError(f"there are no words in {', '.join(map(str, options.paths))}")
    tokenizer.save(options.out)
    size = tokenizer.get_vocab_size()
    if size > options.vocab_size:
        cause = "the characters and the special tokens alone are more than --vocab-size"
        print(f"warning: it has {size} tokens: {cause}", file=sys.stderr)
    if not options.quiet:
        source = f"{words} distinct words in {len(files)} file{'s' * (len(files) > 1)}"
        print(f"{options.out}: {size} tokens, from {source}", file=sys.stderr)


def _positive(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,17}", text):
        raise argparse.ArgumentTypeError(f"must be a number from 1 up, not {text!r}")
    return int(text)


def _untrained(options: argparse.Namespace) -> tuple[Tokenizer, trainers.Trainer]:
    unknown = _UNKNOWN[options.model]
    settings: dict[str, Any] = {
        "vocab_size": options.vocab_size,
        "show_progress": not options.quiet,
    }
    is_missing = unknown is not None and unknown not in options.special
    settings["special_tokens"] = [unknown] * is_missing + options.special
    if options.min_frequency is not None:
        if options.model == "unigram":
            raise ValueError("--min-frequency is not for --model unigram")
        settings["min_frequency"] = options.min_frequency
    lowercase = [normalizers.Lowercase()] * options.lowercase
    if options.model == "wordpiece":
        tokenizer = Tokenizer(WordPiece())
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=options.lowercase)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.decoder = decoders.WordPiece()
        return tokenizer, trainers.WordPieceTrainer(**settings)
    if options.model == "unigram":
        tokenizer = Tokenizer(Unigram())
        steps = [normalizers.Nmt(), normalizers.NFKC(), *lowercase]
        tokenizer.normalizer = normalizers.Sequence(steps)
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        tokenizer.decoder = decoders.Metaspace()
        return tokenizer, trainers.UnigramTrainer(unk_token=unknown, **settings)
    tokenizer = Tokenizer(BPE() if options.model == "bpe" else WordLevel(unk_token=unknown))
    tokenizer.normalizer = next(iter(lowercase), None)
    if options.model == "wordlevel":
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        return tokenizer, trainers.WordLevelTrainer(**settings)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    return tokenizer, trainers.BpeTrainer(initial_alphabet=alphabet, **settings)


def _files_at(path: Path, pattern: str) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not pattern or Path(pattern).anchor:
        raise ValueError(f"--glob takes a relative pattern, such as *.txt, not {pattern!r}")
    files = [
        file
        for file in sorted(path.rglob("*.[tT][xX][tT]" if pattern == _TEXT_FILES else pattern))
        if file.is_file() and not any(part[0] == "." for part in file.relative_to(path).parts)
    ]
    if not files:
        raise ValueError(f"{path} has no file that matches {pattern}; --glob chooses others")
    return files


def _check_output(output: Path, files: Sequence[Path]) -> None:
    """Training can take long, so this is not left to the end."""
    if output.is_dir() or not output.parent.is_dir():
        code = errno.EISDIR if output.is_dir() else errno.ENOENT
        raise OSError(code, os.strerror(code), os.fspath(output))
    if output.exists() and any(map(output.samefile, files)):
        raise ValueError(f"{output} is one of the files to train on")


def _read_counts(path: Path) -> Iterator[tuple[str, int]]:
    """Each word gets the space that it would have before it in a text."""
    with naming(path), path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            row = line.strip()
            if not row or row.lower() == _COUNTS_HEADER:
                continue
            if not (found := re.fullmatch(r"([^\t]*[^\t ])[\t ]+([0-9]{1,19})", row)):
                raise ValueError(f"line {number} must be a word, a tab and its count")
            yield f" {found[1]}", int(found[2])
