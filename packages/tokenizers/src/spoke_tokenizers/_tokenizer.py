"""The tokenizer that users hold."""

import contextlib
import copy
import dataclasses
import itertools
import operator
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Self, SupportsIndex, TypeVar, overload

from . import _corpus
from ._added_token import AddedToken
from ._added_vocabulary import AddedVocabulary
from ._checks import Direction, checked
from ._component import LATEST_EDIT
from ._core import new_packed_ids
from ._encoding import Encoding
from ._errors import ConversionWarning, naming
from ._files import PathLike, write_file
from ._formats import compiled, llama2c, portable, ranks, sentencepiece, tokenizer_json
from ._inputs import EncodeInput, InputSequence, as_batch, as_sequence, as_sequences, usable_cpus
from ._layout import Layout
from ._lengths import Padding, Strategy, Truncation
from ._parts import Parts
from ._plan import Plan
from .decoders import Decoder
from .models import Model
from .normalizers import Normalizer
from .pre_tokenizers import PreTokenizer
from .processors import PostProcessor
from .trainers import Trainer

_Value = TypeVar("_Value")
_FILE_NAME = "tokenizer.json"
_MOST_THREADS = 4096

# Only writers take it. A fork waits for it, or the child could inherit it held.
_CHANGING = threading.RLock()
if sys.platform != "win32":
    os.register_at_fork(
        before=_CHANGING.acquire,
        after_in_parent=_CHANGING.release,
        after_in_child=_CHANGING.release,
    )


class _Part(Generic[_Value]):
    """An attribute that is kept in the tokenizer's `Parts`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, tokenizer: None, owner: type) -> Self: ...
    @overload
    def __get__(self, tokenizer: "Tokenizer", owner: type) -> _Value: ...
    def __get__(self, tokenizer: "Tokenizer | None", owner: type) -> Any:
        return self if tokenizer is None else getattr(tokenizer._parts, self._name)

    def __set__(self, tokenizer: "Tokenizer", value: _Value) -> None:
        value = checked(value, Parts.__dataclass_fields__[self._name].type, self._name)
        if value is not getattr(tokenizer._parts, self._name):
            tokenizer._change(**{self._name: value})


class Tokenizer:
    """Turns text into ids and back. Threads may share one, and it keeps working after a fork."""

    model = _Part[Model]()
    normalizer = _Part[Normalizer | None]()
    pre_tokenizer = _Part[PreTokenizer | None]()
    post_processor = _Part[PostProcessor | None]()
    decoder = _Part[Decoder | None]()
    # Whether special tokens in a text are taken as ordinary text.
    encode_special_tokens = _Part[bool]()

    def __init__(self, model: Model) -> None:
        self._set(Parts(checked(model, Model, "model")))

    @classmethod
    def from_str(cls, json: str) -> Self:
        """Load the contents of a tokenizer.json."""
        return cls._load("<string>", tokenizer_json.read, checked(json, str, "json"))

    @classmethod
    def from_buffer(cls, buffer: bytes) -> Self:
        """Load the bytes of a tokenizer.json, or of a compiled file."""
        content = bytes(memoryview(buffer))
        is_compiled = content.startswith(compiled.MAGIC)
        return cls._load("<buffer>", compiled.read if is_compiled else tokenizer_json.read, content)

    @classmethod
    def from_file(cls, path: PathLike) -> Self:
        """Load a tokenizer.json, or map a compiled file."""
        with Path(path).open("rb") as file:
            if file.peek(len(compiled.MAGIC)).startswith(compiled.MAGIC):
                return cls._load(path, compiled.read_mapped, file.fileno())
            return cls._load(path, tokenizer_json.read, file.read())

    @classmethod
    def from_pretrained(
        cls, identifier: PathLike, revision: str = "main", token: str | None = None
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
    def from_tiktoken(
        cls, path: PathLike, pattern: str, special_tokens: Mapping[str, int] | None = None
    ) -> Self:
        """Load a rank file. `pattern` is a regex, or a name such as "cl100k_base" or "llama3".

        The `special_tokens` are matched in text, until `encode_special_tokens` is set.
        """
        given = ranks.split_pattern(pattern), special_tokens or {}
        return cls._load(path, ranks.read_tiktoken, Path(path).read_bytes(), *given)

    @classmethod
    def from_tekken(cls, path: PathLike) -> Self:
        """Load Mistral's tekken.json. As there, special tokens in text are ordinary text."""
        return cls._load(path, ranks.read_tekken, Path(path).read_bytes())

    @classmethod
    def from_sentencepiece(cls, path: PathLike) -> Self:
        """Load a Unigram or BPE model. As there, control tokens in text are ordinary text."""
        return cls._load(path, sentencepiece.read, Path(path).read_bytes())

    @classmethod
    def from_llama2c(cls, path: PathLike) -> Self:
        """Load the tokenizer.bin of llama2.c."""
        return cls._load(path, llama2c.read, Path(path).read_bytes())

    def to_str(self, pretty: bool = False) -> str:
        """Return it as tokenizer.json, with a ConversionWarning if that would change ids."""
        text, changes = portable.write(self._whole(), pretty)
        _warn("tokenizer.json", changes)
        return text

    def save(self, path: PathLike, pretty: bool = True) -> None:
        write_file(path, self.to_str(pretty).encode())

    def save_compiled(self, path: PathLike) -> None:
        """Write a file that `from_file` and the C library map. It keeps every id."""
        write_file(path, compiled.write(self._whole(), self._current()))

    def save_llama2c(self, path: PathLike) -> None:
        """Write a tokenizer.bin, with a ConversionWarning if that would change ids."""
        content, changes = llama2c.write(self._current())
        _warn("llama2.c", changes)
        write_file(path, content)

    def encode(
        self,
        sequence: InputSequence,
        pair: InputSequence | None = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> Encoding:
        """Encode a text or a pair. With `is_pretokenized`, each is a list of words."""
        plan = self._plan
        if plan is None or plan.edit is not LATEST_EDIT[0] or plan.parts is not self._parts:
            plan = self._current()
        if pair is None and plan.is_plain and not (is_pretokenized or self._has_lengths):
            try:
                return plan.native.encode(sequence, add_special_tokens, Encoding, plan)
            except UnicodeEncodeError:
                if not plan.parts.replaces_surrogates:
                    raise
        given = [sequence] if pair is None else [sequence, pair]
        sequences = [as_sequence(each, is_pretokenized) for each in given]
        return self._encode_items([sequences], add_special_tokens, 1)[0]

    def encode_batch(
        self,
        input: Iterable[EncodeInput],
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> list[Encoding]:
        """Encode texts and pairs, on the CPUs that this process may use."""
        plan, special = self._current(), bool(add_special_tokens)
        items: tuple[Any, ...] = as_batch(input)
        is_plain = plan.is_plain and not (is_pretokenized or self._has_lengths)
        if not (is_plain and all(isinstance(item, str) for item in items)):
            sequences = [as_sequences(item, is_pretokenized) for item in items]
            return self._encode_items(sequences, special, usable_cpus())
        ids, starts = plan.encode_all(items, usable_cpus(), special)
        return [
            new_packed_ids(Encoding, ids[start:end], plan, text, special)
            for text, (start, end) in zip(items, itertools.pairwise(starts), strict=True)
        ]

    encode_batch_fast = encode_batch

    def encode_ids(
        self, texts: Iterable[str], threads: int | None = None
    ) -> tuple[memoryview, memoryview]:
        """Encode texts into flat `(ids, starts)`, of uint32 and int64, with nothing added or cut.

        Text `i` is `ids[starts[i]:starts[i + 1]]`. `threads` is an upper limit, by default the
        number of CPUs that this process may use.
        """
        limit = _thread_limit(threads)
        return self._current().encode_all(as_batch(texts), limit, False)

    def post_process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        """Truncate, add the special tokens, and pad."""
        layouts = [each._layout for each in (encoding, pair) if each is not None]
        return self._finish(self._current(), [layouts], add_special_tokens)[0]

    def decode(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = True) -> str:
        """Decode ids. Bytes that are not UTF-8 become U+FFFD; an unknown id is a ValueError."""
        return self._current().native.decode(ids, bool(skip_special_tokens), False)

    def decode_bytes(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = True) -> bytes:
        """Decode ids into bytes, which keep the parts of characters that `decode` replaces."""
        return self._current().native.decode(ids, bool(skip_special_tokens), True)

    def decode_batch(
        self, sequences: Iterable[Iterable[SupportsIndex]], skip_special_tokens: bool = True
    ) -> list[str]:
        return [self.decode(ids, skip_special_tokens) for ids in sequences]

    async def async_encode(
        self,
        sequence: InputSequence,
        pair: InputSequence | None = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> Encoding:
        return await _on_thread(self.encode, sequence, pair, is_pretokenized, add_special_tokens)

    async def async_encode_batch(
        self,
        input: Iterable[EncodeInput],
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> list[Encoding]:
        return await _on_thread(self.encode_batch, input, is_pretokenized, add_special_tokens)

    async_encode_batch_fast = async_encode_batch

    async def async_decode_batch(
        self, sequences: Iterable[Iterable[SupportsIndex]], skip_special_tokens: bool = True
    ) -> list[str]:
        return await _on_thread(self.decode_batch, sequences, skip_special_tokens)

    def train(
        self, files: _corpus.Files, trainer: Trainer | None = None, *, threads: int | None = None
    ) -> None:
        """Give the model new tokens, learned from the lines of UTF-8 files.

        A file loses its BOM and the CR of each CRLF. The result does not depend on `threads`, which
        is an upper limit. After an error or a Ctrl-C, the tokenizer is as it was.
        """
        self._train(_corpus.from_files(files), trainer, threads)

    def train_from_iterator(
        self,
        iterator: _corpus.Texts,
        trainer: Trainer | None = None,
        length: int | None = None,
        *,
        threads: int | None = None,
    ) -> None:
        """Train on texts, or on batches of them. Their number, `length`, is only for progress."""
        self._train(_corpus.from_texts(iterator, length), trainer, threads)

    def train_from_counts(
        self,
        counts: _corpus.WordCounts,
        trainer: Trainer | None = None,
        *,
        threads: int | None = None,
    ) -> None:
        """Train as if each word were a text of its own, as many times as its count says."""
        self._train(_corpus.from_counts(counts), trainer, threads)

    def token_to_id(self, token: str) -> int | None:
        number = self._parts.added.ids.get(token)
        return self.model.token_to_id(token) if number is None else number

    def id_to_token(self, id: SupportsIndex) -> str | None:
        added = self._current().added.get(operator.index(id))
        return self.model.id_to_token(id) if added is None else added.text

    def get_vocab(self, with_added_tokens: bool = True) -> dict[str, int]:
        return {
            **self.model._vocabulary.ids,
            **(self._parts.added.ids if with_added_tokens else {}),
        }

    def get_vocab_size(self, with_added_tokens: bool = True) -> int:
        vocabulary, added = self.model._vocabulary, self._parts.added.ids
        new = (token not in vocabulary.ids for token in added) if with_added_tokens else ()
        return vocabulary.size + sum(new)

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        tokens = self._parts.added.tokens
        return {number: copy.copy(tokens[number]) for number in sorted(tokens)}

    def add_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        """Add tokens, and return how many were new or had new flags."""
        given = _as_added_tokens(tokens)
        with _CHANGING:
            added, changes = self._parts.added.extended(given, self.model._vocabulary)
            if changes:
                self._change(added=added)
        return changes

    def add_special_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        """Like `add_tokens`, and marks each as special."""
        return self.add_tokens(_special(tokens))

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        processor = self.post_processor
        return 0 if processor is None else processor.num_special_tokens_to_add(is_pair)

    @property
    def truncation(self) -> dict[str, Any] | None:
        return dataclasses.asdict(self._truncation) if self._truncation else None

    def enable_truncation(
        self,
        max_length: int,
        stride: int = 0,
        strategy: Strategy = "longest_first",
        direction: Direction = "right",
    ) -> None:
        """Cut encodings to `max_length`. Each part of the overflow repeats `stride` tokens."""
        truncation = Truncation(max_length, stride, strategy, direction)
        if 0 <= (room := max_length - self.num_special_tokens_to_add(False)) < stride:
            raise ValueError(f"the stride, {stride}, must be less than the {room} tokens kept")
        self._set_lengths(truncation, self._padding)

    def no_truncation(self) -> None:
        self._set_lengths(None, self._padding)

    @property
    def padding(self) -> dict[str, Any] | None:
        return dataclasses.asdict(self._padding) if self._padding else None

    def enable_padding(
        self,
        direction: Direction = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
        length: int | None = None,
        pad_to_multiple_of: int | None = None,
        *,
        max_length: int | None = None,
    ) -> None:
        """Pad encodings to `length` (once `max_length`), or else to the longest of their batch."""
        length = max_length if length is None else length
        padding = Padding(length, pad_to_multiple_of, pad_id, pad_token, pad_type_id, direction)
        self._set_lengths(self._truncation, padding)

    def no_padding(self) -> None:
        self._set_lengths(self._truncation, None)

    def reset_cache(self) -> None:
        """Forget the words of earlier calls: the next runs as on a newly loaded tokenizer."""
        self.model._clear_cache()

    def __repr__(self) -> str:
        names = "normalizer", "pre_tokenizer", "model", "post_processor", "decoder"
        return f"Tokenizer({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def __getstate__(self) -> bytes:
        return tokenizer_json.write_exact(self._whole()).encode()

    def __setstate__(self, state: bytes) -> None:
        self._set(tokenizer_json.read_exact(state))

    @classmethod
    def _load(cls, source: PathLike, read: Callable[..., Parts], *arguments: object) -> Self:
        tokenizer = cls.__new__(cls)
        with naming(source):
            tokenizer._set(read(*arguments))
            tokenizer._current()
        return tokenizer

    def _set(self, parts: Parts) -> None:
        """The lengths are kept apart, since programs change them for each call."""
        self._parts = dataclasses.replace(parts, truncation=None, padding=None)
        self._plan: Plan | None = None
        self._set_lengths(parts.truncation, parts.padding)

    def _set_lengths(self, truncation: Truncation | None, padding: Padding | None) -> None:
        self._truncation, self._padding = truncation, padding
        self._has_lengths = bool(truncation or padding)

    def _whole(self) -> Parts:
        return dataclasses.replace(self._parts, truncation=self._truncation, padding=self._padding)

    def _change(self, **parts: Any) -> None:
        with _CHANGING:
            self._parts = dataclasses.replace(self._parts, **parts)

    def _current(self) -> Plan:
        plan = self._plan
        if plan is None or plan.edit is not LATEST_EDIT[0] or plan.parts is not self._parts:
            plan = self._plan = Plan(self._parts)
        return plan

    def _train(self, feed: _corpus.Feed, given: Trainer | None, threads: int | None) -> None:
        model, limit = self.model, _thread_limit(threads)
        trainer = model.get_trainer() if given is None else checked(given, Trainer, "trainer")
        if not isinstance(model, trainer._MODEL):
            wanted, found = trainer._MODEL.__name__, type(model).__name__
            raise TypeError(f"{type(trainer).__name__} can only train a {wanted}, not a {found}")
        with contextlib.closing(trainer._progress()) as progress:
            corpus = _corpus.count_words(self._parts, feed, limit, progress)
            trained = trainer._train(model, corpus, limit, progress)
        trainer._word_count = len(corpus)
        with _CHANGING:
            # Their old ids belong to other tokens now.
            tokens = [*self.get_added_tokens_decoder().values(), *_special(trainer.special_tokens)]
            added, _ = AddedVocabulary().extended(tokens, trained._vocabulary)
            model._become(trained)
            self._change(added=added)

    def _encode_items(
        self, items: Sequence[Sequence[Sequence[str]]], special: bool, threads: int
    ) -> list[Encoding]:
        plan = self._current()
        sources = iter(plan.sources(list(itertools.chain.from_iterable(items)), threads))
        batch = [[Layout.of(next(sources), index) for index in range(len(item))] for item in items]
        return self._finish(plan, batch, special)

    def _finish(self, plan: Plan, batch: list[list[Layout]], special: bool) -> list[Encoding]:
        truncation, padding = self._truncation, self._padding
        if truncation:
            room = [
                self.num_special_tokens_to_add(pair) if special else 0 for pair in (False, True)
            ]
            batch = [truncation.apply(item, room[len(item) - 1]) for item in batch]
        layouts = [plan.process(item, special) for item in batch]
        return list(map(Encoding._of, padding.apply(layouts) if padding else layouts))


def _as_added_tokens(tokens: Iterable[str | AddedToken]) -> list[AddedToken]:
    if isinstance(tokens, str):
        raise TypeError("tokens must be a list, not one str")
    return [
        each if isinstance(each, AddedToken) else AddedToken(checked(each, str, "a token"))
        for each in tokens
    ]


def _special(tokens: Iterable[str | AddedToken]) -> list[AddedToken]:
    given = _as_added_tokens(tokens)
    for token in given:
        token.special = True
    return given


def _thread_limit(threads: int | None) -> int:
    limit = usable_cpus() if threads is None else operator.index(threads)
    if limit < 1:
        raise ValueError(f"threads must be at least 1, not {limit}")
    return min(limit, _MOST_THREADS)


def _warn(format_name: str, changes: Sequence[str]) -> None:
    for change in changes:
        warnings.warn(f"{format_name} changes ids: {change}", ConversionWarning, stacklevel=3)


async def _on_thread(call: Callable[..., _Value], *arguments: object) -> _Value:
    import asyncio

    return await asyncio.to_thread(call, *arguments)
