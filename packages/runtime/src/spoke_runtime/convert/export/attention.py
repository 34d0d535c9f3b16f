"""Writes a layer's attention."""

import math
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from .nodes import CONTRIBUTED, Nodes

# onnxruntime's attention on a CPU takes only heads of a multiple of this.
_HEAD_STEP, _TURNED_STEP = 8, 16


class AttentionWriter:
    def __init__(self, nodes: Nodes, context: int) -> None:
        self._nodes, self._context = nodes, context
        self._length = nodes.add("Gather", nodes.add("Shape", "attention_mask"), 1)
        self._total = nodes.add("Cast", self._length, to=onnx.TensorProto.INT32)
        lengths = nodes.add("ReduceSum", "attention_mask", [1], keepdims=0)
        self._known = nodes.add("Cast", nodes.add("Sub", lengths, 1), to=onnx.TensorProto.INT32)
        self._ropes: dict[int, tuple[str, str]] = {}

    def write(self, index: int, value: str) -> str:
        nodes, numbers, layer = self._nodes, self._nodes.numbers, f"layers.{index}."
        if (size := nodes.size("head_width")) % (
            _TURNED_STEP if f"{layer}rope" in numbers else _HEAD_STEP
        ):
            raise ValueError(f"onnxruntime's attention does not take heads of width {size}")
        inputs = [self._part(layer + name, value) for name in ("query", "key", "value")]
        inputs += [f"past_key_values.{index}.key", f"past_key_values.{index}.value"]
        tables = self._rope(nodes.size(f"{layer}rope")) if f"{layer}rope" in numbers else ("", "")
        settings: dict[str, Any] = {
            "domain": CONTRIBUTED,
            "outputs": [f"/{layer}attention", f"present.{index}.key", f"present.{index}.value"],
            "num_heads": nodes.size("heads"),
            "kv_num_heads": nodes.size("kv_heads"),
            "scale": float(numbers["attention_scale"]),
            "do_rotary": int(bool(tables[0])),
            "rotary_interleaved": nodes.size("rope_interleaves"),
        }
        if block := nodes.size(f"{layer}sparse_block"):
            lengths = (
                self._total,
                nodes.add("Add", self._known, nodes.add("Cast", 1, to=onnx.TensorProto.INT32)),
            )
            mixed = nodes.add(
                "SparseAttention",
                *inputs,
                *self._layout(layer),
                *lengths,
                *tables,
                sparse_block_size=block,
                **settings,
            )
        else:
            sinks = nodes.vector(f"{layer}sinks")
            inputs += [self._known, self._total, *tables, *(["", "", sinks] if sinks else [])]
            window, cap = nodes.size(f"{layer}window") or -1, float(numbers.get("attention_cap", 0))
            mixed = nodes.add(
                "GroupQueryAttention", *inputs, local_window_size=window, softcap=cap, **settings
            )
        return nodes.linear(f"{layer}attention_out", mixed)

    def _part(self, name: str, value: str) -> str:
        nodes = self._nodes
        value, rows = nodes.linear(name, value), nodes.weights.matrices[name].rows
        if limit := float(nodes.numbers.get("qkv_limit", 0)):
            value = nodes.add("Clip", value, -limit, limit)
        if nodes.size("norms_span_heads") or not nodes.size(f"{name}_norm"):
            return nodes.norm(f"{name}_norm", value, rows)
        size = nodes.size("head_width")
        by_head = nodes.norm(f"{name}_norm", nodes.add("Reshape", value, [0, -1, size]), size)
        return nodes.add("Reshape", by_head, [0, -1, rows])

    def _rope(self, index: int) -> tuple[str, str]:
        """Return the values that hold the cosines and the sines."""
        nodes, name = self._nodes, f"ropes.{index}"
        if index not in self._ropes:
            length = min(nodes.size(f"{name}.short_length") or self._context, self._context)
            short = self._tables(name, length, is_long=False)
            if length == self._context:
                self._ropes[index] = (
                    nodes.weights.write(f"{name}.cos", short[0]),
                    nodes.weights.write(f"{name}.sin", short[1]),
                )
            else:
                branches = {
                    "then_branch": _branch(
                        f"{name}.long", self._tables(name, self._context, is_long=True)
                    ),
                    "else_branch": _branch(f"{name}.short", short),
                }
                cosines = nodes.add(
                    "If", nodes.add("Greater", self._length, length), outputs=2, **branches
                )
                self._ropes[index] = cosines, f"{cosines}:1"
        return self._ropes[index]

    def _tables(self, name: str, length: int, is_long: bool) -> list[NDArray[np.float32]]:
        arrays, numbers = self._nodes.weights.arrays, self._nodes.numbers
        if name not in arrays:
            tables = np.hsplit(arrays[f"{name}.long_table" if is_long else f"{name}.table"], 2)
        else:
            scale = numbers.get(f"{name}.scale", 1)
            scale = float(numbers.get(f"{name}.long_scale", scale) if is_long else scale)
            angles = (
                np.arange(length, dtype=np.float32)[:, None]
                * arrays[f"{name}.long" if is_long else name]
            )
            tables = [np.cos(angles) * scale, np.sin(angles) * scale]
        if (turned := 2 * tables[0].shape[1]) % _TURNED_STEP:
            raise ValueError(f"onnxruntime's RoPE does not turn {turned} values of a head")
        return tables

    def _layout(self, layer: str) -> tuple[str, str]:
        """Return which blocks each head sees, in compressed rows."""
        nodes = self._nodes
        block, local, stride, step = (
            nodes.size(f"{layer}sparse_{each}")
            for each in ("block", "local", "stride", "head_step")
        )
        keys = np.arange(math.ceil(self._context / block))
        behind = keys[:, None] - keys
        rows, columns = [], []
        # The heads' patterns repeat, and onnxruntime takes them in turn.
        for head in range(nodes.size("heads") if nodes.size("heads") % stride else stride):
            seen = (behind >= 0) & ((behind < local) | ((keys + head * step + 1) % stride == 0))
            rows.append([0, *seen.sum(axis=1).cumsum()])
            columns.append(seen.nonzero()[1])
        longest = max(map(len, columns))
        padded = [np.pad(each, (0, longest - len(each)), constant_values=-1) for each in columns]
        write = nodes.weights.write
        return write("sparse_rows", np.array(rows, np.int32)), write(
            "sparse_columns", np.array(padded, np.int32)
        )


def _branch(name: str, tables: list[NDArray[np.float32]]) -> onnx.GraphProto:
    helper, names = onnx.helper, [f"{name}.cos", f"{name}.sin"]
    constants = [
        helper.make_node("Constant", [], [each], value=onnx.numpy_helper.from_array(table))
        for each, table in zip(names, tables, strict=True)
    ]
    outputs = [helper.make_tensor_value_info(each, onnx.TensorProto.FLOAT, None) for each in names]
    return helper.make_graph(constants, name, [], outputs)
