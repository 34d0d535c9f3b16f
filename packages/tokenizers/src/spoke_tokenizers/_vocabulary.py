"""The model's tokens and the added ones, with the native tokenizer that has just those."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from . import _core
from ._added_token import AddedToken
from ._description import Description
from ._lowering import lower_added_token, lower_model, tokens_by_id


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """It never changes, so a call that has begun is not disturbed by `add_tokens`."""

    model_ids: Mapping[str, int]
    model_tokens: Sequence[str]
    native: _core.Tokenizer
    added_ids: Mapping[str, int] = field(default_factory=dict)
    added_tokens: Mapping[int, AddedToken] = field(default_factory=dict)
    # In tokenizers, a token that was once special is skipped even after it is added as plain.
    skipped_ids: frozenset[int] = frozenset()

    @classmethod
    def of_model(cls, description: Description) -> Self:
        tokens = tokens_by_id(description.vocab)
        return cls(description.vocab, tokens, lower_model(description, tokens))

    def token_to_id(self, token: str) -> int | None:
        return self.added_ids.get(token, self.model_ids.get(token))

    def id_to_token(self, token_id: int) -> str | None:
        if token_id in self.added_tokens:
            return self.added_tokens[token_id].content
        if 0 <= token_id < len(self.model_tokens):
            return self.model_tokens[token_id] or None
        return None

    def with_tokens(self, tokens: Iterable[AddedToken]) -> tuple[Self, int]:
        """Also returns how many of the tokens were new or had new flags."""
        ids = dict(self.added_ids)
        added = dict(self.added_tokens)
        skipped = set(self.skipped_ids)
        next_id = max(len(self.model_tokens), max(added, default=-1) + 1)
        changes = 0
        for token in tokens:
            token_id = ids.get(token.content, self.model_ids.get(token.content, next_id))
            if not token.content or added.get(token_id) == token:
                continue
            ids[token.content] = token_id
            added[token_id] = token
            if token.special:
                skipped.add(token_id)
            next_id = max(next_id, token_id + 1)
            changes += 1

        rows = [lower_added_token(token, key, key in skipped) for key, token in added.items()]
        extended = replace(
            self,
            native=self.native.with_added_tokens(rows),
            added_ids=ids,
            added_tokens=added,
            skipped_ids=frozenset(skipped),
        )
        return extended, changes

    def spell(self, text: str) -> list[str]:
        """The tokens of a text. An added one includes the whitespace that it stripped."""
        model_only = self.native.with_added_tokens([])
        tokens = []
        for content, is_added in self.native.segment(text):
            if is_added:
                tokens.append(content)
            else:
                tokens += [self.model_tokens[token_id] for token_id in model_only.encode(content)]
        return tokens
