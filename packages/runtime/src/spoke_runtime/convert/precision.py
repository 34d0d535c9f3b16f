"""How a matrix is stored at each precision."""

from collections import Counter
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .quantization.blocks import Blocks, quantize
from .tensors import Values
from .weights_file import WeightsWriter

PRECISIONS = "int8", "int4", "fp16", "fp32"
# How many tiles of 16 logits are computed again after a draft of the output matrix. The error of
# the others is then small beside that of the layers.
_REFINED_TILES = {"int8": 384, "int4": 64}


class PrecisionWriter(WeightsWriter):
    """The sink that writes a weights file."""

    def __init__(self, file: IO[bytes], precision: str) -> None:
        super().__init__(file)
        self._precision = precision
        self._held: Counter[str] = Counter()
        self.number("float_cache", precision == "fp32")

    @property
    def held(self) -> str:
        """The precisions that the layers hold, the commonest first, as in "int4+int8"."""
        return "+".join(kind for kind, _ in self._held.most_common())

    def matrix(self, name: str, matrix: Values) -> None:
        is_router = name.endswith(".router")
        kind = "fp32" if is_router else self._precision
        if not isinstance(matrix, Blocks) and kind.startswith("int"):
            is_narrow = kind == "int4" and name not in ("embedding", "output")
            # At 8 bits, evening would cost the inputs more precision than it gives the weights.
            matrix = quantize(matrix, 4 if is_narrow else 8, evens_columns=is_narrow)
        if isinstance(matrix, Blocks):
            kind = f"int{matrix.bits}"
            self.blocks(name, matrix)
        else:
            self.reals(name, matrix, kind)
        if name.startswith("layers.") and not is_router:
            self._held[kind] += matrix.shape[0] * matrix.shape[1]

    def exact(self, name: str, matrix: NDArray[Any]) -> None:
        self.reals(name, matrix)

    def draft(self, output: Values) -> None:
        """Add a 4-bit copy, where that saves time."""
        refined = _REFINED_TILES.get(self._precision)
        if isinstance(output, Blocks) or refined is None or len(output) < 4 * 16 * refined:
            return
        mean = output.mean(axis=0, dtype=np.float32)
        self.number("refined_tiles", refined)
        self.vector("output_mean", mean)
        self.blocks("output_draft", quantize(output, 4, centre=mean))
