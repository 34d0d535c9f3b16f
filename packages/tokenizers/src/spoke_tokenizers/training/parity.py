"""Parity-aware BPE, in which the language that is compressed least chooses the next merge."""

import contextlib
import dataclasses
import math
from collections.abc import Sequence
from typing import Literal, Protocol

from .. import _core
from .._checks import Count, Json
from .._threads import thread_limit
from ..compile.state import State
from ..components import normalizers
from ..components.added_token import AddedToken
from ..components.added_vocabulary import AddedVocabulary
from ..components.base import component
from ..components.display import Display
from ..components.editing import EDITING
from ..components.models import BPE
from ..components.trainers import Trainer
from .corpus import Texts, count_words, from_texts
from .learning import merge_settings, numbered, renumber_added
from .progress import Progress

_SHOWN = "num_merges variant min_frequency global_merges window_size alpha".split()


class Trainable(Protocol):
    state: State


@component
class ParityBpeTrainer(Trainer):
    """Learns `num_merges` merges from several languages, or with `total_symbols` so many tokens.

    The first `global_merges` come from all languages together. Each later one comes from the
    language whose held-out text has the most tokens; or with `ratio`, from the one that is furthest
    from its share of compression. The "window" variant passes over a language that has had more
    than `alpha` times its share of the last `window_size` merges.
    """

    num_merges: Count = 32000
    variant: Literal["base", "window"] = "base"
    min_frequency: Count = 0
    ratio: list[float] | None = None
    global_merges: Count = 0
    window_size: Count = 100
    alpha: float = 2.0
    total_symbols: bool = False
    special_tokens: list[str | AddedToken] = dataclasses.field(default_factory=list)
    show_progress: bool = True
    limit_alphabet: Count | None = None
    initial_alphabet: list[str] = dataclasses.field(default_factory=list)
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None
    max_token_length: Count | None = None

    def __setattr__(self, name: str, value: object) -> None:
        is_listed = name in ("special_tokens", "initial_alphabet")
        super().__setattr__(name, [] if is_listed and value is None else value)

    def __getstate__(self) -> Json:  # type: ignore[override]
        return dict(vars(self))

    def shown(self, display: Display) -> str:
        fields = display.struct("", {name: getattr(self, name) for name in _SHOWN})[1:-1]
        return f"ParityBpeTrainer({fields}, total_symbols={str(self.total_symbols).lower()})"

    def train_from_iterator(
        self,
        tokenizer: Trainable,
        train_iterators: Sequence[Texts],
        dev_iterators: Sequence[Texts] | None = None,
        ratio: Sequence[float] | None = None,
    ) -> None:
        """Give the tokenizer a new BPE model. Each iterator has the texts of one language."""
        shares = [] if dev_iterators else list(ratio or self.ratio or ())
        self._check(len(train_iterators), dev_iterators, shares)
        state = tokenizer.state
        parts = dataclasses.replace(state.parts, added=AddedVocabulary())
        if parts.pre_tokenizer is None:
            first = [] if parts.normalizer is None else [parts.normalizer]
            stripping = normalizers.Sequence([*first, normalizers.Strip()])
            parts = dataclasses.replace(parts, normalizer=stripping)
        with contextlib.closing(Progress(self.progress_style())) as progress:
            languages, held_out = (
                [
                    count_words(parts, from_texts(each, None), thread_limit(), progress)
                    for each in of
                ]
                for of in (train_iterators, dev_iterators or ())
            )
            settings = merge_settings(self, [*languages, *held_out], self.max_token_length)
            window = self.window_size if self.variant == "window" else 0
            limits = min(self.num_merges, _core.ID_LIMIT), self.total_symbols, self.global_merges
            tokens, merges = _core.train_parity_bpe(
                settings, languages, held_out, shares, *limits, window, self.alpha, progress
            )
        model = BPE(
            numbered(tokens),
            merges,
            continuing_subword_prefix=self.continuing_subword_prefix,
            end_of_word_suffix=self.end_of_word_suffix,
        )
        with EDITING:
            renumber_added(state, model, self)
            state.change(model=model)

    def _check(self, count: int, held_out: Sequence[Texts] | None, shares: list[float]) -> None:
        if not count:
            raise ValueError("train_iterators must not be empty")
        for name, given in ("dev_iterators", held_out), ("ratio", shares or None):
            if given is not None and len(given) != count:
                raise ValueError(
                    f"{name} length ({len(given)}) must match train_iterators length ({count})"
                )
        if not all(0 < share < math.inf for share in shares):
            raise ValueError("each ratio must be a positive finite number")
        if self.variant == "window" and not (self.window_size and 0 < self.alpha < math.inf):
            raise ValueError("window_size and alpha must be positive and finite")
