"""What a generator or a request is asked to do."""

import copy
import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from ._errors import require_type
from ._model import Model
from ._options import SearchOptions

if TYPE_CHECKING:
    from ._guidance import Guide


class GeneratorParams:
    """Starts from the model's defaults. A generator or a request takes a copy when it is made."""

    def __init__(self, model: Model) -> None:
        require_type(model, Model, "model")
        self._model, self._choices = model, model._search
        self._guide: Guide | None = None
        # An overlay is written before the model's context is known.
        if self._choices.chosen.get("max_length", 0) > model.context_length:
            self.set_search_options(max_length=model.context_length)

    def set_search_options(self, **options: Any) -> None:
        """Options of sampling, such as `temperature`, turn it on unless `do_sample` is given."""
        choices = self._choices.choosing(options)
        choices.within(self._model.context_length)
        self._choices = choices

    def get_search_options(self) -> dict[str, Any]:
        return dataclasses.asdict(self._choices.within(self._model.context_length))

    def set_guidance(
        self, type: str, data: str | Mapping[str, Any], enable_ff_tokens: bool = False
    ) -> None:
        """Make each answer follow a "json_schema", a "regex" or a "lark_grammar".

        With `enable_ff_tokens`, a step also adds the tokens that the grammar then forces.
        """
        self._guide = self._model._grammars.compile(type, data, enable_ff_tokens)

    def _settled(self) -> SearchOptions:
        options = self._choices.settled(self._model.context_length)
        options.check_ids(self._model.vocab_size)
        return options

    def _for_one_answer(self) -> Self:
        twin = copy.copy(self)
        twin._choices = self._choices.for_one_answer()
        return twin
