"""Lowers a source's tensors to the entries of weights.bin, as its design lays them out."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from typing import IO

import numpy as np

from .._errors import ModelError
from .blocks import COLUMNS, Blocks, Floats
from .design import Design
from .family import Experts, shape_of
from .mxfp4 import from_mxfp4
from .precision import store, store_draft
from .tensors import Tensor, Tensors, Values, rows_of
from .weights_file import WeightsWriter

_Parts = tuple[str, ...]


def write_weights(design: Design, tensors: Tensors, file: IO[bytes], precision: str) -> str:
    """Return the precisions that the layers hold, the commonest first, as in "int4+int8"."""
    lowering = _Lowering(design, tensors, WeightsWriter(file), precision)
    lowering.write()
    return "+".join(kind for kind, _ in lowering.held.most_common())


class _Lowering:
    def __init__(self, design: Design, tensors: Tensors, writer: WeightsWriter, precision: str):
        self.design, self.family, self.sizes = design, design.family, design.sizes
        self.tensors, self.writer, self.precision = tensors, writer, precision
        self.held: Counter[str] = Counter()

    def write(self) -> None:
        self._numbers("", {**self.sizes, **self.design.numbers})
        self.writer.number("float_cache", self.precision == "fp32")
        for index, rope in enumerate(self.design.ropes):
            self.writer.vector(f"ropes.{index}", rope.frequencies)
            self._numbers(f"ropes.{index}.", rope.numbers)
            if rope.long_frequencies is not None:
                self.writer.vector(f"ropes.{index}.long", rope.long_frequencies)
        for index, numbers in enumerate(self.design.layers):
            self._numbers(f"layers.{index}.", {**numbers})
            self._layer(f"layers.{index}.", f"{self.family.layer_list}.{index}.")
        self._norm("output_norm", self.family.output_norm, self.sizes["width"])
        self._vocabulary()
        # Old checkpoints saved the frequencies, which the settings give.
        for name in [name for name in self.tensors.unused if name.endswith("_emb.inv_freq")]:
            del self.tensors.unused[name]
        self.tensors.check_all_taken()
        self.writer.finish()

    def _numbers(self, prefix: str, numbers: dict[str, float]) -> None:
        for name, value in numbers.items():
            self.writer.number(prefix + name, value)

    def _layer(self, prefix: str, layer: str) -> None:
        family = self.family
        for name, module in family.norms.items():
            self._norm(prefix + name, layer + module, self.sizes["width"])
        for name, module in self.design.head_norms.items():
            self._norm(prefix + name, layer + module, self.sizes["head_width"])
        if family.sinks:
            sinks = self.tensors.take(layer + family.sinks, self.sizes["heads"])
            self.writer.vector(prefix + "sinks", sinks.floats())
        for module, parts in {**family.attention, **family.feed_forward}.items():
            self._module(prefix, layer + module, parts)
        if family.experts:
            saved = (way for way in family.experts if f"{layer}{way.router}.weight" in self.tensors)
            self._experts(prefix, layer, next(saved, family.experts[0]))

    def _norm(self, name: str, module: str, width: int) -> None:
        self.writer.number(name, 1)
        for parameter in self.family.norm_parameters:
            values = self.tensors.take(f"{module}.{parameter}", width).floats()
            offset = self.family.norm_weight_offset if parameter == "weight" else 0
            self.writer.vector(f"{name}.{parameter}", values + offset)

    def _module(self, prefix: str, module: str, parts: _Parts) -> None:
        rows, columns = shape_of(parts, self.sizes)
        tensor = self.tensors.take(f"{module}.weight", rows, columns)
        bias = self._bias(f"{module}.bias", parts[0], rows)
        with _blaming(tensor):
            self._parts(prefix, parts, tensor.matrix(), bias)

    def _bias(self, name: str, part: str, *shape: int) -> Floats | None:
        if part in self.design.biased_parts:
            return self.tensors.take(name, *shape).floats()
        # Some quantizers give every matrix a bias of zeros.
        if name in self.tensors and not self.tensors.unused[name].array().any():
            del self.tensors.unused[name]
        return None

    def _parts(self, prefix: str, parts: _Parts, matrix: Values, bias: Floats | None) -> None:
        for part, rows in self.family.unpack(parts, self.sizes).items():
            own = rows_of(matrix, rows)
            kind = store(self.writer, prefix + part, own, self.precision)
            if part != "router":
                self.held[kind] += own.shape[0] * own.shape[1]
            if bias is not None:
                self.writer.vector(f"{prefix}{part}.bias", bias[rows])

    def _experts(self, prefix: str, layer: str, experts: Experts) -> None:
        self._module(prefix, layer + experts.router, ("router",))
        for module, parts in experts.modules.items():
            if "{}" not in module:
                self._stack(prefix, layer + module, parts, experts.is_transposed)
                continue
            for index in range(self.sizes["experts"]):
                self._module(f"{prefix}experts.{index}.", layer + module.format(index), parts)

    def _stack(self, prefix: str, module: str, parts: _Parts, is_transposed: bool) -> None:
        count, (rows, columns) = self.sizes["experts"], shape_of(parts, self.sizes)
        matrices: Iterator[Values]
        if f"{module}_blocks" in self.tensors and columns % COLUMNS == 0:
            shape = count, rows, columns // COLUMNS
            tensor = self.tensors.take(f"{module}_blocks", *shape, COLUMNS // 2)
            scales = self.tensors.take(f"{module}_scales", *shape)
            # A byte holds two parameters, and a scale is none.
            self.tensors.parameters += tensor.size - scales.size
            matrices = map(from_mxfp4, tensor.array(), scales.array())
        else:
            sides = (columns, rows) if is_transposed else (rows, columns)
            tensor = self.tensors.take(module, count, *sides)
            stack = tensor.array()
            tensor.check_reals(stack)
            matrices = (np.ascontiguousarray(each.T if is_transposed else each) for each in stack)
        biases = self._bias(f"{module}_bias", parts[0], count, rows)
        with _blaming(tensor):
            for index, matrix in enumerate(matrices):
                bias = None if biases is None else biases[index]
                self._parts(f"{prefix}experts.{index}.", parts, matrix, bias)

    def _vocabulary(self) -> None:
        """As in transformers, a saved output matrix counts even if it is called tied."""
        shape = self.sizes["vocabulary"], self.sizes["width"]
        tensor = self.tensors.take(f"{self.family.embedding}.weight", *shape)
        matrix = tensor.matrix()
        with _blaming(tensor):
            store(self.writer, "embedding", matrix, self.precision)
        output = f"{self.family.output}.weight"
        if output in self.tensors or not self.design.is_tied:
            tensor = self.tensors.take(output, *shape)
            if self.design.is_tied and _are_equal(matrix, tensor.matrix()):
                self.tensors.parameters -= tensor.size
            else:
                del matrix
                matrix = tensor.matrix()
                with _blaming(tensor):
                    store(self.writer, "output", matrix, self.precision)
        bias = self._bias(f"{self.family.output}.bias", "output", shape[0])
        if bias is None:
            with _blaming(tensor):
                store_draft(self.writer, matrix, self.precision)
        else:
            self.writer.vector("output.bias", bias)


def _are_equal(first: Values, second: Values) -> bool:
    if isinstance(first, Blocks) or isinstance(second, Blocks):
        return False
    return np.array_equal(first, second)


@contextlib.contextmanager
def _blaming(tensor: Tensor) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except ValueError as error:
        raise tensor.fault(f"cannot be stored: {error}") from error
