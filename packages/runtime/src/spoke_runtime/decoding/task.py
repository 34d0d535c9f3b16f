"""What a model is asked to do: its search options, and the rules that its answer follows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from .choices import Choices
from .loaded import LoadedModel
from .options import SearchOptions
from .scores import Scores

if TYPE_CHECKING:
    from ..text.guidance import Guide


@dataclass(frozen=True)
class Task:
    """`rules` is given the answer so far, and changes the scores of its next token in place."""

    model: LoadedModel
    choices: Choices
    guide: "Guide | None" = None
    rules: Callable[[Sequence[int], Scores], None] | None = None

    @classmethod
    def start(cls, model: LoadedModel, choices: Choices) -> Self:
        # An overlay is written before the model's context is known.
        if choices.chosen.get("max_length", 0) > model.context_length:
            choices = choices.choosing({"max_length": model.context_length})
        return cls(model, choices)

    def choosing(self, options: Mapping[str, object]) -> Self:
        choices = self.choices.choosing(options)
        choices.within(self.model.context_length)
        return replace(self, choices=choices)

    def guided(self, kind: str, data: str | Mapping[str, object], fast_forwards: bool) -> Self:
        return replace(self, guide=self.model.grammars.compile(kind, data, fast_forwards))

    def for_one_answer(self) -> Self:
        return replace(self, choices=self.choices.for_one_answer())

    def options(self) -> SearchOptions:
        options = self.choices.settled(self.model.context_length)
        options.check_ids(self.model.vocab_size)
        return options
