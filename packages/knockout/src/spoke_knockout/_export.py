"""The nearest tokenizer that `tokenizers` can load, and how far it is from the exact one."""

from collections import Counter
from collections.abc import Iterable

from spoke_tokenizers import Tokenizer

from ._merges import MergeList
from ._splitting import split_words


def pairs_only(tokenizer: Tokenizer) -> Tokenizer:
    """Drop the merges of more than two parts, and give each unused id a placeholder.

    The tokens of those merges stay, so every id still decodes.
    """
    model = MergeList(tokenizer)
    model.replace(merge for merge in model.merges if len(merge) == 2)
    model.fill_unused_ids()
    return model.tokenizer()


def disagreement(first: Tokenizer, second: Tokenizer, words: Iterable[str]) -> float:
    """Return the share of words that they split differently. A mapping gives each its count."""
    counts = Counter(words)
    if counts.total() < 1:
        raise ValueError("there are no words to compare the tokenizers on")
    splits = zip(
        counts.values(), split_words(first, counts), split_words(second, counts), strict=True
    )
    return sum(count for count, one, other in splits if one.tokens != other.tokens) / counts.total()
