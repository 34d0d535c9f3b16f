"""Runs a trainer, and gives its model new tokens."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

from .. import _core
from ..compile.state import State
from ..components.added_token import as_added_tokens
from ..components.added_vocabulary import AddedVocabulary
from ..components.editing import EDITING
from ..components.models import BPE, Model, Unigram, WordLevel, WordPiece
from ..components.trainers import (
    BpeTrainer,
    Trainer,
    UnigramTrainer,
    WordLevelTrainer,
    WordPieceTrainer,
)
from .corpus import Feed, count_words
from .progress import Progress

NO_LIMIT = 2**64 - 1


class MergeSettings(Protocol):
    min_frequency: int
    limit_alphabet: int | None
    initial_alphabet: list[str]
    continuing_subword_prefix: str | None
    end_of_word_suffix: str | None

    def special_texts(self) -> list[str]: ...


def train(state: State, feed: Feed, trainer: Trainer, threads: int) -> int:
    """Return the number of distinct words."""
    model = state.parts.model
    if not isinstance(trainer, model.trainer_class()):
        wanted = trainer.type_name().removesuffix("Trainer").replace("Bpe", "BPE")
        raise TypeError(
            f"{trainer.type_name()} can only train a {wanted}, not a {model.type_name()}"
        )
    with contextlib.closing(Progress(trainer.progress_style())) as progress:
        corpus = count_words(state.parts, feed, threads, progress)
        # Training can empty the corpus.
        word_count = len(corpus)
        trained = _learned(model, trainer, corpus, threads, progress)
    vars(trainer)["word_count"] = word_count
    with EDITING:
        renumber_added(state, trained, trainer)
        model.become(trained)
    return word_count


def renumber_added(state: State, trained: Model, trainer: Trainer) -> None:
    """The old ids of the added tokens belong to other tokens now."""
    old = (token for _, token in sorted(state.parts.added.tokens.items()))
    tokens = [*old, *as_added_tokens(trainer.special_tokens, special=True)]
    state.change(added=AddedVocabulary().extended(tokens, trained.vocabulary)[0])


def merge_settings(
    trainer: MergeSettings, corpora: Iterable[_core.Corpus], max_token_length: int | None
) -> _core.MergeSettings:
    counts = sum((Counter(dict(corpus.alphabet())) for corpus in corpora), Counter[str]())
    weights = {**counts, **dict.fromkeys(trainer.initial_alphabet, NO_LIMIT)}
    ranked = sorted(weights, key=lambda letter: (-weights[letter], letter))
    return _core.MergeSettings(
        [*trainer.special_texts(), *sorted(ranked[: trainer.limit_alphabet])],
        trainer.min_frequency,
        NO_LIMIT if max_token_length is None else max_token_length,
        trainer.continuing_subword_prefix or "",
        trainer.end_of_word_suffix or "",
    )


def numbered(tokens: Sequence[str]) -> dict[str, int]:
    return {token: number for number, token in enumerate(tokens)}


def _learned(
    model: Model, trainer: Trainer, corpus: _core.Corpus, threads: int, progress: Progress
) -> Model:
    """Return a model with new tokens, and the other settings of the given one."""
    if isinstance(model, BPE) and isinstance(trainer, BpeTrainer):
        return _bpe(model, trainer, corpus, progress)
    if isinstance(model, WordPiece) and isinstance(trainer, WordPieceTrainer):
        return _word_piece(model, trainer, corpus, progress)
    if isinstance(model, Unigram) and isinstance(trainer, UnigramTrainer):
        return _unigram(model, trainer, corpus, threads, progress)
    assert isinstance(model, WordLevel)
    assert isinstance(trainer, WordLevelTrainer)
    words = corpus.most_frequent(_size(trainer), trainer.min_frequency)
    tokens = list(dict.fromkeys([*trainer.special_texts(), *words]))
    return WordLevel(numbered(tokens[: _size(trainer)]), model.unk_token)


def _size(trainer: BpeTrainer | WordPieceTrainer | UnigramTrainer | WordLevelTrainer) -> int:
    return min(trainer.vocab_size, _core.ID_LIMIT)


def _bpe(model: BPE, trainer: BpeTrainer, corpus: _core.Corpus, progress: Progress) -> BPE:
    settings = merge_settings(trainer, [corpus], trainer.max_token_length)
    tokens, merges = corpus.train_bpe(settings, _size(trainer), progress)
    return BPE(
        numbered(tokens),
        merges,
        dropout=model.dropout,
        unk_token=model.unk_token,
        continuing_subword_prefix=trainer.continuing_subword_prefix,
        end_of_word_suffix=trainer.end_of_word_suffix,
        fuse_unk=model.fuse_unk,
        byte_fallback=model.byte_fallback,
        ignore_merges=model.ignore_merges,
    )


def _word_piece(
    model: WordPiece, trainer: WordPieceTrainer, corpus: _core.Corpus, progress: Progress
) -> WordPiece:
    tokens, _ = corpus.train_bpe(merge_settings(trainer, [corpus], None), _size(trainer), progress)
    prefix = trainer.continuing_subword_prefix
    return WordPiece(
        numbered(tokens),
        unk_token=model.unk_token,
        max_input_chars_per_word=model.max_input_chars_per_word,
        continuing_subword_prefix="##" if prefix is None else prefix,
    )


def _unigram(
    model: Unigram, trainer: UnigramTrainer, corpus: _core.Corpus, threads: int, progress: Progress
) -> Unigram:
    reserved, unknown = trainer.special_texts(), trainer.unk_token
    if unknown is not None and unknown not in reserved:
        reserved.insert(0, unknown)
    required = {*reserved, *trainer.initial_alphabet, *dict(corpus.alphabet())}
    room = _size(trainer) - len(required)
    if room < 0:
        raise ValueError(
            f"vocab_size must be at least {len(required)}, for the characters and the "
            f"special tokens, not {trainer.vocab_size}"
        )
    # Each reserved token may turn up among the pieces too.
    size = len(corpus.alphabet()) + room + len(reserved)
    limits = size, trainer.seed_size, trainer.max_piece_length, trainer.n_sub_iterations
    scores = dict(corpus.train_unigram(*limits, trainer.shrinking_factor, threads, progress))
    lowest = min(scores.values(), default=0.0)
    scores = dict.fromkeys(trainer.initial_alphabet, lowest) | scores
    ranked = sorted(scores, key=lambda piece: (-scores[piece], piece))
    kept = required.union([piece for piece in ranked if piece not in required][:room])
    kept.difference_update(reserved)
    entries = [(token, 0.0) for token in reserved]
    entries += [(piece, scores[piece]) for piece in ranked if piece in kept]
    unk_id = None if unknown is None else reserved.index(unknown)
    return Unigram(entries, unk_id, model.byte_fallback, model.alpha, model.nbest_size)
