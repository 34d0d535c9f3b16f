"""The tokenizer that users hold."""

import operator
import os
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Self, SupportsIndex

from . import _tokenizer_json
from ._added_token import AddedToken
from ._description import Description
from ._encoding import Encoding
from ._errors import TokenizerFileError
from ._vocabulary import Vocabulary

_FILE_NAME = "tokenizer.json"

# Only writers take it. A fork waits for it, or the child could inherit it held.
_ADDING = threading.Lock()
if sys.platform != "win32":
    os.register_at_fork(
        before=_ADDING.acquire, after_in_parent=_ADDING.release, after_in_child=_ADDING.release
    )


class Tokenizer:
    """Byte-level BPE. Make one with `from_pretrained`, `from_file` or `from_str`.

    Any number of threads may share a tokenizer, and it keeps working after a fork.
    """

    def __init__(self, description: Description) -> None:
        model = Vocabulary.of_model(description)
        self._vocabulary, _ = model.with_tokens(description.added_tokens.values())
        for stated, token in description.added_tokens.items():
            actual = self._vocabulary.token_to_id(token.content)
            if actual != stated:
                raise TokenizerFileError(
                    f"the added token {token.content!r} has the id {stated}, "
                    f"but the vocabulary and the added tokens before it give it {actual}"
                )

    @classmethod
    def from_str(cls, json: str) -> Self:
        """Load the contents of a tokenizer.json."""
        if not isinstance(json, str):
            raise TypeError(f"json must be a str, not {type(json).__name__}")
        return cls._load(json, "<string>")

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        """Load a tokenizer.json."""
        return cls._load(Path(path).read_bytes(), os.fspath(path))

    @classmethod
    def from_pretrained(
        cls, identifier: str | os.PathLike[str], revision: str = "main", token: str | None = None
    ) -> Self:
        """Load the tokenizer.json of a local folder, or else of a model on the Hugging Face Hub."""
        if not isinstance(identifier, str) or Path(identifier).is_dir():
            return cls.from_file(Path(identifier, _FILE_NAME))
        # It takes far longer to import than this whole package.
        from huggingface_hub import hf_hub_download

        return cls.from_file(
            hf_hub_download(identifier, _FILE_NAME, revision=revision, token=token)
        )

    @classmethod
    def _load(cls, document: str | bytes, source: str) -> Self:
        try:
            return cls(_tokenizer_json.read(document))
        except TokenizerFileError as error:
            raise type(error)(f"{source}: {error}") from None
        except ValueError as error:
            raise TokenizerFileError(f"{source}: {error}") from error

    def encode(self, sequence: str, *, add_special_tokens: bool = True) -> Encoding:
        """Encode one text.

        No supported post-processor adds tokens, so `add_special_tokens` changes nothing.
        """
        vocabulary = self._vocabulary
        return Encoding(vocabulary.native.encode(sequence), sequence, vocabulary)

    def encode_batch(
        self, input: Iterable[str], *, add_special_tokens: bool = True
    ) -> list[Encoding]:
        """Encode many texts, on the CPUs that this process may use."""
        vocabulary = self._vocabulary
        texts = _as_batch(input)
        ids, starts = vocabulary.native.encode_batch(texts, _usable_cpus())
        return [
            Encoding(ids[starts[index] : starts[index + 1]], text, vocabulary)
            for index, text in enumerate(texts)
        ]

    def encode_ids(
        self, texts: Iterable[str], threads: int | None = None
    ) -> tuple[memoryview, memoryview]:
        """Encode many texts into flat `(ids, starts)`, of uint32 and int64, adding no tokens.

        Text `i` is `ids[starts[i]:starts[i + 1]]`. `threads` is an upper limit, by default the
        number of CPUs that this process may use.
        """
        limit = _usable_cpus() if threads is None else operator.index(threads)
        if limit < 1:
            raise ValueError(f"threads must be at least 1, not {limit}")
        return self._vocabulary.native.encode_batch(_as_batch(texts), min(limit, sys.maxsize))

    def decode(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = True) -> str:
        """Decode ids. Bytes that are not UTF-8 become U+FFFD; an unknown id is a ValueError."""
        return self._vocabulary.native.decode(ids, bool(skip_special_tokens))

    def decode_batch(
        self, sequences: Iterable[Iterable[SupportsIndex]], skip_special_tokens: bool = True
    ) -> list[str]:
        return [self.decode(ids, skip_special_tokens) for ids in sequences]

    def token_to_id(self, token: str) -> int | None:
        return self._vocabulary.token_to_id(token)

    def id_to_token(self, id: SupportsIndex) -> str | None:
        return self._vocabulary.id_to_token(operator.index(id))

    def get_vocab(self, with_added_tokens: bool = True) -> dict[str, int]:
        vocabulary = self._vocabulary
        added = vocabulary.added_ids if with_added_tokens else {}
        return {**vocabulary.model_ids, **added}

    def get_vocab_size(self, with_added_tokens: bool = True) -> int:
        vocabulary = self._vocabulary
        added = vocabulary.added_ids if with_added_tokens else {}
        return len(vocabulary.model_ids) + sum(token not in vocabulary.model_ids for token in added)

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        return dict(sorted(self._vocabulary.added_tokens.items()))

    def add_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        """Add tokens, and return how many were new or had new flags."""
        added = _as_added_tokens(tokens)
        with _ADDING:
            self._vocabulary, changes = self._vocabulary.with_tokens(added)
        return changes

    def add_special_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        """Like `add_tokens`, for tokens that `decode` can skip."""
        return self.add_tokens([token._as_special() for token in _as_added_tokens(tokens)])

    def reset_cache(self) -> None:
        """Forget the words of earlier calls: the next runs as on a newly loaded tokenizer."""
        self._vocabulary.native.reset_cache()


def _as_batch(texts: Iterable[str]) -> tuple[str, ...]:
    if isinstance(texts, str):
        raise TypeError("a batch is a list of texts, not one str")
    return tuple(texts)


def _as_added_tokens(tokens: Iterable[str | AddedToken]) -> list[AddedToken]:
    if isinstance(tokens, str):
        raise TypeError("tokens must be a list, not one str")
    return [token if isinstance(token, AddedToken) else AddedToken(token) for token in tokens]


def _usable_cpus() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
