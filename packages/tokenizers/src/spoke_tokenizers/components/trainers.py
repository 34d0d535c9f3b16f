"""Trainers learn a model's tokens from the words of a text. `Tokenizer.train` runs one."""

import json
from collections.abc import Iterable
from dataclasses import field
from typing import Annotated, Any, ClassVar, Literal

from .._checks import Count, Json, Rule, checked
from .added_token import AddedToken, as_added_tokens
from .base import Component, component
from .display import Display

_Positive = Annotated[int, Rule(lambda number: 0 < number < 2**64, "an integer from 1 up")]
_Fraction = Annotated[float, Rule(lambda number: 0 < number < 1, "above 0 and below 1")]
_Tokens = list[str | AddedToken]
ProgressFormat = Literal["indicatif", "json", "silent"]
_FORMATS = {"indicatif": "Indicatif", "json": "JsonLines", "silent": "Silent"}
# What is written for the settings that a WordPieceTrainer lacks, if not null.
_NOT_SET = {"progress_format": "indicatif"}
_BPE_ORDER = (
    "min_frequency vocab_size show_progress progress_format special_tokens limit_alphabet "
    "initial_alphabet continuing_subword_prefix end_of_word_suffix max_token_length"
)


class Trainer(Component):
    """The base of all trainers.

    `vocab_size` counts the `special_tokens`, which get the first ids, and the alphabet. Of each
    string in an `initial_alphabet`, only the first character counts.
    """

    # Its settings, in the order in which `tokenizers` writes them.
    _ORDER: ClassVar[str]

    show_progress: bool
    special_tokens: _Tokens

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "special_tokens":
            value = as_added_tokens(value, special=True, name=name)
        elif name == "initial_alphabet":
            value = list(dict.fromkeys(text[0] for text in _listed(value, str, name) if text))
        super().__setattr__(name, value)

    def __setstate__(self, state: bytes | Json) -> None:
        # Version 1 of a trainer's pickle is its attributes.
        fields = state if isinstance(state, dict) else self._attributes(json.loads(state))
        vars(self).update(fields)

    def shown(self, display: Display) -> str:
        name = self.type_name()
        return f"{name}({display.struct(name, self.to_json()[name])})"

    def to_json(self) -> Json:
        return {self.type_name(): self._fields()}

    def special_texts(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str, self.special_tokens))))

    def progress_style(self) -> ProgressFormat:
        return "indicatif" if self.show_progress else "silent"

    def _fields(self) -> Json:
        fields: Json = {key: getattr(self, key, _NOT_SET.get(key)) for key in self._ORDER.split()}
        fields["special_tokens"] = [token.__getstate__() for token in self.special_tokens]
        if "progress_format" in fields:
            fields["progress_format"] = _FORMATS[fields["progress_format"]]
        return {**fields, "words": {}}

    def _attributes(self, document: Json) -> Json:
        [fields] = document.values()
        fields = fields.get("bpe_trainer", fields)
        fields["special_tokens"] = list(map(AddedToken.from_json, fields["special_tokens"]))
        formats = {written: name for name, written in _FORMATS.items()}
        fields["progress_format"] = formats.get(fields.get("progress_format"))
        return {name: fields[name] for name in self.__dataclass_fields__}  # type: ignore[attr-defined]


@component
class BpeTrainer(Trainer):
    """Merges the most frequent pair of tokens, while one occurs at least `min_frequency` times.

    `limit_alphabet` keeps only so many characters: the initial ones, then the most frequent. As in
    tokenizers, a token of more than two characters has fewer than `max_token_length`.
    `progress_format` is "indicatif" for bars, "json" for JSON lines, or "silent".
    """

    _ORDER = _BPE_ORDER

    vocab_size: Count = 30000
    min_frequency: Count = 0
    show_progress: bool = True
    progress_format: ProgressFormat = "indicatif"
    special_tokens: _Tokens = field(default_factory=list)
    limit_alphabet: Count | None = None
    initial_alphabet: list[str] = field(default_factory=list)
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None
    max_token_length: Count | None = None

    def get_word_count(self) -> int:
        """Return the number of distinct words in the last text that it trained on."""
        return int(vars(self).get("word_count", 0))

    def progress_style(self) -> ProgressFormat:
        has_bars = self.progress_format == "indicatif"
        return super().progress_style() if has_bars else self.progress_format


@component
class WordPieceTrainer(Trainer):
    """Keeps the tokens that a `BpeTrainer` with these settings learns."""

    _ORDER = _BPE_ORDER

    vocab_size: Count = 30000
    min_frequency: Count = 0
    show_progress: bool = True
    special_tokens: _Tokens = field(default_factory=list)
    limit_alphabet: Count | None = None
    initial_alphabet: list[str] = field(default_factory=list)
    continuing_subword_prefix: str | None = "##"
    end_of_word_suffix: str | None = None

    def _fields(self) -> Json:
        return {"bpe_trainer": super()._fields()}


@component
class UnigramTrainer(Trainer):
    """Starts with up to `seed_size` repeated substrings, and keeps those that explain most.

    Each round fits the scores `n_sub_iterations` times, and keeps `shrinking_factor` of the pieces.
    Every character of the text gets a token. An `unk_token` that is not special gets the id 0.
    """

    _ORDER = (
        "show_progress vocab_size n_sub_iterations shrinking_factor special_tokens "
        "initial_alphabet unk_token max_piece_length seed_size"
    )

    vocab_size: Count = 8000
    show_progress: bool = True
    special_tokens: _Tokens = field(default_factory=list)
    initial_alphabet: list[str] = field(default_factory=list)
    shrinking_factor: _Fraction = 0.75
    unk_token: str | None = None
    max_piece_length: _Positive = 16
    n_sub_iterations: Count = 2
    seed_size: Count = 1_000_000


@component
class WordLevelTrainer(Trainer):
    """Keeps the most frequent of the words that occur at least `min_frequency` times."""

    _ORDER = "min_frequency vocab_size show_progress special_tokens"

    vocab_size: Count = 30000
    min_frequency: Count = 0
    show_progress: bool = True
    special_tokens: _Tokens = field(default_factory=list)


def _listed(items: object, kind: Any, name: str) -> list[Any]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a list, not {type(items).__name__}")
    return [checked(item, kind, f"{name}[{index}]") for index, item in enumerate(items)]
