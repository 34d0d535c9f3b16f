"""What knockout does to GPT-2: its boundary F1, its cost in tokens, and its encoding speed.

Run it with a Python that has spoke-knockout and wheelbench.
"""

import argparse
import statistics
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from standings import announce
from tokenizer_scaling import seconds

from spoke_knockout import (
    Entry,
    Settings,
    disagreement,
    fit,
    hold_out,
    pairs_only,
    read_lexicon,
    score,
)
from spoke_tokenizers import Tokenizer

sys.path.append(str(Path(__file__).resolve().parents[1]))

from inputs import documents, gpt2_file

BOTH = Settings(anneal=True, reify=True)
DEFAULTS = {"knockout": Settings(), "--anneal --reify": BOTH}
CANDIDATES = {
    **DEFAULTS,
    "--rounds 1": Settings(rounds=1),
    "--anneal --reify --anneal-min-count 2": replace(BOTH, anneal_min_count=2),
    "--anneal --reify --anneal-min-count 25": replace(BOTH, anneal_min_count=25),
}
HEADINGS = ["Tokenizer", "Precision", "Recall", "F1", "Tokens a word", "Vocabulary"]


def concatenating(lexicon: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in lexicon if entry.concatenates]


def scores(tokenizer: Tokenizer, words: Sequence[Entry]) -> list[str]:
    found = score(tokenizer, words)
    percents = (f"{100 * each:.1f}" for each in (found.precision, found.recall, found.f1))
    return [*percents, f"{found.tokens_per_word:.2f}", f"{tokenizer.get_vocab_size():,}"]


def announce_holdout(gpt2: Tokenizer, dev: Sequence[Entry]) -> None:
    """These figures choose the defaults. The test words play no part."""
    learning, held = hold_out(dev, 0.2)
    held = concatenating(held)
    rows = []
    for name, settings in CANDIDATES.items():
        fitted = fit(gpt2, learning, settings).tokenizer
        rows.append([name, *scores(fitted, held)])
    method = f"Learnt on four fifths of dev; scored on the {len(held):,} concatenating others."
    announce("knockout-settings", "Knockout's settings on a holdout", method, HEADINGS, rows)


def announce_quality(tokenizers: dict[str, Tokenizer], test: Sequence[Entry], text: str) -> None:
    def tokens(tokenizer: Tokenizer) -> int:
        return len(tokenizer.encode_ids([text])[0])

    rows, original = [], tokens(tokenizers["gpt2"])
    for name, exact in tokenizers.items():
        pairs = pairs_only(exact)
        differing = disagreement(exact, pairs, (entry.word for entry in test))
        costs = (f"{tokens(each) / original - 1:+.1%}" for each in (exact, pairs))
        rows.append([name, *scores(exact, test), *costs, f"{differing:.1%}"])
    headings = [*HEADINGS, "Tokens of the text", "Pairs only: tokens"]
    headings.append("Pairs only: words that differ")
    method = f"Learnt on dev; scored on the {len(test):,} concatenating words of test."
    announce("knockout", "BPE-knockout on GPT-2", method, headings, rows)


def announce_speed(tokenizers: dict[str, Tokenizer], texts: Sequence[Path], rounds: int) -> None:
    rows = []
    for path in texts:
        batch, size = documents(path.read_bytes()), path.stat().st_size
        turns = [[seconds(each, batch, 1) for each in tokenizers.values()] for _ in range(rounds)]
        cells = []
        for index in range(len(tokenizers)):
            speed = size / statistics.median(turn[index] for turn in turns) / 1e6
            share = statistics.median(turn[0] / turn[index] for turn in turns)
            cells.append(f"{speed:.0f} ({share:.0%})")
        rows.append([path.name, *cells])
    method = f"MB/s, first pass on one thread, and the share of gpt2's; medians of {rounds} turns."
    announce("knockout-speed", "Encoding with tuple merges", method, ["Text", *tokenizers], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev", type=Path, help="the lexicon to learn from")
    parser.add_argument("test", type=Path, help="the lexicon to score on")
    parser.add_argument("texts", nargs="+", type=Path, help="UTF-8 files; the first gives the cost")
    parser.add_argument("--rounds", type=int, default=21)
    arguments = parser.parse_args()
    gpt2, dev = Tokenizer.from_file(gpt2_file()), read_lexicon(arguments.dev)
    announce_holdout(gpt2, dev)
    tokenizers = {"gpt2": gpt2}
    for name, settings in DEFAULTS.items():
        tokenizers[name] = fit(gpt2, dev, settings).tokenizer
    test = concatenating(read_lexicon(arguments.test))
    announce_quality(tokenizers, test, arguments.texts[0].read_text(encoding="utf-8"))
    announce_speed(tokenizers, arguments.texts, arguments.rounds)


if __name__ == "__main__":
    main()
