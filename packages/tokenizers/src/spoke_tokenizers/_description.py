"""A tokenizer as plain data, whichever format it was read from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ._added_token import AddedToken


@dataclass(frozen=True)
class Description:
    """Tokens are spelled in the byte alphabet, and merges are in the order of their ranks."""

    vocab: Mapping[str, int]
    merges: Sequence[Sequence[str]]
    split: int
    add_prefix_space: bool
    added_tokens: Mapping[int, AddedToken]
