"""Arrays, alone and by name, as onnxruntime-genai passes them around."""

from collections.abc import Iterator, MutableMapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

# By their numbers in ONNX, from 1. NumPy's strings are not ONNX's.
_TYPES = "float32 uint8 int8 uint16 int16 int32 int64 - bool float16 float64 uint32 uint64"


class Tensor:
    """An array. A padded batch of ids also knows each row's length.

    It needs them, since many models pad with a token that prompts also hold.
    """

    def __init__(self, array: ArrayLike) -> None:
        self._array = np.asarray(array, order="C")
        if self._array.dtype.name not in _TYPES.split():
            raise TypeError(f"a tensor holds numbers, not {self._array.dtype}")
        self._lengths: list[int] | None = None

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def type(self) -> int:
        """Return the number that ONNX gives the type of its values."""
        return _TYPES.split().index(self._array.dtype.name) + 1

    def data(self) -> memoryview:
        return self._array.data

    def as_numpy(self) -> NDArray[Any]:
        return self._array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array, dtype, copy=copy)

    @classmethod
    def _padded(cls, rows: list[list[int]], pad: int) -> Self:
        lengths = [len(row) for row in rows]
        tensor = cls(np.full((len(rows), max(lengths, default=0)), pad, np.int32))
        tensor._lengths = lengths
        for padded, row in zip(tensor._array, rows, strict=True):
            padded[: len(row)] = row
        return tensor

    def _rows(self) -> list[NDArray[Any]]:
        lengths = self._lengths or [len(row) for row in self._array]
        return [row[:length] for row, length in zip(self._array, lengths, strict=True)]


class NamedTensors(MutableMapping[str, Tensor]):
    """A model's inputs by name. It also takes plain arrays."""

    def __init__(self) -> None:
        self._tensors: dict[str, Tensor] = {}

    def __getitem__(self, name: str) -> Tensor:
        return self._tensors[name]

    def __setitem__(self, name: str, value: Tensor | ArrayLike) -> None:
        self._tensors[name] = value if isinstance(value, Tensor) else Tensor(value)

    def __delitem__(self, name: str) -> None:
        del self._tensors[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tensors)

    def __len__(self) -> int:
        return len(self._tensors)
