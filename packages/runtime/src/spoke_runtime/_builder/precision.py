"""How a matrix is stored at each precision."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .blocks import Blocks, quantize
from .weights_file import WeightsWriter

PRECISIONS = "int8", "int4", "fp16", "fp32"
# How many tiles of 16 logits are computed again after a draft of the output matrix. The error of
# the others is then small beside that of the layers.
_REFINED_TILES = {"int8": 384, "int4": 64}


def store(writer: WeightsWriter, name: str, matrix: NDArray[Any] | Blocks, precision: str) -> str:
    """Store a matrix, and return its precision. One that is quantized already keeps its values."""
    if not isinstance(matrix, Blocks):
        if name.endswith(".router"):
            precision = "fp32"
        if precision.startswith("fp"):
            writer.reals(name, matrix, precision)
            return precision
        if precision == "int4" and name not in ("embedding", "output"):
            # At 8 bits, this would cost the inputs more precision than it gives the weights.
            matrix = quantize(matrix, 4, evens_columns=True)
        else:
            matrix = quantize(matrix, 8)
    writer.blocks(name, matrix)
    return f"int{matrix.bits}"


def store_draft(writer: WeightsWriter, output: NDArray[Any] | Blocks, precision: str) -> None:
    """Add a 4-bit copy of an output matrix that has no bias, where that saves time."""
    refined = _REFINED_TILES.get(precision)
    if isinstance(output, Blocks) or refined is None or len(output) < 4 * 16 * refined:
        return
    mean = output.mean(axis=0, dtype=np.float32)
    writer.number("refined_tiles", refined)
    writer.vector("output_mean", mean)
    writer.blocks("output_draft", quantize(output, 4, centre=mean))
