"""Trainers learn a model's tokens from the words of a text. `Tokenizer.train` runs one."""

from collections.abc import Iterable, Sequence
from dataclasses import field
from typing import Annotated, Any, ClassVar

from . import _core
from ._added_token import AddedToken
from ._checks import Count, Rule, checked
from ._component import Component, component
from ._progress import Progress, ProgressFormat
from .models import BPE, Model, Unigram, WordLevel, WordPiece

__all__ = ["BpeTrainer", "Trainer", "UnigramTrainer", "WordLevelTrainer", "WordPieceTrainer"]

_Positive = Annotated[int, Rule(lambda number: 0 < number < 2**64, "an integer from 1 up")]
_Fraction = Annotated[float, Rule(lambda number: 0 < number < 1, "above 0 and below 1")]
_Tokens = list[str | AddedToken]
_NO_LIMIT = 2**64 - 1


class Trainer(Component):
    """The base of all trainers.

    `vocab_size` counts the `special_tokens`, which get the first ids, and the alphabet. Of each
    string in an `initial_alphabet`, only the first character counts.
    """

    _MODEL: ClassVar[type[Model]] = Model

    vocab_size: Count
    show_progress: bool
    special_tokens: _Tokens

    _word_count: int = 0

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "special_tokens":
            value = [_as_special(token) for token in _listed(value, str | AddedToken, name)]
        elif name == "initial_alphabet":
            value = list(dict.fromkeys(text[0] for text in _listed(value, str, name) if text))
        super().__setattr__(name, value)

    def __getstate__(self) -> Any:
        return vars(self)

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state)

    def _note_edit(self) -> None:
        """No tokenizer depends on a trainer."""

    def _progress(self) -> Progress:
        return Progress("indicatif" if self.show_progress else "silent")

    def _special_texts(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str, self.special_tokens))))

    def _size(self) -> int:
        return min(self.vocab_size, _core.ID_LIMIT)

    def _train(self, model: Any, corpus: _core.Corpus, threads: int, progress: Progress) -> Model:
        """Return a model with new tokens, and the other settings of the given one."""
        raise NotImplementedError


@component
class BpeTrainer(Trainer):
    """Merges the most frequent pair of tokens, while one occurs at least `min_frequency` times.

    `limit_alphabet` keeps only so many characters: the initial ones, then the most frequent. As in
    tokenizers, a token of more than two characters has fewer than `max_token_length`.
    `progress_format` is "indicatif" for bars, "json" for JSON lines, or "silent".
    """

    _MODEL = BPE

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
        return self._word_count

    def _progress(self) -> Progress:
        has_bars = self.progress_format == "indicatif"
        return super()._progress() if has_bars else Progress(self.progress_format)

    def _train(self, model: BPE, corpus: _core.Corpus, threads: int, progress: Progress) -> Model:
        return BPE(
            *_learn_merges(self, self.max_token_length, corpus, progress),
            dropout=model.dropout,
            unk_token=model.unk_token,
            continuing_subword_prefix=self.continuing_subword_prefix,
            end_of_word_suffix=self.end_of_word_suffix,
            fuse_unk=model.fuse_unk,
            byte_fallback=model.byte_fallback,
            ignore_merges=model.ignore_merges,
        )


@component
class WordPieceTrainer(Trainer):
    """Keeps the tokens that a `BpeTrainer` with these settings learns."""

    _MODEL = WordPiece

    vocab_size: Count = 30000
    min_frequency: Count = 0
    show_progress: bool = True
    special_tokens: _Tokens = field(default_factory=list)
    limit_alphabet: Count | None = None
    initial_alphabet: list[str] = field(default_factory=list)
    continuing_subword_prefix: str | None = "##"
    end_of_word_suffix: str | None = None

    def _train(
        self, model: WordPiece, corpus: _core.Corpus, threads: int, progress: Progress
    ) -> Model:
        prefix = self.continuing_subword_prefix
        return WordPiece(
            _learn_merges(self, None, corpus, progress)[0],
            unk_token=model.unk_token,
            max_input_chars_per_word=model.max_input_chars_per_word,
            continuing_subword_prefix="##" if prefix is None else prefix,
        )


@component
class UnigramTrainer(Trainer):
    """Starts with up to `seed_size` repeated substrings, and keeps those that explain most.

    Each round fits the scores `n_sub_iterations` times, and keeps `shrinking_factor` of the pieces.
    Every character of the text gets a token. An `unk_token` that is not special gets the id 0.
    """

    _MODEL = Unigram

    vocab_size: Count = 8000
    show_progress: bool = True
    special_tokens: _Tokens = field(default_factory=list)
    initial_alphabet: list[str] = field(default_factory=list)
    shrinking_factor: _Fraction = 0.75
    unk_token: str | None = None
    max_piece_length: _Positive = 16
    n_sub_iterations: Count = 2
    seed_size: Count = 1_000_000

    def _train(
        self, model: Unigram, corpus: _core.Corpus, threads: int, progress: Progress
    ) -> Model:
        reserved, unknown = self._special_texts(), self.unk_token
        if unknown is not None and unknown not in reserved:
            reserved.insert(0, unknown)
        required = {*reserved, *self.initial_alphabet, *dict(corpus.alphabet())}
        room = self._size() - len(required)
        if room < 0:
            raise ValueError(
                f"vocab_size must be at least {len(required)}, for the characters and the "
                f"special tokens, not {self.vocab_size}"
            )
        # Each reserved token may turn up among the pieces too.
        size = len(corpus.alphabet()) + room + len(reserved)
        limits = size, self.seed_size, self.max_piece_length, self.n_sub_iterations
        scores = dict(corpus.train_unigram(*limits, self.shrinking_factor, threads, progress))
        lowest = min(scores.values(), default=0.0)
        scores = dict.fromkeys(self.initial_alphabet, lowest) | scores
        ranked = sorted(scores, key=lambda piece: (-scores[piece], piece))
        kept = required.union([piece for piece in ranked if piece not in required][:room])
        kept.difference_update(reserved)
        entries = [(token, 0.0) for token in reserved]
        entries += [(piece, scores[piece]) for piece in ranked if piece in kept]
        unk_id = None if unknown is None else reserved.index(unknown)
        return Unigram(entries, unk_id, model._byte_fallback, model.alpha, model.nbest_size)


@component
class WordLevelTrainer(Trainer):
    """Keeps the most frequent of the words that occur at least `min_frequency` times."""

    _MODEL = WordLevel

    vocab_size: Count = 30000
    min_frequency: Count = 0
    show_progress: bool = True
    special_tokens: _Tokens = field(default_factory=list)

    def _train(
        self, model: WordLevel, corpus: _core.Corpus, threads: int, progress: Progress
    ) -> Model:
        words = corpus.most_frequent(self._size(), self.min_frequency)
        tokens = list(dict.fromkeys([*self._special_texts(), *words]))
        return WordLevel(_numbered(tokens[: self._size()]), model.unk_token)


def _learn_merges(
    trainer: BpeTrainer | WordPieceTrainer,
    max_token_length: int | None,
    corpus: _core.Corpus,
    progress: Progress,
) -> tuple[dict[str, int], list[tuple[str, str]]]:
    counts = dict(corpus.alphabet()) | dict.fromkeys(trainer.initial_alphabet, _NO_LIMIT)
    ranked = sorted(counts, key=lambda letter: (-counts[letter], letter))
    tokens, merges = corpus.train_bpe(
        [*trainer._special_texts(), *sorted(ranked[: trainer.limit_alphabet])],
        trainer._size(),
        trainer.min_frequency,
        _NO_LIMIT if max_token_length is None else max_token_length,
        trainer.continuing_subword_prefix or "",
        trainer.end_of_word_suffix or "",
        progress,
    )
    return _numbered(tokens), merges


def _numbered(tokens: Sequence[str]) -> dict[str, int]:
    return {token: number for number, token in enumerate(tokens)}


def _listed(items: object, kind: Any, name: str) -> list[Any]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a list, not {type(items).__name__}")
    return [checked(item, kind, f"{name}[{index}]") for index, item in enumerate(items)]


def _as_special(token: str | AddedToken) -> AddedToken:
    special = AddedToken(str(token))
    if isinstance(token, AddedToken):
        # A copy would fix `normalized`, whose default depends on `special`.
        vars(special).update(vars(token))
    special.special = True
    return special
