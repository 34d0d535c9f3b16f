"""What a model reads: tokens, and what an encoder has made of images and sound."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Embeddings:
    """They take the place of a run of tokens, as spoke_embeddings in runtime.h describes.

    `rows` has the shape (layers, tokens, width).
    """

    rows: Rows
    places: NDArray[np.int32] | None = None
    is_joint: bool = False

    def __len__(self) -> int:
        return int(self.rows.shape[1])


class Insert(NamedTuple):
    position: int
    embeddings: Embeddings

    @property
    def end(self) -> int:
        return self.position + len(self.embeddings)


class Input(NamedTuple):
    """`source` holds the rows that cross-attention reads."""

    ids: list[int]
    inserts: tuple[Insert, ...] = ()
    source: Rows | None = None
