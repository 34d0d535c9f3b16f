"""LoRA adapters, by name."""

import os
from pathlib import Path

from .. import _core
from .._errors import naming, require_type
from ..decoding.loaded import LoadedModel
from .model import Model


class Adapters:
    """The adapters that are loaded for one model. Its weights stay as they are."""

    def __init__(self, model: Model) -> None:
        require_type(model, Model, "model")
        self._model = model._loaded
        self._loaded: dict[str, _core.Adapter] = {}

    def load(self, path: str | os.PathLike[str], name: str) -> None:
        """Load a LoRA adapter as PEFT saves it."""
        from ..convert.lora import read_lora

        if name in self._loaded:
            raise ValueError(f"an adapter named {name!r} is already loaded")
        content = read_lora(Path(path), self._model.card)
        with naming(path):
            self._loaded[name] = _core.Adapter(self._model.native, content)

    def unload(self, name: str) -> None:
        """Forget an adapter. Its memory is freed once nothing that runs with it is left."""
        self._find(name, self._model)
        del self._loaded[name]

    def _find(self, name: str | None, model: LoadedModel) -> _core.Adapter | None:
        if model is not self._model:
            raise ValueError("these adapters are for another model")
        if name is not None and name not in self._loaded:
            raise ValueError(f"no adapter named {name!r} is loaded")
        return None if name is None else self._loaded[name]
