"""How a matrix is stored at each precision."""

from typing import Any

from numpy.typing import NDArray

from .blocks import Blocks, quantize
from .weights_file import WeightsWriter

PRECISIONS = "int8", "int4", "fp16", "fp32"
# With fewer tokens, the tiles that are read again are too much of the output matrix.
_FEWEST_DRAFTED = 16_384


def store(writer: WeightsWriter, name: str, matrix: NDArray[Any] | Blocks, precision: str) -> None:
    """Store a matrix. One that is quantized already keeps its values."""
    if isinstance(matrix, Blocks):
        writer.blocks(name, matrix)
    elif precision.startswith("fp"):
        writer.reals(name, matrix, precision)
    elif name.endswith(".router"):
        writer.reals(name, matrix)
    else:
        is_coarse = precision == "int4" and name not in ("embedding", "output")
        writer.blocks(name, quantize(matrix, 4 if is_coarse else 8))


def store_draft(writer: WeightsWriter, output: NDArray[Any] | Blocks, precision: str) -> None:
    """Add a 4-bit copy of an output matrix that has no bias, where that saves time."""
    if isinstance(output, Blocks) or precision.startswith("fp") or len(output) < _FEWEST_DRAFTED:
        return
    writer.blocks("output_draft", quantize(output, 4))
