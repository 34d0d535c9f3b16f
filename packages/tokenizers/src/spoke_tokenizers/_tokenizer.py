"""The tokenizer that users hold."""

import copy
import operator
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Self, SupportsIndex, TypeVar, overload

from ._checks import Direction, checked
from ._errors import ConversionWarning, naming
from ._files import PathLike, write_file
from ._threads import thread_limit
from .compile import batches
from .compile.state import State
from .components.added_token import AddedToken, as_added_tokens
from .components.decoders import Decoder
from .components.display import REPR, STR, Display
from .components.models import Model
from .components.normalizers import Normalizer
from .components.parts import Parts
from .components.pre_tokenizers import PreTokenizer
from .components.processors import PostProcessor
from .components.trainers import Trainer
from .encoding.encoding import Encoding
from .encoding.inputs import EncodeInput, InputSequence, as_batch, as_sequence
from .encoding.lengths import NO_LENGTHS, Padding, Strategy, Truncation
from .formats import compiled, llama2c, portable, ranks, sentencepiece, tokenizer_json
from .training import corpus, learning

_Value = TypeVar("_Value")
_FILE_NAME = "tokenizer.json"


class _Part(Generic[_Value]):
    """An attribute that is kept in the tokenizer's `Parts`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, tokenizer: None, owner: type) -> Self: ...
    @overload
    def __get__(self, tokenizer: "Tokenizer", owner: type) -> _Value: ...
    def __get__(self, tokenizer: "Tokenizer | None", owner: type) -> Any:
        return self if tokenizer is None else getattr(tokenizer.state.parts, self._name)

    def __set__(self, tokenizer: "Tokenizer", value: _Value) -> None:
        value = checked(value, Parts.__dataclass_fields__[self._name].type, self._name)
        if value is not getattr(tokenizer.state.parts, self._name):
            tokenizer.state.change(**{self._name: value})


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
        self.state = State(Parts(checked(model, Model, "model")))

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
        """Load any kind of model. As there, control tokens in text are ordinary text."""
        return cls._load(path, sentencepiece.read, Path(path).read_bytes())

    @classmethod
    def from_llama2c(cls, path: PathLike) -> Self:
        """Load the tokenizer.bin of llama2.c."""
        return cls._load(path, llama2c.read, Path(path).read_bytes())

    def to_str(self, pretty: bool = False) -> str:
        """Return it as tokenizer.json, with a ConversionWarning if that would change ids."""
        text, changes = portable.write(self.state.whole(), pretty)
        _warn("tokenizer.json", changes)
        return text

    def save(self, path: PathLike, pretty: bool = True) -> None:
        write_file(path, self.to_str(pretty).encode())

    def save_compiled(self, path: PathLike) -> None:
        """Write a file that `from_file` and the C library map. It keeps every id."""
        write_file(path, compiled.write(self.state.whole(), self.state.current()))

    def save_llama2c(self, path: PathLike) -> None:
        """Write a tokenizer.bin, with a ConversionWarning if that would change ids."""
        content, changes = llama2c.write(self.state.current())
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
        state = self.state
        plan, lengths = state.plan or state.current(), state.lengths
        frame = plan.with_special if add_special_tokens else plan.without_special
        if frame is not None and pair is None and lengths == NO_LENGTHS and not is_pretokenized:
            try:
                return plan.native.encode(sequence, Encoding, plan, frame)
            except UnicodeEncodeError:
                if not plan.parts.replaces_surrogates:
                    raise
        given = [sequence] if pair is None else [sequence, pair]
        sequences = [as_sequence(each, is_pretokenized) for each in given]
        return batches.encode_sequences(plan, [sequences], bool(add_special_tokens), lengths, 1)[0]

    def encode_batch(
        self,
        input: Iterable[EncodeInput],
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> list[Encoding]:
        """Encode texts and pairs, on the CPUs that this process may use."""
        plan, items, special = self.state.current(), as_batch(input), bool(add_special_tokens)
        lengths = self.state.lengths
        return batches.encode_batch(plan, items, is_pretokenized, special, lengths, thread_limit())

    encode_batch_fast = encode_batch

    def encode_ids(
        self, texts: Iterable[str], threads: int | None = None
    ) -> tuple[memoryview, memoryview]:
        """Encode texts into flat `(ids, starts)`, of uint32 and int64, with nothing added or cut.

        Text `i` is `ids[starts[i]:starts[i + 1]]`. `threads` is an upper limit, by default the
        number of CPUs that this process may use.
        """
        limit = thread_limit(threads)
        return self.state.current().encode_all(as_batch(texts), limit)

    def post_process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        """Truncate, add the special tokens, and pad."""
        layouts = [each.layout for each in (encoding, pair) if each is not None]
        return batches.finish(
            self.state.current(), [layouts], add_special_tokens, self.state.lengths
        )[0]

    def decode(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = True) -> str:
        """Decode ids. Bytes that are not UTF-8 become U+FFFD; an unknown id is a ValueError."""
        plan = self.state.plan or self.state.current()
        return plan.native.decode(ids, bool(skip_special_tokens), False)

    def decode_bytes(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = True) -> bytes:
        """Decode ids into bytes, which keep the parts of characters that `decode` replaces."""
        return self.state.current().native.decode(ids, bool(skip_special_tokens), True)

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
        self, files: corpus.Files, trainer: Trainer | None = None, *, threads: int | None = None
    ) -> None:
        """Give the model new tokens, learned from the lines of UTF-8 files.

        A file loses its BOM and the CR of each CRLF. The result does not depend on `threads`, which
        is an upper limit. After an error or a Ctrl-C, the tokenizer is as it was.
        """
        self._train(corpus.from_files(files), trainer, threads)

    def train_from_iterator(
        self,
        iterator: corpus.Texts,
        trainer: Trainer | None = None,
        length: int | None = None,
        *,
        threads: int | None = None,
    ) -> None:
        """Train on texts, or on batches of them. Their number, `length`, is only for progress."""
        self._train(corpus.from_texts(iterator, length), trainer, threads)

    def train_from_counts(
        self,
        counts: corpus.WordCounts,
        trainer: Trainer | None = None,
        *,
        threads: int | None = None,
    ) -> None:
        """Train as if each word were a text of its own, as many times as its count says."""
        self._train(corpus.from_counts(counts), trainer, threads)

    def token_to_id(self, token: str) -> int | None:
        number = self.state.parts.added.ids.get(token)
        return self.model.token_to_id(token) if number is None else number

    def id_to_token(self, id: SupportsIndex) -> str | None:
        added = self.state.current().added.get(operator.index(id))
        return self.model.id_to_token(id) if added is None else added.text

    def get_vocab(self, with_added_tokens: bool = True) -> dict[str, int]:
        return {
            **self.model.vocabulary.ids,
            **(self.state.parts.added.ids if with_added_tokens else {}),
        }

    def get_vocab_size(self, with_added_tokens: bool = True) -> int:
        vocabulary, added = self.model.vocabulary, self.state.parts.added.ids
        new = (token not in vocabulary.ids for token in added) if with_added_tokens else ()
        return vocabulary.size + sum(new)

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        tokens = self.state.parts.added.tokens
        return {number: copy.copy(tokens[number]) for number in sorted(tokens)}

    def add_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        """Add tokens, and return how many were new or had new flags."""
        return self.state.add_tokens(as_added_tokens(tokens))

    def add_special_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        """Like `add_tokens`, and marks each as special."""
        given = list(tokens) if isinstance(tokens, Iterator) else tokens
        marked = as_added_tokens(given, special=True)
        for token in given:
            if not isinstance(token, str):
                token.special = True
        return self.state.add_tokens(marked)

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        processor = self.post_processor
        return 0 if processor is None else processor.num_special_tokens_to_add(is_pair)

    @property
    def truncation(self) -> dict[str, Any] | None:
        truncation = self.state.lengths.truncation
        return dict(vars(truncation)) if truncation else None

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
        self.state.change_lengths(truncation=truncation)

    def no_truncation(self) -> None:
        self.state.change_lengths(truncation=None)

    @property
    def padding(self) -> dict[str, Any] | None:
        padding = self.state.lengths.padding
        return dict(vars(padding)) if padding else None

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
        self.state.change_lengths(padding=padding)

    def no_padding(self) -> None:
        self.state.change_lengths(padding=None)

    def reset_cache(self) -> None:
        """Forget the words of earlier calls: the next runs as on a newly loaded tokenizer."""
        self.model.reset_cache()

    def __repr__(self) -> str:
        return self._shown(REPR)

    def __str__(self) -> str:
        return self._shown(STR)

    def __getstate__(self) -> bytes:
        return tokenizer_json.write_exact(self.state.whole()).encode()

    def __setstate__(self, state: bytes) -> None:
        self.state = State(tokenizer_json.read_exact(state))

    @classmethod
    def _load(cls, source: PathLike, read: Callable[..., Parts], *arguments: object) -> Self:
        tokenizer = cls.__new__(cls)
        with naming(source):
            tokenizer.state = State(read(*arguments))
            tokenizer._prepare()
        return tokenizer

    def _prepare(self) -> None:
        self.state.current()

    def _shown(self, display: Display) -> str:
        parts = self.state.whole()
        head = display.struct("Tokenizer", tokenizer_json.head(parts)).removesuffix(")")
        named = ((name, getattr(parts, name)) for name in (*tokenizer_json.STEPS, "model"))
        shown = (f"{name}={None if each is None else each.shown(display)}" for name, each in named)
        return f"{head}, {', '.join(shown)})"

    def _train(self, feed: corpus.Feed, given: Trainer | None, threads: int | None) -> None:
        trainer = self.model.get_trainer() if given is None else checked(given, Trainer, "trainer")
        learning.train(self.state, feed, trainer, thread_limit(threads))


def _warn(format_name: str, changes: Sequence[str]) -> None:
    for change in changes:
        warnings.warn(f"{format_name} changes ids: {change}", ConversionWarning, stacklevel=3)


async def _on_thread(call: Callable[..., _Value], *arguments: object) -> _Value:
    import asyncio

    return await asyncio.to_thread(call, *arguments)
