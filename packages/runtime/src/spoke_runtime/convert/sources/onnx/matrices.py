"""Recognizes a product with a matrix, and a lookup in one."""

from dataclasses import replace
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ...tensors import Tensor, rows_of
from .graph import Graph, Node
from .levels import to_blocks


class Linear(NamedTuple):
    """`matrix` has a row for each output. `input` is the value that it reads."""

    node: Node
    input: str
    matrix: Tensor
    bias: Tensor | None

    def rows(self, start: int, count: int) -> "Linear":
        def cut(tensor: Tensor) -> Tensor:
            shape, rows = (count, *tensor.shape[1:]), slice(start, start + count)
            return replace(tensor, shape=shape, read=lambda: rows_of(tensor.load(), rows))

        if not 0 <= start < start + count <= self.matrix.shape[0]:
            raise self.node.fault("its rows are fewer than the parts that are taken from them")
        return self._replace(matrix=cut(self.matrix), bias=self.bias and cut(self.bias))


def is_linear(graph: Graph, value: str) -> bool:
    added = graph.match(value, "Add")
    if added and graph.origin(added[1]) in graph.constants:
        value = added[0]
    return bool(graph.match(value, "MatMul", "MatMulNBits"))


def linear(graph: Graph, value: str) -> Linear:
    if split := graph.match(value, "Split", output=None):
        whole, index = linear(graph, split[0]), graph.output_index(value)
        count = len(split.stored.output)
        sizes = (
            graph.tensor(split, 1, count).array().tolist()
            if split[1]
            else [whole.matrix.shape[0] // count] * count
        )
        return whole.rows(sum(sizes[:index]), sizes[index])
    added = graph.match(value, "Add")
    node = graph.expect(added[0] if added else value, "MatMul", "MatMulNBits")
    if node.operator == "MatMul" and (restored := graph.match(node[1], "DequantizeLinear")):
        matrix = _dequantized(graph, restored)
    elif node.operator == "MatMul":
        matrix = _transposed(_weights(graph, node, 1))
    else:
        shape = node.whole("N"), node.whole("K")
        matrix = quantized(
            graph, node, (1, 2, 3), shape, node.whole("bits", 4), node.whole("block_size")
        )
    if added and node[5]:
        raise added.fault("the product before it has a bias already")
    owner, index = (added, 1) if added else (node, 5)
    bias = graph.tensor(owner, index, matrix.shape[0]) if owner[index] else None
    return Linear(node, node[0], matrix, bias)


def embedding(graph: Graph, value: str, width: int) -> tuple[Node, Tensor]:
    node = graph.expect(value, "Gather", "GatherBlockQuantized")
    if node.operator == "Gather":
        return node, _weights(graph, node, 0)
    # Where it shares the output's matrix, that is flattened first.
    flattened = graph.match(node[0], "Reshape")
    data = graph.tensor(flattened or node, 0)
    if len(data.shape) < 2 or (
        flattened and graph.tensor(flattened, 1, 2).array()[0] != data.shape[0]
    ):
        raise node.fault(f"{data.label} does not have a row for each token")
    bits, size = node.whole("bits", 4), node.whole("block_size", 128)
    return node, quantized(graph, node, (0, 2, 3), (data.shape[0], width), bits, size, data=data)


def quantized(
    graph: Graph,
    node: Node,
    inputs: tuple[int, int, int],
    shape: tuple[int, int],
    bits: int,
    size: int,
    *,
    data: Tensor | None = None,
    item: int | None = None,
    is_transposed: bool = False,
) -> Tensor:
    """`inputs` are the places of the levels, the scales and the zero points.

    `item` chooses one matrix of a stack.
    """
    if bits not in (2, 4, 8):
        raise node.fault(f"its levels have {bits} bits")
    levels, scales = data or graph.tensor(node, inputs[0]), graph.tensor(node, inputs[1])
    zeros = graph.tensor(node, inputs[2]) if node[inputs[2]] else None

    def by_row(tensor: Tensor) -> NDArray[Any]:
        array = tensor.array() if item is None else tensor.array()[item]
        return (array.T if is_transposed else array).reshape(shape[0], -1)

    def read() -> Any:
        points = by_row(zeros) if zeros else None
        return to_blocks(by_row(levels), by_row(scales), points, bits, size, shape[1])

    return Tensor(levels.file, levels.label, shape, read)


def _weights(graph: Graph, node: Node, index: int) -> Tensor:
    if turned := graph.match(node[index], "Transpose"):
        return _transposed(_weights(graph, turned, 0))
    tensor = graph.tensor(node, index)
    if len(tensor.shape) != 2 or 0 in tensor.shape:
        raise node.fault(f"{tensor.label} is not a matrix")
    return tensor


def _dequantized(graph: Graph, node: Node) -> Tensor:
    """The builder's `use_qdq` has levels of 4 bits, in blocks down each column."""
    levels = _weights(graph, node, 0)
    if node.attributes.get("axis") != 0 or not levels.array().dtype.name.endswith("int4"):
        raise node.fault("its levels are not of 4 bits, in blocks along the first axis")
    shape = levels.shape[1], levels.shape[0]
    return quantized(graph, node, (0, 1, 2), shape, 4, node.whole("block_size"), is_transposed=True)


def _transposed(tensor: Tensor) -> Tensor:
    return replace(tensor, shape=tensor.shape[::-1], read=lambda: tensor.array().T)
