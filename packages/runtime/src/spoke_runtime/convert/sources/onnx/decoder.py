"""Walks a graph from its logits back to its ids. Every node on the way must be understood."""

from . import attention, feed_forward
from .entries import PLAIN_NORMS, SKIP_NORMS, Branch, Entries, Shared, matrix_entries
from .graph import Graph, Node
from .matrices import embedding, is_linear, linear

# A place in the residual stream: the node whose first two inputs add up to it, or else a value.
_Point = Node | str
_SKIP_SUM = 3


def read_decoder(graph: Graph, names: dict[str, str], context: int) -> Entries:
    """`names` are those of the graph's inputs and its logits, by their roles."""
    return _Decoder(graph, names, context).read()


class _Decoder:
    def __init__(self, graph: Graph, names: dict[str, str], context: int) -> None:
        self._graph, self._names, self._shared = graph, names, Shared(graph)
        self._attention = attention.AttentionReader(self._shared, names, context)
        self._shared.numbers["context"] = context

    def read(self) -> Entries:
        graph, shared = self._graph, self._shared
        output = linear(graph, self._before_caps(self._names["logits"]))
        size, width = output.matrix.shape
        shared.agree(output.node, vocabulary=size, width=width)
        entries, point = self._normed(output.input, "output_norm")
        entries |= matrix_entries("output", output, size, width)

        layers = []
        while isinstance(point, Node):
            layer, point = self._layer(point)
            layers.append(layer)
        value, scale = graph.scaled(point)
        lookup, table = embedding(graph, value, width)
        if lookup[1] != self._names["input_ids"] or table.shape != (size, width) or not layers:
            raise lookup.fault("it does not look the ids up, in a table that fits the layers")
        shared.agree(lookup, embedding_scale=scale, layers=len(layers))
        if table.label == output.matrix.label:
            del entries["output"]

        if not shared.numbers["experts"]:
            del shared.numbers["experts"]
        entries = {**shared.numbers, "embedding": table, **entries}
        for prefix, parts in ("ropes", [*shared.ropes.values()]), ("layers", layers[::-1]):
            for index, part in enumerate(parts):
                entries |= {f"{prefix}.{index}.{name}": each for name, each in part.items()}
        return entries

    def _before_caps(self, logits: str) -> str:
        """Note the scale and the soft cap of the logits, and return the value before them."""
        graph = self._graph
        value, scale = graph.scaled(logits)
        if tanh := graph.match(value, "Tanh"):
            value, inverse = graph.scaled(tanh[0])
            if inverse <= 0:
                raise tanh.fault("it is not a soft cap")
            self._shared.numbers["logit_cap"], scale = 1 / inverse, scale * inverse
        self._shared.numbers["logit_scale"] = scale
        return value

    def _point(self, value: str) -> _Point:
        graph = self._graph
        return (
            graph.match(value, "Add")
            or graph.match(value, *SKIP_NORMS, output=_SKIP_SUM)
            or graph.origin(value)
        )

    def _normed(self, value: str, name: str) -> tuple[Entries, _Point]:
        """Return the norm that makes a value, if any, and the point that it reads."""
        if not (node := self._graph.match(value, *PLAIN_NORMS, *SKIP_NORMS)):
            return {}, self._point(value)
        entries = self._shared.norm(node, name, self._shared.size("width"))
        return entries, node if node.operator in SKIP_NORMS else self._point(node[0])

    def _layer(self, end: Node) -> tuple[Entries, _Point]:
        """Return the layer that ends in this sum, and the point at which it starts."""
        graph = self._graph
        both = None if is_linear(graph, end[1]) else graph.match(end[1], "Add")
        if both:
            start = self._point(end[0])
            first, second = (
                self._branch(both, 0, "attention"),
                self._branch(both, 1, "feed_forward"),
            )
            entries = first.entries | second.entries | self._input(first, "attention", start)
            if (
                graph.origin(first.input) != graph.origin(second.input)
                or "attention_norm" not in entries
            ):
                raise both.fault("its two branches do not read one norm")
            return entries, start
        second, middle = self._branch(end, 1, "feed_forward"), self._point(end[0])
        if not isinstance(middle, Node):
            raise graph.unexpected(middle, "the sum after attention")
        first, start = self._branch(middle, 1, "attention"), self._point(middle[0])
        entries = first.entries | self._input(first, "attention", start)
        entries |= second.entries | self._input(second, "feed_forward", middle)
        if "attention_norm" in entries and "feed_forward_norm" not in entries:
            raise second.node.fault("only attention has a norm before it")
        return entries, start

    def _input(self, branch: Branch, kind: str, point: _Point) -> Entries:
        entries, read = self._normed(branch.input, f"{kind}_norm")
        if read != point:
            raise self._graph.unexpected(branch.input, "the residual stream or its norm")
        return entries

    def _branch(self, total: Node, index: int, kind: str) -> Branch:
        graph, shared = self._graph, self._shared
        value, scale = graph.scaled(total[index])
        shared.agree(total, residual_scale=scale)
        entries: Entries = {}
        if norm := graph.match(value, *PLAIN_NORMS):
            value, entries = norm[0], shared.norm(norm, f"{kind}_out_norm", shared.size("width"))
        if kind == "attention":
            out = linear(graph, value)
            branch = self._attention.read(out, graph.expect(out.input, *attention.OPERATORS))
        elif experts := graph.match(value, *feed_forward.EXPERTS):
            branch = feed_forward.read_experts(shared, experts)
        else:
            branch = feed_forward.read_network(shared, linear(graph, value))
        return branch._replace(entries=branch.entries | entries)
