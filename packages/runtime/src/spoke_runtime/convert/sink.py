"""Where a model's entries go, under the names that the core gives them."""

from typing import Any, Protocol

from numpy.typing import NDArray

from .tensors import Values


class Sink(Protocol):
    """Entries come one at a time, so that a model never has to be in memory whole."""

    def number(self, name: str, value: float) -> None: ...

    def vector(self, name: str, values: NDArray[Any]) -> None: ...

    def indices(self, name: str, values: NDArray[Any]) -> None: ...

    def matrix(self, name: str, matrix: Values) -> None:
        """Take weights, which may be rounded. Those that are quantized keep their values."""

    def exact(self, name: str, matrix: NDArray[Any]) -> None:
        """Take a matrix that stays in floats."""

    def draft(self, output: Values) -> None:
        """Take the output matrix once more, if it has no bias."""
