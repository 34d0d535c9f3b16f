"""What a generator or a request is asked to do."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._errors import require_type
from ._model import Model

if TYPE_CHECKING:
    from ._guidance import Guide


class GeneratorParams:
    """Starts from the model's defaults. A generator or a request takes a copy when it is made."""

    def __init__(self, model: Model) -> None:
        require_type(model, Model, "model")
        self._model, self._options = model, model._search
        self._guide: Guide | None = None
        # A default must not make the model unusable.
        longest = min(self._options.max_length, model.context_length)
        self.set_search_options(max_length=longest)

    def set_search_options(self, **options: Any) -> None:
        changed, context = self._options.updated(options), self._model.context_length
        if changed.max_length > context:
            raise ValueError(
                f"max_length={changed.max_length} is past the model's context of {context}"
            )
        self._options = dataclasses.replace(changed, max_length=changed.max_length or context)

    def get_search_options(self) -> dict[str, Any]:
        return dataclasses.asdict(self._options)

    def set_guidance(
        self, type: str, data: str | Mapping[str, Any], enable_ff_tokens: bool = False
    ) -> None:
        """Make each answer follow a "json_schema", a "regex" or a "lark_grammar".

        With `enable_ff_tokens`, a step also adds the tokens that the grammar then forces.
        """
        self._guide = self._model._grammars.compile(type, data, enable_ff_tokens)
