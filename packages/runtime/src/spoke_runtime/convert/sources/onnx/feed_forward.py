"""Recognizes a layer's feed-forward network, or its mixture of experts."""

import math
from dataclasses import replace

from ...families.design import ACTIVATIONS, CLAMPED_SWIGLU, SOFTMAX_OF_ALL, SOFTMAX_OF_BEST
from ...tensors import Tensor, rows_of
from .entries import Branch, Shared, matrix_entries
from .graph import Graph, Node
from .matrices import Linear, linear, quantized

EXPERTS = "MoE", "QMoE"
# The places of the weights, the scales, the zero points and the biases of each stack.
_PLACES = {"MoE": ((2, -1, -1, 3), (4, -1, -1, 5)), "QMoE": ((2, 3, 11, 4), (5, 6, 12, 7))}


def read_network(shared: Shared, down: Linear) -> Branch:
    graph, (width, inner) = shared.graph, (shared.size("width"), down.matrix.shape[1])
    products = {}
    if activated := _activation(graph, down.input):
        products["up"] = linear(graph, activated[1])
    else:
        gated = graph.expect(down.input, "Mul")
        if not (activated := _activation(graph, gated[0])):
            raise graph.unexpected(gated[0], "an activation")
        products = {"gate": linear(graph, activated[1]), "up": linear(graph, gated[1])}
    shared.agree(down.node, activation=ACTIVATIONS[activated[0]], inner_width=inner, experts=0)
    entries = matrix_entries("down", down, width, inner)
    for name, product in products.items():
        entries |= matrix_entries(name, product, inner, width)
    return Branch(down.node, shared.common_input(*products.values()), entries)


def _activation(graph: Graph, value: str) -> tuple[str, str] | None:
    """Return the name of the activation that makes a value, and its input."""
    if node := graph.match(value, "Gelu", "FastGelu"):
        is_tanh = node.operator == "FastGelu" or node.attributes.get("approximate") == b"tanh"
        return "gelu_new" if is_tanh else "gelu", node[0]
    if node := graph.match(value, "Relu"):
        return "relu", node[0]
    if (node := graph.match(value, "Pow")) and graph.scalar(node[1]) == 2:
        return "relu2", graph.expect(node[0], "Relu")[0]
    node = graph.match(value, "Mul")
    if node and (sigmoid := graph.match(node[1], "Sigmoid")) and sigmoid[0] == node[0]:
        return "silu", node[0]
    return None


def read_experts(shared: Shared, node: Node) -> Branch:
    graph, width = shared.graph, shared.size("width")
    router = linear(graph, graph.expect(node[1], "Reshape")[0])
    count, stack = router.matrix.shape[0], graph.tensor(node, 2)
    if (
        len(stack.shape) != 3
        or stack.shape[0] != count
        or node.attributes.get("swiglu_fusion") != 1
    ):
        raise node.fault("it is not a stack of experts whose gate and up rows take turns")
    inner = stack.shape[1] // 2
    routing = (
        SOFTMAX_OF_BEST if node.attributes.get("normalize_routing_weights") else SOFTMAX_OF_ALL
    )
    shared.agree(
        node, experts=count, active_experts=node.whole("k", 1), inner_width=inner, routing=routing
    )
    shared.agree(node, **_swiglu(node))
    entries = matrix_entries("router", router, count, width)
    first, second = _PLACES[node.operator]
    for index in range(count):
        for ending, tensor in _expert(graph, node, first, index, count, (2 * inner, width)).items():
            for start, name in enumerate(["gate", "up"]):
                entries[f"experts.{index}.{name}{ending}"] = _every_other(tensor, start)
        for ending, tensor in _expert(graph, node, second, index, count, (width, inner)).items():
            entries[f"experts.{index}.down{ending}"] = tensor
    return Branch(node, shared.common_input(router._replace(input=node[0]), router), entries)


def _swiglu(node: Node) -> dict[str, float]:
    slope, offset = node.real("activation_alpha", 1), node.real("activation_beta", 0)
    limit = node.real("swiglu_limit", math.inf)
    if node.attributes.get("activation_type") == b"swiglu":
        if offset == 1 and limit > 0:
            return {
                "activation": CLAMPED_SWIGLU,
                "swiglu_limit": min(limit, 1e30),
                "swiglu_slope": slope,
            }
        if (slope, offset) == (1, 0) and limit > 1e30:
            return {"activation": ACTIVATIONS["silu"]}
    raise node.fault("its activation is not a known form of SwiGLU")


def _expert(
    graph: Graph,
    node: Node,
    places: tuple[int, int, int, int],
    index: int,
    count: int,
    shape: tuple[int, int],
) -> dict[str, Tensor]:
    """Return one expert's matrix, and its bias, by the endings of their names."""

    def item(place: int, *own: int) -> Tensor:
        stack = graph.tensor(node, place, count, *own)
        return replace(stack, shape=own, read=lambda: stack.array()[index])

    if node.operator == "MoE":
        matrix = item(places[0], *shape)
    else:
        if any(node[at] and graph.tensor(node, at).shape[:1] != (count,) for at in places[:3]):
            raise node.fault(f"a stack does not hold {count} experts")
        size = node.whole("block_size", 0, least=0) or shape[1]
        matrix = quantized(
            graph, node, places[:3], shape, node.whole("expert_weight_bits", 4), size, item=index
        )
    return {"": matrix} | ({".bias": item(places[3], shape[0])} if node[places[3]] else {})


def _every_other(tensor: Tensor, start: int) -> Tensor:
    shape = tensor.shape[0] // 2, *tensor.shape[1:]
    return replace(tensor, shape=shape, read=lambda: rows_of(tensor.load(), slice(start, None, 2)))
