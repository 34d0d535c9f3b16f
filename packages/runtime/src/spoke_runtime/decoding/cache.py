"""A sequence's KV cache, with the logits that follow its last tokens."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .scores import Scores


class Cache:
    """`logits` has a row for each of the last tokens. After a draft there are several."""

    def __init__(self, sequence: _core.Sequence, logits: Scores | None = None) -> None:
        self.sequence, self.logits = sequence, logits

    def __len__(self) -> int:
        return len(self.sequence)

    def copy(self) -> "Cache":
        return Cache(self.sequence.copy(), self.logits)

    def common_prefix(self, ids: NDArray[np.int32]) -> int:
        return self.sequence.common_prefix(ids)

    def truncate(self, length: int) -> None:
        self.logits = None
        self.sequence.truncate(length)

    def logits_after(self, ids: NDArray[np.int32]) -> Scores | None:
        """Return the row if it is known. Copies share it, so it must not be changed."""
        behind = len(self) - len(ids)
        if self.logits is None or not 0 <= behind < len(self.logits):
            return None
        row: Scores = self.logits[-1 - behind]
        return row if self.common_prefix(ids) == len(ids) else None


class Step(NamedTuple):
    """Tokens that a pass adds to a cache. The last `rows` of them give logits."""

    cache: Cache
    ids: list[int]
    rows: int

    @property
    def reads_prompt(self) -> bool:
        return len(self.ids) > self.rows
