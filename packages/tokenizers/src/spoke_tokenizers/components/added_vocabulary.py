"""A tokenizer's added tokens."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .. import _core
from .._fields import NO_ID
from .added_token import AddedToken
from .normalizers import Normalizer
from .vocabulary import Vocabulary


class Matched(NamedTuple):
    """An added token as text has to spell it. Decoding can leave it out if it is `skippable`."""

    text: str
    id: int
    token: AddedToken
    skippable: bool


@dataclass(frozen=True)
class AddedVocabulary:
    """It never changes, so a call that has begun is not disturbed by `add_tokens`."""

    tokens: Mapping[int, AddedToken] = field(default_factory=dict)
    ids: Mapping[str, int] = field(default_factory=dict)
    # In tokenizers, a token that was once special stays so even after it is added as plain.
    special: frozenset[str] = frozenset()

    @classmethod
    def of(cls, tokens: Mapping[int, AddedToken]) -> "AddedVocabulary":
        if any(not 0 <= number < _core.ID_LIMIT for number in tokens):
            raise ValueError(f"the id of an added token must be from 0 to {_core.ID_LIMIT - 1}")
        ids = {token.content: number for number, token in tokens.items()}
        return cls(tokens, ids, frozenset(each.content for each in tokens.values() if each.special))

    def extended(
        self, tokens: Iterable[AddedToken], model: Vocabulary
    ) -> "tuple[AddedVocabulary, int]":
        """Also return how many of the tokens were new or had new flags."""
        added, ids, special = dict(self.tokens), dict(self.ids), set(self.special)
        next_id = max(model.id_count, max(added, default=-1) + 1)
        changes, given = 0, list(tokens)
        for token, own_id in zip(given, model.find([each.content for each in given]), strict=True):
            number = ids.get(token.content, next_id if own_id == NO_ID else own_id)
            if token.content and added.get(number) != token:
                ids[token.content], added[number] = number, copy.copy(token)
                special.update([token.content] if token.special else [])
                next_id = max(next_id, number + 1)
                changes += 1
        return AddedVocabulary(AddedVocabulary.of(added).tokens, ids, frozenset(special)), changes

    def matched(self, normalizer: Normalizer | None) -> list[Matched]:
        rows = []
        for number, token in self.tokens.items():
            text = token.content
            if token.normalized and normalizer is not None:
                text = normalizer.normalize_str(text)
            rows.append(Matched(text, number, token, text in self.special))
        return rows
