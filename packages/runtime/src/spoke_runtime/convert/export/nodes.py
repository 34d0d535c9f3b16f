"""Adds the nodes of a graph, and the products and norms that every part of a model has."""

from typing import Any

import numpy as np
import onnx

from ..quantization.blocks import COLUMNS
from .weights import OnnxWeights

CONTRIBUTED = "com.microsoft"
# It has onnxruntime round the inputs of a quantized matrix to 8 bits, as the core does.
_INT8_INPUTS = 4


class Nodes:
    """A value is its name. An input may also be a number or a list, which becomes a constant."""

    def __init__(self, weights: OnnxWeights) -> None:
        self.weights, self.numbers = weights, weights.numbers
        self.made: list[onnx.NodeProto] = []
        self.scope = ""

    def size(self, name: str) -> int:
        return int(self.numbers.get(name, 0))

    def add(
        self, operator: str, *inputs: Any, outputs: int | list[str] = 1, **attributes: Any
    ) -> str:
        """Return the first output. The others have its name, a colon and their index."""
        name = f"/{self.scope}{operator}_{len(self.made)}"
        if isinstance(outputs, int):
            outputs = [name, *(f"{name}:{index}" for index in range(1, outputs))]
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.made.append(onnx.helper.make_node(operator, names, outputs, name, **attributes))
        return outputs[0]

    def vector(self, name: str) -> str:
        """Return "" if there is no such entry."""
        return (
            self.weights.write(name, self.weights.arrays[name])
            if name in self.weights.arrays
            else ""
        )

    def scaled(self, value: str, factor: float) -> str:
        return value if factor == 1 else self.add("Mul", value, float(factor))

    def norm(self, name: str, value: str, width: int) -> str:
        if not self.numbers.get(name):
            return value
        weight = self.vector(f"{name}.weight") or self.weights.write(
            f"ones.{width}", np.ones(width, np.float32)
        )
        parameters = filter(None, [weight, self.vector(f"{name}.bias")])
        operator = (
            "LayerNormalization" if self.numbers["norms_centre"] else "SimplifiedLayerNormalization"
        )
        return self.add(
            operator, value, *parameters, axis=-1, epsilon=float(self.numbers["norm_epsilon"])
        )

    def linear(self, name: str, value: str) -> str:
        own = name if name in self.weights.matrices else "embedding"
        rows, columns, bits = self.weights.matrices[own]
        if bits:
            sizes = {"K": columns, "N": rows, "bits": bits, "block_size": COLUMNS}
            inputs = value, own, f"{own}.scales"
            value = self.add(
                "MatMulNBits", *inputs, domain=CONTRIBUTED, accuracy_level=_INT8_INPUTS, **sizes
            )
        else:
            value = self.add(
                "MatMul", value, own if own == name else self.add("Transpose", own, perm=[1, 0])
            )
        bias = self.vector(f"{name}.bias")
        return self.add("Add", value, bias) if bias else value

    def embedding(self, ids: str) -> str:
        rows, columns, bits = self.weights.matrices["embedding"]
        if not bits:
            return self.add("Gather", "embedding", ids)
        flat = self.add("Reshape", "embedding", [rows, columns * bits // 8])
        layout = {"bits": bits, "block_size": COLUMNS, "gather_axis": 0, "quantize_axis": 1}
        return self.add(
            "GatherBlockQuantized", flat, ids, "embedding.scales", domain=CONTRIBUTED, **layout
        )

    def _constant(self, value: Any) -> str:
        array = np.array(value, np.float32 if isinstance(value, float) else np.int64)
        name = f"/constants/{value!r}"
        self.weights.initializers.setdefault(name, onnx.numpy_helper.from_array(array, name))
        return name
