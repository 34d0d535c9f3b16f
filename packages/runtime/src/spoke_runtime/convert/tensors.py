"""A source's tensors by name. Each is read when it is taken, and none may be left over."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import ModelError
from .quantization.blocks import Blocks

Values = NDArray[Any] | Blocks


@dataclass(frozen=True)
class Tensor:
    """`label` is the name that the file gives it."""

    file: Path
    label: str
    shape: tuple[int, ...]
    read: Callable[[], Values]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def load(self) -> Values:
        try:
            return self.read()
        except ModelError:
            raise
        except ValueError as error:
            raise self.fault(f"cannot be read: {error}") from error

    def array(self) -> NDArray[Any]:
        values = self.load()
        if isinstance(values, Blocks):
            raise self.fault("is quantized, which only a matrix may be")
        return values

    def floats(self) -> NDArray[np.float32]:
        values = self.array()
        self.check_reals(values)
        with np.errstate(over="ignore"):
            values = values.astype(np.float32)
        if not np.isfinite(values).all():
            raise self.fault("has a value that is not finite")
        return values

    def matrix(self) -> Values:
        values = self.load()
        self.check_reals(values)
        return values

    def check_reals(self, values: Values) -> None:
        if not isinstance(values, Blocks) and values.dtype.kind in "iub":
            raise self.fault(f"holds {values.dtype}, not floats")

    @contextlib.contextmanager
    def storing(self) -> Iterator[None]:
        """Blame this tensor if its values cannot be stored."""
        try:
            yield
        except ModelError:
            raise
        except ValueError as error:
            raise self.fault(f"cannot be stored: {error}") from error

    def fault(self, cause: str) -> ModelError:
        return ModelError(f"{self.file}: the tensor {self.label} {cause}")


class Tensors:
    """`unused` holds those that have not been taken, and `parameters` counts the others."""

    def __init__(self, place: Path, tensors: dict[str, Tensor]) -> None:
        self.place = place
        self.unused = tensors
        self.parameters = 0
        self.on_take: Callable[[int], object] = lambda size: None

    def __contains__(self, name: str) -> bool:
        return name in self.unused

    def take(self, name: str, *shape: int) -> Tensor:
        if name not in self.unused:
            raise ModelError(f"{self.place}: the tensor {name} is missing")
        tensor = self.unused.pop(name)
        if tensor.shape != shape:
            raise tensor.fault(f"has the shape {list(tensor.shape)}, not {list(shape)}")
        self.parameters += tensor.size
        self.on_take(tensor.size)
        return tensor

    def check_all_taken(self) -> None:
        for tensor in self.unused.values():
            others = f" (and {len(self.unused) - 1} more)" if len(self.unused) > 1 else ""
            raise tensor.fault(f"has no place in the model that the settings describe{others}")


def rows_of(matrix: Values, rows: slice | NDArray[np.intp]) -> Values:
    if not isinstance(matrix, Blocks):
        return matrix[rows]
    shifts = None if matrix.shifts is None else matrix.shifts[rows]
    return replace(matrix, values=matrix.values[rows], scales=matrix.scales[rows], shifts=shifts)


def from_bfloat16(bits: NDArray[np.uint16]) -> NDArray[np.float32]:
    return np.left_shift(bits, 16, dtype=np.uint32).view(np.float32)
