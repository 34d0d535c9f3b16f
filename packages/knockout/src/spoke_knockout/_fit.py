"""Runs rounds of knockout, with reification and annealing."""

import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from spoke_tokenizers import Tokenizer

from ._annealing import anneal
from ._entry import Boundaries, Entry
from ._knockout import knock_out
from ._merges import MergeList
from ._reification import reify
from ._tracing import samples_of


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to fit. The README describes each setting."""

    boundaries: Boundaries = "morphemes"
    threshold: float = 0.5
    spare_long: int | None = None
    rounds: int = 2
    anneal: bool = False
    anneal_min_count: int = 3
    reify: bool = False

    def __post_init__(self) -> None:
        if self.boundaries not in typing.get_args(Boundaries):
            raise ValueError(f"boundaries must be morphemes or words, not {self.boundaries!r}")
        if not 0 < self.threshold <= 1:
            raise ValueError(f"threshold must be above 0 and at most 1, not {self.threshold}")
        for name in "spare_long", "rounds", "anneal_min_count":
            if (value := getattr(self, name)) is not None and value < 1:
                raise ValueError(f"{name} must be at least 1, not {value}")


@dataclass(frozen=True)
class Round:
    """The tokens that a round removed, the merges that it shortened, and those that it added."""

    knocked_out: int
    reified: int
    annealed: int


@dataclass(frozen=True)
class Fit:
    """The new tokenizer, and what each round did."""

    tokenizer: Tokenizer
    rounds: tuple[Round, ...]


def fit(
    tokenizer: Tokenizer,
    lexicon: Iterable[Entry],
    settings: Settings | None = None,
    *,
    counts: Mapping[str, int] | None = None,
    on_round: Callable[[Round], object] | None = None,
) -> Fit:
    """Make a tokenizer that follows the lexicon better. Each surviving token keeps its id.

    A word weighs 1, or what `counts` has for it. The rounds stop early when one changes nothing.
    """
    settings, model = settings or Settings(), MergeList(tokenizer)
    samples = samples_of(model, lexicon, settings.boundaries, counts)
    if not any(sample.reference for sample in samples):
        raise ValueError(f"the lexicon has no boundary between {settings.boundaries} to learn from")
    rounds = []
    for _ in range(settings.rounds):
        knocked_out = knock_out(model, samples, settings.threshold, settings.spare_long)
        reified = annealed = 0
        if settings.reify and (reified := reify(model)):
            # The new pairs apply in other words too, so they have to face the blame.
            knocked_out += knock_out(model, samples, settings.threshold, settings.spare_long)
        if settings.anneal:
            annealed = anneal(model, samples, settings.anneal_min_count, settings.threshold)
        rounds.append(Round(knocked_out, reified, annealed))
        if on_round is not None:
            on_round(rounds[-1])
        if not (knocked_out or reified or annealed):
            break
    if all(len(merge) == 2 for merge in model.merges):
        # `tokenizers` loads such a result as it is.
        model.fill_unused_ids()
    return Fit(model.tokenizer(), tuple(rounds))
