"""A BPE model's vocabulary and merges, and the edits that can be made to them."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from spoke_tokenizers import Tokenizer, models

from ._splitting import model_of

Merge = tuple[str, ...]


class MergeList:
    """The merges are in order of rank. No edit gives one token's id to another."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        if not isinstance(model_of(tokenizer), models.BPE):
            kind = type(tokenizer.model).__name__
            raise ValueError(f"knockout needs a BPE tokenizer, and this one is {kind}")
        self._document: dict[str, Any] = json.loads(tokenizer.to_str())
        self._encodes_special_tokens = tokenizer.encode_special_tokens
        model = self._document["model"]
        self._prefix: str = model["continuing_subword_prefix"] or ""
        # Loaders number an added token from the vocabulary's size, unless it is in the vocabulary.
        added = {each["content"]: each["id"] for each in self._document["added_tokens"]}
        self.vocabulary: dict[str, int] = {**model["vocab"], **added}
        self.fixed_tokens = {*added, model["unk_token"]}
        if model["byte_fallback"]:
            self.fixed_tokens.update(f"<0x{byte:02X}>" for byte in range(256))
        # A merge that is listed twice has the later rank.
        self.merges: list[Merge] = list(dict.fromkeys(map(tuple, model["merges"][::-1])))[::-1]
        self.knocked_out: set[str] = set()
        self._ids_ever = dict(self.vocabulary)
        self._next_id = max(self.vocabulary.values(), default=-1) + 1

    def result(self, merge: Sequence[str]) -> str:
        if not self._prefix:
            return "".join(merge)
        return merge[0] + "".join(part[len(self._prefix) :] for part in merge[1:])

    def may_join(self, pair: Merge) -> bool:
        """Added, unknown and fallback tokens do not stand for their own spelling."""
        tokens = (*pair, self.result(pair))
        return self.fixed_tokens.isdisjoint(tokens)

    def knock_out(self, merges: Collection[Merge]) -> None:
        """Remove their tokens. A merge that used one takes its parts, and keeps its rank."""
        parts = {self.result(merge): merge for merge in merges}

        def expanded(tokens: Iterable[str]) -> Iterator[str]:
            waiting = list(tokens)[::-1]
            while waiting:
                token = waiting.pop()
                if token in parts:
                    waiting += reversed(parts[token])
                else:
                    yield token

        kept = (merge for merge in self.merges if self.result(merge) not in parts)
        self.replace(
            merge if parts.keys().isdisjoint(merge) else tuple(expanded(merge)) for merge in kept
        )
        for token in parts:
            del self.vocabulary[token]
        self.knocked_out.update(parts)

    def replace(self, merges: Iterable[Merge]) -> None:
        """Take these merges, and add their tokens. A repeated one keeps its first rank."""
        self.merges = list(dict.fromkeys(merges))
        for token in map(self.result, self.merges):
            if token not in self._ids_ever:
                self._ids_ever[token] = self._next_id
                self._next_id += 1
            self.vocabulary[token] = self._ids_ever[token]

    def fill_unused_ids(self) -> None:
        """`tokenizers` numbers a new token from the vocabulary's size, so a gap costs a live id."""
        used = set(self.vocabulary.values())
        for number in sorted(set(range(max(used, default=0))) - used):
            # A model with `ignore_merges` looks up whole words, and no word has inner spaces.
            placeholder = f"<|knocked out {number}|>"
            while placeholder in self.vocabulary:
                placeholder += ">"
            self.vocabulary[placeholder] = number

    def tokenizer(self) -> Tokenizer:
        """Return the original tokenizer with this vocabulary and these merges."""
        return self._loaded(merges=self.merges)

    def unmerged(self) -> Tokenizer:
        """Return a tokenizer that gives the symbols from which merging starts."""
        return self._loaded(merges=[], ignore_merges=False)

    def _loaded(self, **changes: object) -> Tokenizer:
        vocabulary = dict(sorted(self.vocabulary.items(), key=lambda item: item[1]))
        changes.update(vocab=vocabulary, tuple_merges_version=1)
        document = {**self._document, "model": {**self._document["model"], **changes}}
        tokenizer = Tokenizer.from_str(json.dumps(document))
        tokenizer.encode_special_tokens = self._encodes_special_tokens
        return tokenizer
