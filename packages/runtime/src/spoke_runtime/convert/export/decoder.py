"""Writes the forward pass as an ONNX graph, with the inputs that onnxruntime-genai gives it."""

import onnx

from .attention import AttentionWriter
from .feed_forward import write_feed_forward
from .nodes import CONTRIBUTED, Nodes
from .weights import OnnxWeights

_OPSET, _IR_VERSION = 21, 10


def context_of(weights: OnnxWeights) -> int:
    """A table cannot hold dynamic RoPE, which is that of the trained context until it ends."""
    grows = weights.numbers.get("ropes.0.growth")
    return int(weights.numbers["ropes.0.short_length" if grows else "context"])


def write_decoder(weights: OnnxWeights) -> onnx.ModelProto:
    nodes = Nodes(weights)
    _forward(nodes)
    describe, types = onnx.helper.make_tensor_value_info, onnx.TensorProto

    def caches(name: str, length: str) -> list[onnx.ValueInfoProto]:
        shape: list[str | int] = [
            "batch_size",
            nodes.size("kv_heads"),
            length,
            nodes.size("head_width"),
        ]
        names = (
            f"{name}.{at}.{part}" for at in range(nodes.size("layers")) for part in ("key", "value")
        )
        return [describe(each, types.FLOAT, shape) for each in names]

    inputs = [
        describe("input_ids", types.INT64, ["batch_size", "sequence_length"]),
        describe("attention_mask", types.INT64, ["batch_size", "total_sequence_length"]),
        *caches("past_key_values", "past_sequence_length"),
    ]
    outputs = [
        describe(
            "logits", types.FLOAT, ["batch_size", "sequence_length", nodes.size("vocabulary")]
        ),
        *caches("present", "total_sequence_length"),
    ]
    graph = onnx.helper.make_graph(
        nodes.made, "decoder", inputs, outputs, [*weights.initializers.values()]
    )
    opsets = [onnx.helper.make_opsetid("", _OPSET), onnx.helper.make_opsetid(CONTRIBUTED, 1)]
    return onnx.helper.make_model(
        graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="spoke-runtime"
    )


def _forward(nodes: Nodes) -> None:
    numbers, width = nodes.numbers, nodes.size("width")
    attention = AttentionWriter(nodes, context_of(nodes.weights))

    def with_branch(stream: str, branch: str, norm: str) -> str:
        branch = nodes.scaled(nodes.norm(norm, branch, width), numbers["residual_scale"])
        return nodes.add("Add", stream, branch)

    stream = nodes.scaled(nodes.embedding("input_ids"), numbers["embedding_scale"])
    for index in range(nodes.size("layers")):
        nodes.scope = layer = f"layers.{index}."
        normed = nodes.norm(f"{layer}attention_norm", stream, width)
        mixed = attention.write(index, normed)
        if f"{layer}attention_norm" in numbers and f"{layer}feed_forward_norm" not in numbers:
            both = nodes.add("Add", mixed, write_feed_forward(nodes, layer, normed))
            stream = with_branch(stream, both, norm="")
            continue
        stream = with_branch(stream, mixed, f"{layer}attention_out_norm")
        normed = nodes.norm(f"{layer}feed_forward_norm", stream, width)
        stream = with_branch(
            stream, write_feed_forward(nodes, layer, normed), f"{layer}feed_forward_out_norm"
        )
    nodes.scope = ""
    logits, cap = (
        nodes.linear("output", nodes.norm("output_norm", stream, width)),
        numbers.get("logit_cap"),
    )
    if cap:
        logits = nodes.add("Tanh", nodes.add("Div", logits, float(cap)))
    nodes.add(
        "Identity", nodes.scaled(logits, numbers["logit_scale"] * (cap or 1)), outputs=["logits"]
    )
