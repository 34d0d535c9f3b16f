"""A model whose files have been understood, and whose tensors have yet to be read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tqdm import tqdm

from ..sink import Sink
from ..tensors import Tensors
from .source import Text


class ConvertibleEncoder(NamedTuple):
    """`settings` are for model.json."""

    settings: dict[str, Any]
    tensors: Tensors
    lower: Callable[[Sink], None]


@dataclass(frozen=True)
class Convertible:
    """`precision` is the one that it gets by default. `encoders` are by their kind of media."""

    type: str
    architecture: str
    sizes: dict[str, int]
    text: Text
    notes: list[str]
    quantization: str | None
    tensors: Tensors
    lower: Callable[[Sink], None]
    precision: str = "int8"
    encoders: dict[str, ConvertibleEncoder] = field(default_factory=dict)

    def all_tensors(self) -> list[Tensors]:
        return [self.tensors, *(each.tensors for each in self.encoders.values())]

    def progress_bar(self, label: str, is_shown: bool) -> "tqdm[Any]":
        """Return a bar that moves as the tensors are taken."""
        total = sum(tensor.size for each in self.all_tensors() for tensor in each.unused.values())
        bar = tqdm(
            desc=label, total=total, unit="", unit_scale=True, leave=False, disable=not is_shown
        )
        for each in self.all_tensors():
            each.on_take = bar.update
        return bar
