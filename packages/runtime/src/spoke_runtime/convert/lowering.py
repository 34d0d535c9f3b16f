"""Lowers a source's tensors to the entries that the core reads, as its design lays them out."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from .families.design import Design, Stack
from .families.encoders import EncoderDesign, Stage
from .families.family import Experts, Family, shape_of
from .quantization.blocks import COLUMNS, Blocks, Floats
from .quantization.mxfp4 import from_mxfp4
from .sink import Sink
from .tensors import Tensors, Values, rows_of

_Parts = tuple[str, ...]


def lower_decoder(design: Design, tensors: Tensors, sink: Sink) -> None:
    lowering, family = _Lowering(design, tensors, sink), design.family
    lowering.stack()
    lowering.norm("output_norm", family.output_norm, design.sizes["width"], family)
    if family.positions:
        shape = design.sizes["context"], design.sizes["width"]
        sink.exact("positions", tensors.take(f"{family.positions}.weight", *shape).floats())
    lowering.vocabulary(family, design.is_tied)
    # Old checkpoints saved the frequencies, which the settings give.
    _check_all_taken(tensors, r".*_emb\.inv_freq")


def lower_encoder(design: EncoderDesign, tensors: Tensors, sink: Sink) -> None:
    lowering = _Lowering(design.stack, tensors, sink)
    lowering.stack()
    for name, stage in design.stages.items():
        lowering.stage(f"stages.{name}", stage)
    for name, table in design.tables.items():
        sink.vector(name, table.arrange(tensors.take(table.name, *table.shape).floats()).ravel())
    if design.mel_filters is not None:
        sink.number("stages.mel.inputs", design.mel_filters.shape[1])
        sink.exact("stages.mel", design.mel_filters)
    _check_all_taken(tensors, design.unused)


def _check_all_taken(tensors: Tensors, unused: str) -> None:
    for name in [name for name in tensors.unused if re.fullmatch(unused, name)]:
        del tensors.unused[name]
    tensors.check_all_taken()


class _Lowering:
    def __init__(self, design: Stack, tensors: Tensors, sink: Sink) -> None:
        self.design, self.sizes, self.tensors, self.sink = design, design.sizes, tensors, sink
        self.family = design.layers[0].family

    def stack(self) -> None:
        self._numbers("", {**self.sizes, **self.design.numbers})
        for index, rope in enumerate(self.design.ropes):
            self.sink.vector(f"ropes.{index}", rope.frequencies)
            self._numbers(f"ropes.{index}.", rope.numbers)
            if rope.long_frequencies is not None:
                self.sink.vector(f"ropes.{index}.long", rope.long_frequencies)
            if rope.axes is not None:
                self.sink.indices(f"ropes.{index}.axes", rope.axes)
        for index, (family, module, numbers) in enumerate(self.design.layers):
            self.family = family
            self._numbers(f"layers.{index}.", numbers)
            self._layer(f"layers.{index}.", f"{module}.")

    def norm(self, name: str, module: str, width: int, family: Family) -> None:
        self.sink.number(name, 1)
        if family.norms_centre != self.design.numbers["norms_centre"]:
            self.sink.number(f"{name}.centres", family.norms_centre)
        for parameter in family.norm_parameters:
            values = self.tensors.take(f"{module}.{parameter}", width).floats()
            offset = family.norm_weight_offset if parameter == "weight" else 0
            self.sink.vector(f"{name}.{parameter}", values + offset)

    def stage(self, name: str, stage: Stage) -> None:
        inputs = self.sizes["width"]
        if stage.weight:
            tensor = self.tensors.take(stage.weight.name, *stage.weight.shape)
            matrix = stage.weight.arrange(tensor.floats())
            matrix = matrix.reshape(len(matrix), -1)
            outputs, inputs = matrix.shape
            with tensor.storing():
                self.sink.matrix(name, matrix)
            if stage.bias:
                self.sink.vector(f"{name}.bias", self.tensors.take(stage.bias, outputs).floats())
        self.sink.number(f"{name}.inputs", inputs)
        if stage.norm:
            self.norm(f"{name}.norm", stage.norm, inputs, stage.norm_style or self.family)
        if stage.activation is not None:
            self.sink.number(f"{name}.activation", stage.activation)

    def _numbers(self, prefix: str, numbers: Mapping[str, float]) -> None:
        for name, value in numbers.items():
            self.sink.number(prefix + name, value)

    def _layer(self, prefix: str, layer: str) -> None:
        family, sizes = self.family, self.sizes
        for name, module in family.norms.items():
            self.norm(prefix + name, layer + module, sizes["width"], family)
        for name, module in self.design.head_norms.items():
            all_heads, _ = shape_of((name.removesuffix("_norm"),), sizes)
            width = all_heads if family.norms_span_heads else sizes["head_width"]
            self.norm(prefix + name, layer + module, width, family)
        if family.sinks:
            sinks = self.tensors.take(layer + family.sinks, sizes["heads"])
            self.sink.vector(prefix + "sinks", sinks.floats())
        for module, parts in {**family.attention, **family.feed_forward}.items():
            self._module(prefix, layer + module, parts)
        for module, parts in family.cross_attention.items():
            self._module(f"{prefix}cross.", layer + module, parts)
        if family.experts:
            saved = (way for way in family.experts if self._is_saved_as(layer, way))
            self._experts(prefix, layer, next(saved, family.experts[0]))

    def _module(self, prefix: str, module: str, parts: _Parts) -> None:
        rows, columns = shape_of(parts, self.sizes)
        tensor = self.tensors.take(f"{module}.weight", rows, columns)
        bias = self._bias(f"{module}.bias", parts[0], rows)
        with tensor.storing():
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
            self.sink.matrix(prefix + part, rows_of(matrix, rows))
            if bias is not None:
                self.sink.vector(f"{prefix}{part}.bias", bias[rows])

    def _is_saved_as(self, layer: str, experts: Experts) -> bool:
        module = layer + next(iter(experts.modules)).format(0)
        return any(module + ending in self.tensors for ending in ("", ".weight", "_blocks"))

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
        with tensor.storing():
            for index, matrix in enumerate(matrices):
                bias = None if biases is None else biases[index]
                self._parts(f"{prefix}experts.{index}.", parts, matrix, bias)

    def vocabulary(self, family: Family, is_tied: bool) -> None:
        """As in transformers, a saved output matrix counts even if it is called tied."""
        shape = self.sizes["vocabulary"], self.sizes["width"]
        tensor = self.tensors.take(f"{family.embedding}.weight", *shape)
        matrix = tensor.matrix()
        with tensor.storing():
            self.sink.matrix("embedding", matrix)
        output = f"{family.output}.weight"
        if output in self.tensors or not is_tied:
            tensor = self.tensors.take(output, *shape)
            if is_tied and _are_equal(matrix, tensor.matrix()):
                self.tensors.parameters -= tensor.size
            else:
                del matrix
                matrix = tensor.matrix()
                with tensor.storing():
                    self.sink.matrix("output", matrix)
        bias = self._bias(f"{family.output}.bias", "output", shape[0])
        if bias is None:
            with tensor.storing():
                self.sink.draft(matrix)
        else:
            self.sink.vector("output.bias", bias)


def _are_equal(first: Values, second: Values) -> bool:
    if isinstance(first, Blocks) or isinstance(second, Blocks):
        return False
    return np.array_equal(first, second)
