"""A loaded encoder: its layers, the stages around them, and its tables."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .. import _core
from .._errors import ModelError, naming
from .._weights_layout import entries, mapped
from ..decoding.inputs import Rows

_Whole = NDArray[np.integer[Any]]


class Encoder:
    def __init__(self, path: Path, threads: int) -> None:
        self._path, self._content = path, mapped(path)
        with naming(path):
            self._native = _core.Encoder(self._content, threads)
            self._entries = {entry.name: entry for entry in entries(self._content)}
        self.layers = self._native.layers

    def table(self, name: str, *shape: int) -> Rows:
        if (entry := self._entries.get(f"tables.{name}")) is None:
            raise ModelError(f"{self._path}: it lacks the table {name}")
        return np.frombuffer(self._content, np.float32, entry.columns, entry.offset).reshape(shape)

    def apply(self, rows: NDArray[Any], *stages: str) -> Rows:
        """Take a matrix of rows through these stages in turn."""
        if rows.dtype != np.float32 or rows.strides[1] != 4 or rows.strides[0] < 0:
            rows = np.array(rows, np.float32, order="C")
        for stage in stages:
            out = np.empty((len(rows), self._native.stage_width(stage, rows.shape[1])), np.float32)
            self._native.apply(stage, rows, out)
            rows = out
        return rows

    def convolve(self, rows: Rows, stage: str, step: int) -> Rows:
        """Apply a stage to every `step`th row together with its two neighbours."""
        width = rows.shape[1]
        padded = np.pad(rows, ((1, 1), (0, 0))).ravel()
        return self.apply(sliding_window_view(padded, 3 * width)[:: step * width], stage)

    def run(
        self,
        rows: Rows,
        layers: range | None = None,
        spans: _Whole | None = None,
        places: _Whole | None = None,
    ) -> None:
        """Change rows in place, as spoke_encoding in runtime.h describes."""
        layers = range(self.layers) if layers is None else layers
        given = (None if each is None else np.array(each, np.int32) for each in (spans, places))
        self._native.run(rows, layers.start, layers.stop, *given)
