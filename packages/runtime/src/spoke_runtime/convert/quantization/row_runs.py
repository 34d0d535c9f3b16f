"""Unpacks a quantized matrix a few rows at a time, so that little memory is needed beside it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .blocks import Blocks

_VALUES_AT_ONCE = 1 << 20
# Formats pack this many neighbouring rows into whole words.
_PACKED_ROWS = 32


def in_runs(shape: tuple[int, ...], unpack: Callable[[slice], Blocks]) -> Blocks:
    """The runs must agree in all but their values, scales and shifts."""
    rows, columns = shape
    step = _PACKED_ROWS * max(1, _VALUES_AT_ONCE // _PACKED_ROWS // columns)
    whole: dict[str, Any] = {}
    for first in range(0, rows, step):
        run = slice(first, min(first + step, rows))
        with np.errstate(invalid="ignore", over="ignore"):
            part = unpack(run)
        for name in "values", "scales", "shifts":
            if (array := getattr(part, name)) is None:
                continue
            if name != "values" and not np.isfinite(array).all():
                raise ValueError("it has a scale that is not finite")
            if name not in whole:
                whole[name] = np.empty((rows, array.shape[1]), array.dtype)
            whole[name][run] = array
    return replace(part, **whole)
