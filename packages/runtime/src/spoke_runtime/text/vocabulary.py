"""A model's ids as bytes and text, whole or as they arrive."""

import codecs
import copy
import functools
import operator
from pathlib import Path
from typing import Self, SupportsIndex

import spoke_tokenizers

from .._errors import ModelError
from .literal_text import Prompt, encode_prompt


class Vocabulary:
    """`size` is the model's. It is often padded with ids that have no token, and so no text."""

    def __init__(self, path: Path, size: int) -> None:
        if not path.is_file():
            raise ModelError(f"{path} is missing, so this model takes ids only, and no text")
        try:
            self.tokenizer = spoke_tokenizers.Tokenizer.from_file(path)
        except spoke_tokenizers.TokenizerFileError as error:
            raise ModelError(str(error)) from error
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.size = size

    @functools.cached_property
    def added_tokens(self) -> dict[int, spoke_tokenizers.AddedToken]:
        return self.tokenizer.get_added_tokens_decoder()

    @functools.cached_property
    def special_tokens(self) -> dict[int, str]:
        return {id: token.content for id, token in self.added_tokens.items() if token.special}

    def encode(self, text: str, add_special_tokens: bool = False) -> list[int]:
        if isinstance(text, Prompt):
            return encode_prompt(text, add_special_tokens, self.tokenizer, self.added_tokens)
        return self.tokenizer.encode(text, add_special_tokens=add_special_tokens).ids

    def spell(self, ids: list[int], skip_special_tokens: bool = True) -> bytes:
        try:
            return self.tokenizer.decode_bytes(ids, skip_special_tokens)
        except ValueError:
            known = [id for id in ids if self._has_token(id)]
            return self.tokenizer.decode_bytes(known, skip_special_tokens)

    def spell_after(self, before: list[int], id: int, skip_special_tokens: bool = True) -> bytes:
        """Some tokenizers drop the space that starts a text, so a token alone would lose it."""
        known = len(self.spell(before, skip_special_tokens))
        return self.spell([*before, id], skip_special_tokens)[known:]

    def _has_token(self, id: int) -> bool:
        try:
            self.tokenizer.decode_bytes([id])
        except ValueError:
            if not 0 <= id < self.size:
                message = f"the id {id} is out of range: the model has {self.size} tokens"
                raise ValueError(message) from None
            return False
        return True


class TokenizerStream:
    """Gives the text that each token adds. `Tokenizer.create_stream` makes one."""

    def __init__(self, vocabulary: Vocabulary, skip_special_tokens: bool = True) -> None:
        self._vocabulary, self._skips = vocabulary, skip_special_tokens
        self._before: list[int] = []
        self._unfinished = b""

    def decode(self, token: SupportsIndex) -> str:
        """Return "" until the token that completes a character."""
        id = operator.index(token)
        added = self._vocabulary.spell_after(self._before, id, self._skips)
        # A space that was dropped shows when it is doubled, and a token with no text does not.
        if added or self._vocabulary.spell([id, id], self._skips):
            self._before = [id]
        waiting = self._unfinished + added
        text, used = codecs.utf_8_decode(waiting, "replace", False)
        self._unfinished = waiting[used:]
        return text

    def _rest(self) -> str:
        return self._unfinished.decode(errors="replace")

    def _copy(self) -> Self:
        return copy.copy(self)
