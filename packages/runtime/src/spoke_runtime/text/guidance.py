"""Keeps an answer within a grammar, through llguidance."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._errors import needing_extra
from .vocabulary import Vocabulary

with needing_extra("guidance", "guidance"):
    import llguidance

_FORMATS: dict[str, Literal["json_schema", "regex", "lark"]] = {
    "json_schema": "json_schema",
    "regex": "regex",
    "lark_grammar": "lark",
}
# llguidance's mark for a token that is not text. No UTF-8 holds this byte.
_SPECIAL = b"\xff"


@dataclass(frozen=True)
class Guide:
    """A place in a grammar."""

    matcher: llguidance.LLMatcher
    fast_forwards: bool

    def copy(self) -> "Guide":
        return Guide(self.matcher.deep_copy(), self.fast_forwards)

    def mask(self, scores: NDArray[np.float32]) -> None:
        allowed = np.frombuffer(self.matcher.compute_logit_bias(), np.uint8, len(scores))
        self._check()
        np.putmask(scores, allowed == 0, -np.inf)

    def advance(self, token: int) -> bool:
        """Return whether nothing can follow."""
        self.matcher.consume_token(token)
        self._check()
        return self.matcher.is_stopped()

    def forced(self) -> list[int]:
        return self.matcher.compute_ff_tokens() if self.fast_forwards else []

    def _check(self) -> None:
        if self.matcher.is_error():
            raise ValueError(f"the grammar cannot be followed: {self.matcher.get_error()}")


class GrammarCompiler:
    """It indexes the whole vocabulary, so a model keeps one."""

    def __init__(self, vocabulary: Vocabulary, end_ids: list[int]) -> None:
        if not end_ids:
            raise ValueError("guidance needs a token that ends a text, and this model names none")
        wrapper = llguidance.TokenizerWrapper(_Tokens(vocabulary, end_ids))
        self._tokenizer = llguidance.LLTokenizer(wrapper, eos_token=end_ids)

    def compile(self, kind: str, data: str | Mapping[str, Any], fast_forwards: bool) -> Guide:
        if kind not in _FORMATS:
            raise ValueError(f"{kind!r} is no type of guidance: there are {', '.join(_FORMATS)}")
        text = data if isinstance(data, str) else json.dumps(data)
        if kind != "regex":
            # `open` leaves a file's BOM in the text.
            text = text.removeprefix("\ufeff")
        try:
            if kind == "json_schema":
                # llguidance would give a fault's place in a document of its own making.
                json.loads(text)
            grammar = llguidance.grammar_from(_FORMATS[kind], text)
        except ValueError as error:
            raise ValueError(f"the {kind} cannot be used: {error}") from error
        matcher = llguidance.LLMatcher(self._tokenizer, grammar, log_level=0)
        if matcher.is_error():
            raise ValueError(f"the {kind} cannot be used: {matcher.get_error()}")
        return Guide(matcher, fast_forwards)


class _Tokens:
    """A vocabulary in the shape that `llguidance.TokenizerWrapper` reads."""

    def __init__(self, vocabulary: Vocabulary, end_ids: list[int]) -> None:
        self._vocabulary = vocabulary
        before = vocabulary.encode("a")
        self.tokens = [vocabulary.spell_after(before, id, False) for id in range(vocabulary.size)]
        special = {id for id in vocabulary.special_tokens if id < vocabulary.size}
        self.special_token_ids = sorted(special.union(end_ids))
        for id in self.special_token_ids:
            self.tokens[id] = _SPECIAL + self.tokens[id]
        self.eos_token_id, self.bos_token_id = end_ids[0], None
        self._ids = {token: id for id, token in enumerate(self.tokens)}

    def __call__(self, text: bytes) -> list[int]:
        """Encode text from the middle of an answer, so that the ids spell just these bytes."""
        encode = self._vocabulary.encode
        # The line end takes the space that some tokenizers put in front of a text.
        for start in "", "\n":
            ids = encode(start + text.decode(errors="replace"))[len(encode(start)) :]
            if b"".join(self.tokens[id] for id in ids if id < len(self.tokens)) == text:
                return ids
        return self._longest_matches(text)

    def _longest_matches(self, text: bytes) -> list[int]:
        """For text that the tokenizer would normalize, or would take for a special token."""
        ids = []
        while size := next((n for n in range(len(text), 0, -1) if text[:n] in self._ids), 0):
            ids.append(self._ids[text[:size]])
            text = text[size:]
        return ids
