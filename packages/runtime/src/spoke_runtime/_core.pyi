from collections.abc import Sequence as _List

import numpy as np
from numpy.typing import NDArray

def supported_isas() -> list[str]: ...

class Model:
    """It keeps `file` alive. Whoever holds one of its sequences must keep the model alive."""

    def __init__(self, file: NDArray[np.uint8], threads: int) -> None: ...
    @property
    def vocabulary_size(self) -> int: ...
    @property
    def context_length(self) -> int: ...
    @property
    def fixed_rope_length(self) -> int: ...
    @property
    def short_rope_length(self) -> int: ...
    @property
    def cache_bytes_per_token(self) -> int: ...
    @property
    def kernels(self) -> str: ...
    def forward(
        self,
        sequences: _List[Sequence],
        ids: NDArray[np.int32],
        counts: _List[int],
        logits: NDArray[np.float32],
        rows: _List[int],
    ) -> None:
        """Sequence i takes the next `counts[i]` ids, and fills the next `rows[i]` of `logits`."""
    def sample(
        self,
        logits: NDArray[np.float32],
        temperature: float,
        top_k: int,
        top_p: float,
        min_p: float,
        uniform: float,
        /,
    ) -> int: ...

class Adapter:
    def __init__(self, model: Model, file: NDArray[np.uint8], /) -> None: ...

class Sequence:
    def __init__(self, model: Model, adapter: Adapter | None = None) -> None: ...
    def __len__(self) -> int: ...
    def copy(self) -> Sequence: ...
    def truncate(self, length: int, /) -> None: ...
    def common_prefix(self, ids: NDArray[np.int32], /) -> int: ...
    def insert(
        self,
        position: int,
        rows: NDArray[np.float32],
        places: NDArray[np.int32] | None,
        is_joint: bool,
    ) -> None: ...
    def attend_to(self, rows: NDArray[np.float32], /) -> None: ...

class Encoder:
    def __init__(self, file: NDArray[np.uint8], threads: int) -> None: ...
    @property
    def layers(self) -> int: ...
    def run(
        self,
        rows: NDArray[np.float32],
        first_layer: int,
        end_layer: int,
        spans: NDArray[np.int32] | None,
        places: NDArray[np.int32] | None,
    ) -> None: ...
    def stage_width(self, stage: str, inputs: int, /) -> int: ...
    def apply(self, stage: str, rows: NDArray[np.float32], out: NDArray[np.float32]) -> None: ...
