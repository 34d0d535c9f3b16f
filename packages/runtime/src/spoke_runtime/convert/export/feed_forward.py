"""Writes a layer's feed-forward network, or its mixture of experts."""

from typing import Any

import numpy as np

from ..families.design import ACTIVATIONS, CLAMPED_SWIGLU, SOFTMAX_OF_ALL, SPARSE_MIXER
from ..quantization.blocks import COLUMNS
from .nodes import CONTRIBUTED, Nodes
from .weights import in_turns

# A score whose softmax is 0.
_NEVER = -1e30


def write_feed_forward(nodes: Nodes, layer: str, value: str) -> str:
    if nodes.size("experts"):
        return _experts(nodes, layer, value)
    up = nodes.linear(f"{layer}up", value)
    if f"{layer}gate" not in nodes.weights.matrices:
        return nodes.linear(f"{layer}down", _activated(nodes, up))
    gate = _activated(nodes, nodes.linear(f"{layer}gate", value))
    if nodes.size("activation") == CLAMPED_SWIGLU:
        limit = float(nodes.numbers["swiglu_limit"])
        up = nodes.add("Add", nodes.add("Clip", up, -limit, limit), 1.0)
    return nodes.linear(f"{layer}down", nodes.add("Mul", gate, up))


def _activated(nodes: Nodes, value: str) -> str:
    activation, slope = nodes.size("activation"), 1.0
    if activation in (ACTIVATIONS["gelu"], ACTIVATIONS["gelu_new"]):
        return nodes.add(
            "Gelu", value, approximate="none" if activation == ACTIVATIONS["gelu"] else "tanh"
        )
    if activation == ACTIVATIONS["relu"]:
        return nodes.add("Relu", value)
    if activation == ACTIVATIONS["relu2"]:
        return nodes.add("Pow", nodes.add("Relu", value), 2.0)
    if activation == CLAMPED_SWIGLU:
        value = nodes.add("Clip", value, "", float(nodes.numbers["swiglu_limit"]))
        slope = nodes.numbers["swiglu_slope"]
    return nodes.add("Mul", value, nodes.add("Sigmoid", nodes.scaled(value, slope)))


def _experts(nodes: Nodes, layer: str, value: str) -> str:
    count, routing = nodes.size("experts"), nodes.size("routing")
    settings: dict[str, Any] = {
        "domain": CONTRIBUTED,
        "activation_type": "swiglu",
        "swiglu_fusion": 1,
        "k": nodes.size("active_experts"),
        "normalize_routing_weights": int(routing != SOFTMAX_OF_ALL),
        **_swiglu(nodes),
    }
    scores, total = nodes.linear(f"{layer}router", value), None
    if routing == SPARSE_MIXER:
        scores, total = _sparse_mixer(nodes, scores)
    inputs = [value, nodes.add("Reshape", scores, [-1, count])]
    bits = nodes.weights.matrices[f"{layer}experts"].bits
    for name, parts in ("up", ("gate", "up")), ("down", ("down",)):
        stack, arrays = f"{layer}experts.{name}", nodes.weights.arrays
        if f"{layer}experts.0.{name}.bias" in arrays:
            biases = (
                [arrays[f"{layer}experts.{at}.{part}.bias"] for part in parts]
                for at in range(count)
            )
            arrays[f"{stack}.bias"] = np.stack([in_turns(each) for each in biases])
        inputs += [stack, *[f"{stack}.scales"] * bool(bits), nodes.vector(f"{stack}.bias")]
    if bits:
        settings |= {"expert_weight_bits": bits, "block_size": COLUMNS}
    mixed = nodes.add("QMoE" if bits else "MoE", *inputs, **settings)
    return nodes.add("Mul", mixed, total) if total else mixed


def _swiglu(nodes: Nodes) -> dict[str, float]:
    slope, offset, limit = 1.0, 0.0, float(np.finfo(np.float32).max)
    if nodes.size("activation") == CLAMPED_SWIGLU:
        slope, offset, limit = nodes.numbers["swiglu_slope"], 1.0, nodes.numbers["swiglu_limit"]
    elif nodes.size("activation") != ACTIVATIONS["silu"]:
        raise ValueError("onnxruntime's experts have no activation but SwiGLU")
    return {
        "activation_alpha": float(slope),
        "activation_beta": offset,
        "swiglu_limit": float(limit),
    }


def _sparse_mixer(nodes: Nodes, scores: str) -> tuple[str, str]:
    """onnxruntime's CPU lacks it. Return scores whose softmax has its shares, and their total."""
    add, jitter = nodes.add, 2 * float(nodes.numbers["router_jitter"])
    everyone = add("Range", 0, nodes.size("experts"), 1)
    chosen: str | float = _NEVER
    left, weights = scores, []
    for _ in range(nodes.size("active_experts")):
        best = add("TopK", left, [1], outputs=2)
        gap = add("Div", add("Sub", best, scores), add("Max", add("Abs", scores), best))
        rivals = add("Where", add("Greater", gap, jitter), _NEVER, left)
        weights.append(add("ReduceMax", add("Softmax", rivals), [-1]))
        is_best = add("Equal", everyone, f"{best}:1")
        chosen, left = (
            add("Where", is_best, add("Log", weights[-1]), chosen),
            add("Where", is_best, _NEVER, left),
        )
    return str(chosen), add("Sum", *weights)
