"""Recognizes a layer's attention, with its RoPE and the norms of its heads."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray

from ...tensors import Tensor
from .constants import constant
from .entries import PLAIN_NORMS, Branch, Entries, Shared, matrix_entries
from .graph import Graph, Node
from .matrices import Linear, linear

OPERATORS = "GroupQueryAttention", "MultiHeadAttention"
# The tokens of a sample's step.
_STEP = 3
_REARRANGING = "Concat", "Expand", "Reshape", "Transpose", "Unsqueeze"


class _Part(NamedTuple):
    """Queries, keys or values, with what is done to them on the way."""

    product: Linear
    turning: Node | None = None
    norm: Node | None = None
    is_by_head: bool = True
    limit: float = 0


class AttentionReader:
    """`names` are those of the graph's inputs, by their roles in genai_config.json."""

    def __init__(self, shared: Shared, names: dict[str, str], context: int) -> None:
        self._shared, self._graph, self._names, self._context = shared, shared.graph, names, context
        self._checked: set[str] = set()
        self._pasts: set[str] = set()

    def read(self, out: Linear, node: Node) -> Branch:
        graph, shared, heads = self._graph, self._shared, node.whole("num_heads")
        width, size = shared.size("width"), max(out.matrix.shape[1] // heads, 1)
        is_grouped = node.operator == "GroupQueryAttention"
        parts = self._grouped(node, heads, size) if is_grouped else self._masked(node, heads, size)
        kv_heads = max(parts[1].product.matrix.shape[0] // size, 1)
        if node.whole("kv_num_heads", kv_heads) != kv_heads or heads % kv_heads:
            raise node.fault("its heads do not fit its matrices")
        shared.agree(node, heads=heads, kv_heads=kv_heads, head_width=size)
        shared.agree(node, attention_scale=node.real("scale", 0) or size**-0.5)
        shared.agree(node, attention_cap=node.real("softcap", 0))

        entries = matrix_entries("attention_out", out, width, heads * size)
        for name, part, count in zip(
            ("query", "key", "value"), parts, (heads, kv_heads, kv_heads), strict=True
        ):
            entries |= matrix_entries(name, part.product, count * size, width)
            shared.agree(node, qkv_limit=part.limit)
            if name == "value" and (stray := part.norm or part.turning):
                raise stray.fault("it changes the values")
            if part.norm:
                shared.agree(part.norm, norms_span_heads=not part.is_by_head)
                entries |= shared.norm(
                    part.norm, f"{name}_norm", size if part.is_by_head else count * size
                )
        ropes = {self._turning(part.turning, size) for part in parts[:2]}
        if node.attributes.get("do_rotary") and ropes == {None}:
            ropes = {self._rope(node, 7, "rotary_interleaved", size)}
        elif node.attributes.get("do_rotary") or len(ropes) > 1:
            raise node.fault("its queries and keys are not turned once, and alike")
        if (rope := ropes.pop()) is not None:
            entries["rope"] = rope
        if node.attributes.get("local_window_size", -1) != -1:
            entries["window"] = node.whole("local_window_size")
        if node[11]:
            entries["sinks"] = graph.tensor(node, 11, heads)
        return Branch(node, shared.common_input(*(part.product for part in parts)), entries)

    def _grouped(self, node: Node, heads: int, size: int) -> list[_Part]:
        self._take_pasts(node, node[3], node[4])
        self._require(node[5], self._context - 1, "the length less one")
        self._require(node[6], self._context, "the length")
        if node[1] or node[2]:
            return [self._part(node[index], size) for index in range(3)]
        packed, queries, keys = (
            linear(self._graph, node[0]),
            heads * size,
            node.whole("kv_num_heads") * size,
        )
        places = (
            (0, queries),
            (queries, keys),
            (queries + keys, packed.matrix.shape[0] - queries - keys),
        )
        return [_Part(packed.rows(*place)) for place in places]

    def _masked(self, node: Node, heads: int, size: int) -> list[_Part]:
        if node[5] not in self._checked and (node[5] or not node.attributes.get("unidirectional")):
            # The builder's mask serves a first prompt, and then one token at a time.
            for known, length in (0, _STEP), (self._context - 1, self._context):
                is_hidden = np.arange(length) > np.arange(known, length)[:, None]
                mask = (
                    self._graph.sample(node[5], self._inputs(known, length))
                    if node[5]
                    else np.zeros(1)
                )
                if (
                    mask.shape[-2:] != is_hidden.shape
                    or not np.where(is_hidden, mask < -1e4, mask == 0).all()
                ):
                    raise node.fault("its mask is not that of a causal model")
            self._checked.add(node[5])
        if node[6] or node[7]:
            self._take_pasts(node, node[6], node[7])
            return [self._part(node[index], size) for index in range(3)]
        return [
            self._part(node[0], size),
            *(self._repeated(node, index, heads, size) for index in (1, 2)),
        ]

    def _repeated(self, node: Node, index: int, heads: int, size: int) -> _Part:
        """The builder joins the cache to the new keys or values itself, and repeats their heads."""
        graph, value, past = self._graph, node[index], ""
        while (step := graph.maker(value)) and step.operator in _REARRANGING:
            if step.operator == "Concat":
                past = step[0]
            value = step[step.operator == "Concat"]
            if past and step.operator == "Reshape":
                break
        self._take_pasts(node, past)
        part = self._part(value, size)
        kv_heads = max(part.product.matrix.shape[0] // size, 1)
        whole = np.arange(2 * _STEP * kv_heads * size, dtype=np.float32).reshape(
            1, -1, kv_heads, size
        )
        given = {
            past: whole[:, :_STEP].swapaxes(1, 2),
            value: whole[:, _STEP:].reshape(1, _STEP, -1),
        }
        expected = whole.repeat(heads // kv_heads, axis=2).reshape(1, 2 * _STEP, -1)
        if not np.array_equal(graph.sample(node[index], given), expected):
            raise node.fault("its keys or values are not the cache's, repeated for each head")
        return part

    def _part(self, value: str, size: int) -> _Part:
        graph, limit = self._graph, 0.0
        if turning := graph.match(value, "RotaryEmbedding"):
            value = turning[0]
        joined = graph.match(value, "Reshape")
        norm = graph.expect(joined[0], *PLAIN_NORMS) if joined else graph.match(value, *PLAIN_NORMS)
        value = norm[0] if norm else value
        if joined:
            split = graph.expect(value, "Reshape")
            if (
                graph.tensor(split, 1).array().tolist() != [0, -1, size]
                or graph.tensor(joined, 1, 3).array()[0]
            ):
                raise split.fault("it does not split rows into heads")
            value = split[0]
        if clip := graph.match(value, "Clip"):
            value, limit = clip[0], graph.scalar(clip[2]) or 0
            if limit <= 0 or graph.scalar(clip[1]) != -limit:
                raise clip.fault("its limits are not a number and its negative")
        return _Part(linear(graph, value), turning, norm, bool(joined), limit)

    def _turning(self, node: Node | None, size: int) -> int | None:
        if node is None:
            return None
        self._require(node[1], np.arange(self._context - _STEP, self._context), "the positions")
        index = self._rope(node, 2, "interleaved", size)
        pairs = [*self._shared.ropes.values()][index]["pairs"]
        if 2 * np.array(pairs) != (node.whole("rotary_embedding_dim", 0, least=0) or size):
            raise node.fault("its tables do not fit the part of a head that it turns")
        return index

    def _rope(self, node: Node, first: int, interleaves: str, size: int) -> int:
        """Return the number of the RoPE whose tables are the node's inputs from `first` on."""
        graph, ropes = self._graph, self._shared.ropes
        self._shared.agree(node, rope_interleaves=node.whole(interleaves, 0, least=0))
        key = graph.origin(node[first]), graph.origin(node[first + 1])
        if key not in ropes:
            if choice := graph.match(key[0], "If"):
                ropes[key] = self._long_rope(choice, key[1], size)
            else:
                tables = graph.tensor(node, first), graph.tensor(node, first + 1)
                ropes[key] = _table("table", node, *tables, self._context, size)
        return list(ropes).index(key)

    def _long_rope(self, choice: Node, sines: str, size: int) -> Entries:
        graph = self._graph
        condition = graph.expect(choice[0], "Greater")
        self._require(condition[0], self._context, "the length")
        length = int(graph.scalar(condition[1]) or 0)
        if length < 1 or graph.match(sines, "If", output=1) is not choice:
            raise choice.fault("it does not choose both tables by the length")
        short = _branch_tables(graph, choice, "else_branch")
        entries = _table("table", choice, *short, min(length, self._context), size)
        if length < self._context:
            long = _branch_tables(graph, choice, "then_branch")
            entries |= _table("long_table", choice, *long, self._context, size) | {
                "short_length": length
            }
        return entries

    def _take_pasts(self, node: Node, *pasts: str) -> None:
        for past in pasts:
            if past not in self._graph.inputs or past in self._pasts:
                raise node.fault("it does not have a cache of its own")
            self._pasts.add(past)

    def _require(self, value: str, expected: int | NDArray[Any], meaning: str) -> None:
        if (key := f"{value} {meaning}") not in self._checked:
            if (
                not value
                or self._graph.sample(value, self._inputs(self._context - _STEP, self._context))
                .ravel()
                .tolist()
                != np.ravel(expected).tolist()
            ):
                raise self._graph.unexpected(value, meaning)
            self._checked.add(key)

    def _inputs(self, known: int, length: int) -> dict[str, NDArray[Any]]:
        """Return the graph's inputs for a step from `known` tokens to `length`."""
        caches = dict.fromkeys(self._graph.inputs, np.broadcast_to(np.float32(0), (1, 1, known, 1)))
        return caches | {
            self._names["input_ids"]: np.zeros((1, length - known), np.int64),
            self._names["attention_mask"]: np.ones((1, length), np.int64),
            self._names["position_ids"]: np.arange(known, length, dtype=np.int64)[None],
        }


def _branch_tables(graph: Graph, choice: Node, name: str) -> tuple[Tensor, Tensor]:
    branch = choice.attributes.get(name)
    if isinstance(branch, onnx.GraphProto):
        constants = (
            each
            for each in branch.node
            if each.op_type == "Constant" and each.attribute and each.output
        )
        made = {each.output[0]: each.attribute[0].t for each in constants}
        tables = [
            constant(graph.path, made[each.name], each.name)
            for each in branch.output
            if each.name in made
        ]
        if len(tables) == len(branch.output) == 2:
            return tables[0], tables[1]
    raise choice.fault("its branches are not two constant tables")


def _table(name: str, node: Node, cosines: Tensor, sines: Tensor, rows: int, size: int) -> Entries:
    """The graph's own tables count, since its builder may have misread the model's settings."""
    shape = cosines.shape
    if shape != sines.shape or len(shape) != 2 or shape[0] < rows or not 0 < 2 * shape[1] <= size:
        raise node.fault(f"its tables of {list(shape)} do not fit {rows} positions of its heads")

    def read() -> NDArray[Any]:
        return np.hstack([cosines.floats()[:rows], sines.floats()[:rows]])

    return {"pairs": shape[1], name: replace(cosines, shape=(rows, 2 * shape[1]), read=read)}
