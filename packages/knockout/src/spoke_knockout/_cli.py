"""The spoke-knockout command."""

import dataclasses
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from tqdm import tqdm

from spoke_tokenizers import Tokenizer

from ._arguments import parse
from ._blame import explain
from ._counts import count_files, filter_counts, read_counts, text_files, write_counts
from ._entry import Entry
from ._export import disagreement, pairs_only
from ._files import PathLike
from ._fit import Settings, fit
from ._lexicon import hold_out, read_lexicon
from ._score import score
from ._splitting import split_words
from ._terminal import say, say_table
from ._tracing import weight_of

_Counts = Mapping[str, int] | None


def main(arguments: Sequence[str] | None = None) -> int:
    # A stream that the caller has closed is None.
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    options = parse(sys.argv[1:] if arguments is None else arguments)
    run = {"count": _count, "fit": _fit, "score": _score, "explain": _explain, "export": _export}
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = lambda text, *_, **__: say(f"warning: {text}", error=True)
            if "out" in options:
                _check_destination(options)
            run[options.command](options)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes the stream once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (OSError, ValueError, MemoryError) as error:
        say(f"error: {_cause(error)}", error=True)
        return 2
    return 0


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return "there is too little memory" if isinstance(error, MemoryError) else str(error)


def _count(options: Namespace) -> None:
    if not (options.texts or options.merge):
        raise ValueError("name a text to count, or counts to --merge")
    counts = read_counts(*options.merge)
    counts.update(count_files(*options.texts))
    counts = filter_counts(counts, min_count=options.min_count, top=options.top)
    write_counts(counts, options.out)
    say(f"Wrote {options.out}: {counts.total():,} words, {len(counts):,} of them distinct.")


def _fit(options: Namespace) -> None:
    names = (field.name for field in dataclasses.fields(Settings))
    settings = Settings(**{name: getattr(options, name) for name in names})
    before, lexicon, counts = _inputs(options)
    learning, held = hold_out(lexicon, options.holdout, options.seed)
    with tqdm(total=settings.rounds, unit="round", leave=False, disable=None) as progress:
        result = fit(
            before, learning, settings, counts=counts, on_round=lambda _: progress.update()
        )
    result.tokenizer.save(options.out)
    for number, done in enumerate(result.rounds, 1):
        say(
            f"Round {number}: {done.knocked_out:,} knocked out, {done.reified:,} reified, "
            f"{done.annealed:,} annealed."
        )
    say(f"On {len(held):,} held-out words:" if held else f"On the {len(learning):,} words learnt:")
    _say_scores(
        [("before", before), ("after", result.tokenizer)], held or learning, counts, options
    )
    say(f"Wrote {options.out}. Its ids end at {max(result.tokenizer.get_vocab().values()):,}.")


def _score(options: Namespace) -> None:
    first, lexicon, counts = _inputs(options)
    others = [(name, _load(name)) for name in options.others]
    if options.holdout:
        _, lexicon = hold_out(lexicon, options.holdout, options.seed)
    if options.concatenating:
        lexicon = [entry for entry in lexicon if entry.concatenates]
    if not lexicon:
        raise ValueError(f"{options.lexicon}: no word is left to score on")
    say(f"On {len(lexicon):,} words:")
    _say_scores([(options.tokenizer, first), *others], lexicon, counts, options)


def _explain(options: Namespace) -> None:
    tokenizer, lexicon, counts = _inputs(options)
    word = options.word
    rows = []
    for step in explain(tokenizer, word, lexicon, boundaries=options.boundaries, counts=counts):
        blame = step.blame
        merge = " + ".join(step.parts) + ("  (closes a boundary)" if step.closes_boundary else "")
        ratio = f"{blame.ratio:.0%}" if blame.closed else "-"
        rows.append([str(step.rank), str(blame.closed), str(blame.boundaries), ratio, merge])
    say_table(["rank", "closed", "boundaries", "blame", "merge"], rows)
    [split] = split_words(tokenizer, [word])
    say(f"Tokens:  {' '.join(split.tokens)}")
    shown = "it does not have this word"
    for entry in lexicon:
        if entry.word == word:
            reference = entry.reference(options.boundaries)
            shown = "".join(" " * (at in reference) + letter for at, letter in enumerate(word))
    say(f"Lexicon: {shown}")


def _export(options: Namespace) -> None:
    exact, lexicon, counts = _inputs(options)
    pairs = pairs_only(exact)
    share = disagreement(exact, pairs, {entry.word: weight_of(entry, counts) for entry in lexicon})
    pairs.save(options.out)
    say(f"Wrote {options.out}. It splits {share:.1%} of the lexicon's words differently.")


def _say_scores(
    named: Sequence[tuple[str, Tokenizer]],
    lexicon: Sequence[Entry],
    counts: _Counts,
    options: Namespace,
) -> None:
    rows = []
    for name, tokenizer in named:
        found = score(tokenizer, lexicon, boundaries=options.boundaries, counts=counts)
        percents = (f"{100 * each:.1f}" for each in (found.precision, found.recall, found.f1))
        rows.append([*percents, f"{found.tokens_per_word:.2f}", name])
    say_table(["precision", "recall", "F1", "tokens/word", "tokenizer"], rows)


def _inputs(options: Namespace) -> tuple[Tokenizer, list[Entry], _Counts]:
    tokenizer = _load(options.tokenizer)
    counts = None if options.counts is None else read_counts(options.counts)
    return tokenizer, read_lexicon(options.lexicon, options.lexicon_format), counts


def _load(name: str) -> Tokenizer:
    return Tokenizer.from_pretrained(name) if Path(name).is_dir() else Tokenizer.from_file(name)


def _check_destination(options: Namespace) -> None:
    """Before the work, which can take minutes."""
    out = Path(options.out)
    if out.is_dir() or not out.parent.is_dir():
        raise ValueError(f"--out must be a file in a folder that exists, and {options.out} is not")
    if out.exists() and any(map(out.samefile, _files_to_keep(options))):
        raise ValueError(f"--out would replace {options.out}, which is an input")


def _files_to_keep(options: Namespace) -> list[PathLike]:
    """Counts to --merge are not among them: the result holds them, so it may take their place."""
    if options.command == "count":
        return list(text_files(options.texts))
    tokenizer = Path(options.tokenizer)
    if tokenizer.is_dir():
        tokenizer /= "tokenizer.json"
    return [name for name in (tokenizer, options.lexicon, options.counts) if name is not None]
