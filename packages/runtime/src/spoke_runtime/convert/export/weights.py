"""The sink that writes a model's matrices as ONNX's external data, one at a time."""

import re
from typing import IO, Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray

from ..quantization.blocks import COLUMNS, Blocks, dequantize, quantize
from ..tensors import Values

DATA = "model.onnx.data"
# onnxruntime maps a tensor that starts at a page, and copies any other.
_ALIGNMENT = 4096
_EXPERT = re.compile(r"(layers\.\d+\.)experts\.(\d+)\.(gate|up|down)")
_ROWS_AT_ONCE = 256


class Stored(NamedTuple):
    """A matrix, or a stack of them. With no `bits` it holds floats, and otherwise has scales."""

    rows: int
    columns: int
    bits: int


class OnnxWeights:
    """A matrix keeps its entry's name. Numbers and vectors stay here, for the graph to use."""

    def __init__(self, file: IO[bytes], precision: str) -> None:
        self._file, self._precision = file, precision
        self.initializers: dict[str, onnx.TensorProto] = {}
        self.numbers: dict[str, float] = {}
        self.arrays: dict[str, NDArray[np.float32]] = {}
        self.matrices: dict[str, Stored] = {}
        # One layer's experts, which ONNX has in two stacks.
        self._experts: dict[tuple[str, int], Values] = {}

    def number(self, name: str, value: float) -> None:
        self.numbers[name] = value

    def vector(self, name: str, values: NDArray[Any]) -> None:
        self.arrays[name] = values.astype(np.float32)

    exact = vector

    def indices(self, name: str, values: NDArray[Any]) -> None:
        """They are the axes of multimodal RoPE, which are all alike in text."""

    def draft(self, output: Values) -> None:
        """ONNX has no use for one."""

    def matrix(self, name: str, matrix: Values) -> None:
        matrix = self._rounded(name, matrix)
        if expert := _EXPERT.fullmatch(name):
            self._experts[expert[3], int(expert[2])] = matrix
            if len(self._experts) == 3 * self.numbers["experts"]:
                self._stack(expert[1])
        elif isinstance(matrix, Blocks):
            self.matrices[name] = Stored(*matrix.shape, matrix.bits)
            self.write(name, _packed(matrix).reshape(*matrix.scales.shape, -1))
            self.write(f"{name}.scales", matrix.scales.astype(np.float32))
        else:
            self.matrices[name] = Stored(len(matrix), matrix.shape[1], 0)
            self.write(name, matrix if name == "embedding" else matrix.T)

    def write(self, name: str, array: NDArray[Any]) -> str:
        """Add an initializer, unless one has this name. Return the name."""
        if name not in self.initializers:
            self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
            kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = onnx.TensorProto(name=name, dims=array.shape, data_type=kind)
            tensor.data_location = onnx.TensorProto.EXTERNAL
            for key, value in (
                ("location", DATA),
                ("offset", self._file.tell()),
                ("length", array.nbytes),
            ):
                tensor.external_data.add(key=key, value=str(value))
            step = 1 if array.ndim > 2 and array[0].nbytes > 1 << 20 else _ROWS_AT_ONCE
            for first in range(0, len(array), step):
                self._file.write(array[first : first + step].tobytes())
            self.initializers[name] = tensor
        return name

    def _rounded(self, name: str, matrix: Values) -> Values:
        is_vocabulary = name in ("embedding", "output")
        quantizes = self._precision == "int4" and not name.endswith(".router")
        if isinstance(matrix, Blocks):
            is_plain = all(each is None for each in (matrix.shifts, matrix.order, matrix.factors))
            if quantizes and is_plain and matrix.bits == 4 and not matrix.columns % COLUMNS:
                return matrix
            matrix = dequantize(matrix)
        if quantizes and not matrix.shape[1] % COLUMNS:
            return quantize(matrix, 8 if is_vocabulary else 4, rotates=False)
        if not np.isfinite(matrix).all():
            raise ValueError("it has a weight that is not finite")
        return matrix.astype(np.float32, copy=False)

    def _stack(self, layer: str) -> None:
        count, experts = int(self.numbers["experts"]), self._experts
        are_blocks = all(isinstance(each, Blocks) for each in experts.values())
        rows, columns = experts["up", 0].shape
        self.matrices[f"{layer}experts"] = Stored(rows, columns, 4 * are_blocks)
        for name, parts in ("up", ("gate", "up")), ("down", ("down",)):
            arrays = [
                [_arrays(experts.pop((part, at)), are_blocks) for part in parts]
                for at in range(count)
            ]
            for ending in list(arrays[0][0]):
                stack = np.stack([in_turns([each.pop(ending) for each in own]) for own in arrays])
                self.write(f"{layer}experts.{name}{ending}", stack)


def in_turns(parts: list[NDArray[Any]]) -> NDArray[Any]:
    """Join arrays so that their rows take turns."""
    return np.stack(parts, axis=1).reshape(-1, *parts[0].shape[1:])


def _arrays(matrix: Values, as_blocks: bool) -> dict[str, NDArray[Any]]:
    if not isinstance(matrix, Blocks):
        return {"": matrix}
    if not as_blocks:
        return {"": dequantize(matrix)}
    return {"": _packed(matrix), ".scales": matrix.scales.astype(np.float32)}


def _packed(matrix: Blocks) -> NDArray[np.uint8]:
    levels: NDArray[Any] = matrix.values.view(np.uint8) + np.uint8(1 << (matrix.bits - 1))
    return levels if matrix.bits == 8 else levels[:, 0::2] | levels[:, 1::2] << 4
