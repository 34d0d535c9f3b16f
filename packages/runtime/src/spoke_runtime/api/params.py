"""What a generator or a request is asked to do."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from .._errors import require_type
from .model import Model


class GeneratorParams:
    """Starts from the model's defaults. A generator or a request takes a copy when it is made."""

    def __init__(self, model: Model) -> None:
        require_type(model, Model, "model")
        self._task = model._task

    def set_search_options(self, **options: Any) -> None:
        """Options of sampling, such as `temperature`, turn it on unless `do_sample` is given."""
        self._task = self._task.choosing(options)

    def get_search_options(self) -> dict[str, Any]:
        return dataclasses.asdict(self._task.choices.within(self._task.model.context_length))

    def set_guidance(
        self, type: str, data: str | Mapping[str, Any], enable_ff_tokens: bool = False
    ) -> None:
        """Make each answer follow a "json_schema", a "regex" or a "lark_grammar".

        With `enable_ff_tokens`, a step also adds the tokens that the grammar then forces.
        """
        self._task = self._task.guided(type, data, enable_ff_tokens)
