"""An ONNX graph, asked from its output backwards what made each value."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from numpy.typing import NDArray

from ...._errors import ModelError, naming
from ...tensors import Tensor
from .constants import constant
from .operators import ANY, EITHER_DOMAIN, OPERATORS, PLUMBING

_FLOATS = onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16


@dataclass(frozen=True, eq=False)
class Node:
    """`node[i]` is the name of an input, or "" if that is absent."""

    file: Path
    place: int
    stored: onnx.NodeProto
    attributes: Mapping[str, Any]

    def __getitem__(self, index: int) -> str:
        return self.stored.input[index] if index < len(self.stored.input) else ""

    @property
    def operator(self) -> str:
        return self.stored.op_type

    def whole(self, name: str, default: int | None = None, least: int = 1) -> int:
        value = self.attributes.get(name, default)
        if not isinstance(value, int) or not least <= value <= 1 << 24:
            raise self.fault(f"its {name} is {value!r}")
        return value

    def real(self, name: str, default: float) -> float:
        if not isinstance(value := self.attributes.get(name, default), int | float):
            raise self.fault(f"its {name} is not a number")
        return value

    def fault(self, cause: str) -> ModelError:
        name = self.stored.name or f"number {self.place}"
        return ModelError(
            f"{self.file}: the node {name} ({self.operator}) is not recognized: {cause}"
        )


class Graph:
    """Every node that it hands out has only the inputs and attributes that are understood."""

    def __init__(self, path: Path) -> None:
        with naming(path, OSError, DecodeError):
            model = onnx.load(path, "protobuf", load_external_data=False)
        self.path, self._opsets = path, {each.domain: each.version for each in model.opset_import}
        self.constants = {
            each.name: constant(path, each, each.name) for each in model.graph.initializer
        }
        self.inputs = {
            each.name: each for each in model.graph.input if each.name not in self.constants
        }
        self.operators = {each.op_type for each in model.graph.node}
        self._makers: dict[str, Node] = {}
        for place, stored in enumerate(model.graph.node):
            with naming(path):
                values = {
                    each.name: onnx.helper.get_attribute_value(each) for each in stored.attribute
                }
            self._add(Node(path, place, stored, values))

    def origin(self, value: str) -> str:
        """Return the value that this one is, but for casts between floats."""
        while (node := self._makers.get(value)) and (
            node.operator == "Identity"
            or (node.operator == "Cast" and node.attributes.get("to") in _FLOATS)
        ):
            value = node[0]
        return value

    def maker(self, value: str) -> Node | None:
        return self._makers.get(self.origin(value))

    def output_index(self, value: str) -> int:
        value = self.origin(value)
        return list(self._makers[value].stored.output).index(value)

    def match(self, value: str, *operators: str, output: int | None = 0) -> Node | None:
        node = self.maker(value)
        if (
            node is None
            or node.operator not in operators
            or output not in (None, self.output_index(value))
        ):
            return None
        known = OPERATORS[node.operator]
        if (
            str(node.stored.domain).replace("ai.onnx", "") != known.domain
            and node.operator not in EITHER_DOMAIN
        ):
            raise node.fault(f"it is of the domain {node.stored.domain}")
        for index, name in enumerate(node.stored.input):
            if name and index not in known.inputs:
                raise node.fault(f"it has the input {name}")
        for name, given in node.attributes.items():
            if known.attributes.get(name) not in (ANY, given):
                raise node.fault(f"its {name} is {given!r:.40}")
        return node

    def expect(self, value: str, *operators: str) -> Node:
        if node := self.match(value, *operators):
            return node
        raise self.unexpected(value, " or ".join(operators))

    def unexpected(self, value: str, wanted: str) -> ModelError:
        if node := self.maker(value):
            return node.fault(f"a text model has {wanted} there")
        return ModelError(
            f"{self.path}: {value!r} is not recognized: a text model has {wanted} there"
        )

    def tensor(self, node: Node, index: int, *shape: int) -> Tensor:
        """Return a constant input, of this shape if one is given."""
        if (found := self.constants.get(self.origin(node[index]))) is None:
            raise (
                self.unexpected(node[index], "a constant")
                if node[index]
                else node.fault("it lacks an input")
            )
        if shape and found.shape != shape:
            raise node.fault(f"{found.label} has the shape {list(found.shape)}, not {list(shape)}")
        return found

    def scalar(self, value: str) -> float | None:
        found = self.constants.get(self.origin(value))
        return float(found.array().item()) if found and found.size == 1 else None

    def scaled(self, value: str) -> tuple[str, float]:
        """Return a value before its product with a number, and that number, which may be 1."""
        node = self.match(value, "Mul", "Div")
        if not node or not (factor := self.scalar(node[1])):
            return value, 1
        return node[0], factor if node.operator == "Mul" else 1 / factor

    def sample(self, value: str, given: Mapping[str, NDArray[Any]]) -> NDArray[Any]:
        """Compute a mask, a length or a repetition from some of the values before it."""
        from onnx.reference import ReferenceEvaluator

        feeds, nodes, waiting = dict(given), set(), [value]
        while waiting:
            if not (name := waiting.pop()) or name in feeds:
                continue
            if name in self.constants:
                feeds[name] = self.constants[name].array()
            elif (node := self._makers.get(name)) is None or node.operator not in PLUMBING:
                raise self.unexpected(name, "only arithmetic on shapes")
            elif node not in nodes:
                nodes.add(node)
                waiting += node.stored.input
        ordered = sorted(nodes, key=lambda node: node.place)
        for node in ordered:
            try:
                with np.errstate(over="ignore"):
                    results: Any = ReferenceEvaluator(node.stored, self._opsets).run(
                        None, {name: feeds[name] for name in node.stored.input if name}
                    )
                feeds.update(zip(node.stored.output, results, strict=True))
            # An operator can fail in any way on the wrong shapes.
            except Exception as error:
                raise node.fault(f"it fails on a sample: {error}") from error
        return feeds[value]

    def _add(self, node: Node) -> None:
        """A graph whose nodes are in order has no circle."""

        def is_known(name: str) -> bool:
            return name in self._makers or name in self.constants or name in self.inputs

        if unknown := [name for name in node.stored.input if name and not is_known(name)]:
            raise node.fault(f"nothing before it makes {unknown[0]}")
        for name in filter(None, node.stored.output):
            if is_known(name):
                raise node.fault(f"{name} is made twice")
            if node.operator == "Constant" and isinstance(
                node.attributes.get("value"), onnx.TensorProto
            ):
                self.constants[name] = constant(self.path, node.attributes["value"], name)
            else:
                self._makers[name] = node
