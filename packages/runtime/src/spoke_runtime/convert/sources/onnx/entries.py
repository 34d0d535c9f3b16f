"""Collects the core's entries as the parts of a graph are recognized."""

import math
from typing import NamedTuple

from ...tensors import Tensor
from .graph import Graph, Node
from .matrices import Linear

# By their names within a layer, or within the model.
Entries = dict[str, float | Tensor]
PLAIN_NORMS = "LayerNormalization", "SimplifiedLayerNormalization"
SKIP_NORMS = "SkipLayerNormalization", "SkipSimplifiedLayerNormalization"


class Branch(NamedTuple):
    """Attention or a feed-forward network, and the value that it reads."""

    node: Node
    input: str
    entries: Entries


class Shared:
    """What the core has once for a whole model, so that every layer has to agree on it."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.numbers: dict[str, float] = {}
        # The entries of each RoPE, by the values that hold its cosines and sines.
        self.ropes: dict[tuple[str, str], Entries] = {}

    def agree(self, node: Node, **numbers: float) -> None:
        for name, value in numbers.items():
            if not math.isfinite(value) or self.numbers.setdefault(name, value) != value:
                raise node.fault(f"its {name} of {value:g} is not that of the other layers")

    def size(self, name: str) -> int:
        return int(self.numbers[name])

    def norm(self, node: Node, name: str, width: int) -> Entries:
        weight, is_skip = (2, True) if node.operator in SKIP_NORMS else (1, False)
        epsilon = node.real("epsilon", 1e-12 if is_skip else 1e-5)
        self.agree(node, norm_epsilon=epsilon, norms_centre="Simplified" not in node.operator)
        entries: Entries = {name: 1, f"{name}.weight": self.graph.tensor(node, weight, width)}
        if node[weight + 1]:
            entries[f"{name}.bias"] = self.graph.tensor(node, weight + 1, width)
        return entries

    def common_input(self, *products: Linear) -> str:
        for each in products:
            if self.graph.origin(each.input) != self.graph.origin(products[0].input):
                raise each.node.fault("it does not read what the products beside it do")
        return products[0].input


def matrix_entries(name: str, product: Linear, *shape: int) -> Entries:
    if product.matrix.shape != shape:
        raise product.node.fault(f"its matrix is {list(product.matrix.shape)}, not {list(shape)}")
    named = {name: product.matrix, f"{name}.bias": product.bias}
    return {key: tensor for key, tensor in named.items() if tensor}
