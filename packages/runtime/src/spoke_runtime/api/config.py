"""A model's settings, which can be changed before it is loaded."""

import json
import os
from pathlib import Path

from .. import _folder
from .._errors import naming
from ..decoding.choices import Choices
from ..decoding.options import checked
from .building import locate


class Config:
    """The settings of a folder from `spoke-runtime build` or onnxruntime-genai's builder."""

    def __init__(self, config_path: str | os.PathLike[str]) -> None:
        folder = Path(config_path)
        is_onnx = (folder / _folder.GENAI_CONFIG).is_file() or any(folder.glob("*.onnx"))
        if is_onnx and not (folder / _folder.CARD).is_file():
            folder = locate(folder)
        self._folder, self._card = folder.absolute(), _folder.read_card(folder)
        with naming(self._folder / _folder.CARD):
            self._search = Choices(checked(self._card.search))

    def overlay(self, json_text: str, /) -> None:
        """Change the default search options, as in `{"search": {"top_k": 5}}`."""
        try:
            document = json.loads(json_text)
        except json.JSONDecodeError as error:
            raise ValueError(f"the overlay is not JSON: {error}") from error
        search = document.pop("search", {}) if isinstance(document, dict) else None
        if document or not isinstance(search, dict):
            raise ValueError('an overlay can only have the form {"search": {...}}')
        self._search = self._search.choosing(search)

    def clear_providers(self) -> None:
        """Leave only the CPU, which is the one provider that there is."""

    def append_provider(self, provider: str) -> None:
        if provider.lower() not in ("cpu", "cpuexecutionprovider"):
            raise ValueError(f"spoke-runtime runs on the CPU, and has no provider {provider!r}")

    def set_provider_option(self, provider: str, name: str, value: str) -> None:
        self.append_provider(provider)
        raise ValueError(f"the CPU has no option {name!r}; give threads as Model(config, threads)")
