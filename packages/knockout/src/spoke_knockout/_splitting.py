"""Encodes words as they stand in running text, and places the gaps between tokens in them."""

import copy
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spoke_tokenizers import Tokenizer, models

from ._entry import is_inner_gap


class Split(NamedTuple):
    """`gaps[i]` follows `tokens[i]`. It is a boundary's index, or None if not between letters."""

    tokens: list[str]
    gaps: list[int | None]
    # Which piece of the pre-tokenizer each token is in. No merge joins two pieces.
    pieces: list[int | None]


def model_of(tokenizer: Tokenizer) -> models.Model:
    """That of `tokenizers` or of `transformers` is an easy mistake, as is a path."""
    if not isinstance(tokenizer, Tokenizer):
        kind = f"{type(tokenizer).__module__}.{type(tokenizer).__name__}"
        raise TypeError(f"the tokenizer must be a spoke_tokenizers.Tokenizer, not {kind}")
    return tokenizer.model


def split_words(tokenizer: Tokenizer, words: Iterable[str]) -> Iterator[Split]:
    tokenizer, lead = _bare(tokenizer), None
    for word in words:
        if lead is None:
            lead = _lead(tokenizer, word)
        encoding = tokenizer.encode(lead + word)
        gaps: list[int | None] = []
        for (_, end), (start, _) in itertools.pairwise(encoding.offsets):
            # Tokens that share a letter's bytes overlap.
            is_between = start >= end and is_inner_gap(word, start - len(lead))
            gaps.append(start - len(lead) if is_between else None)
        yield Split(encoding.tokens, gaps, encoding.word_ids)


def _bare(tokenizer: Tokenizer) -> Tokenizer:
    """Return one that adds, trims, cuts and draws nothing."""
    model = model_of(tokenizer)
    if isinstance(model, models.BPE) and model.dropout:
        model = copy.deepcopy(model)
        model.dropout = None
    bare = Tokenizer(model)
    bare.normalizer, bare.pre_tokenizer = tokenizer.normalizer, tokenizer.pre_tokenizer
    return bare


def _lead(tokenizer: Tokenizer, word: str) -> str:
    """A space, unless the tokenizer marks the start of a text as a word's start by itself."""
    once, twice = ("".join(tokenizer.encode(text).tokens) for text in (word, f"{word} {word}"))
    return "" if once and twice == once * 2 else " "
