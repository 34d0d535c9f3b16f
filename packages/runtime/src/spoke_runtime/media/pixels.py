"""Arithmetic on images and on grids of patches that several towers share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..decoding.inputs import Rows
from .encoder import Encoder


@dataclass(frozen=True)
class ImageSettings:
    """`resample` is Pillow's number for a filter, and `patch` a patch's side in pixels."""

    token: int
    mean: list[float]
    deviation: list[float]
    resample: int
    patch: int

    def normalized(self, pixels: NDArray[np.uint8]) -> Rows:
        """Turn (height, width, colour) into (colour, height, width)."""
        levels = np.arange(256)[:, None] / 255
        tables = ((levels - self.mean) / self.deviation).astype(np.float32).T
        return np.stack([table[pixels[:, :, colour]] for colour, table in enumerate(tables)])


def squares(grid: NDArray[Any], side: int) -> NDArray[Any]:
    """Cut (height, width, ...) into (rows, columns, side, side, ...)."""
    height, width, *rest = grid.shape
    return grid.reshape(height // side, side, width // side, side, *rest).swapaxes(1, 2)


def tiles_of(image: Rows, side: int) -> Rows:
    """Cut (colour, height, width) into (tile, colour, side, side), row by row."""
    cut = squares(image.transpose(1, 2, 0), side)
    return cut.transpose(0, 1, 4, 2, 3).reshape(-1, len(image), side, side)


def siglip(encoder: Encoder, tile: Rows, patch: int, shown: tuple[int, int] | None = None) -> Rows:
    """Return a square tile's features, as a grid. Patches past `shown` are padding."""
    side = tile.shape[-1] // patch
    height, width = shown or (side, side)
    positions = np.zeros((side, side), np.intp)
    positions[:height, :width] = _stretched(height, side)[:, None] * side + _stretched(width, side)
    patches = tiles_of(tile[:, : side * patch, : side * patch], patch)
    rows = encoder.apply(patches.reshape(side * side, -1), "patches")
    rows += encoder.table("positions", side * side, -1)[positions.ravel()]
    if height * width == len(rows):
        encoder.run(rows)
    else:
        is_padding = np.ones((side, side), np.bool_)
        is_padding[:height, :width] = False
        order = np.argsort(is_padding.ravel(), kind="stable")
        shown_first = rows[order]
        encoder.run(shown_first, spans=np.tile([0, height * width], (len(rows), 1)))
        rows[order] = shown_first
    return rows.reshape(side, side, -1)


def normed_siglip(encoder: Encoder, tile: Rows, patch: int) -> Rows:
    """Return a tile's features after the encoder's last norm, as a grid."""
    grid = siglip(encoder, tile, patch)
    return encoder.apply(grid.reshape(-1, grid.shape[2]), "norm").reshape(grid.shape)


def _stretched(count: int, side: int) -> NDArray[np.intp]:
    """Spread `count` patches over `side` positions, in single precision as in transformers."""
    borders = (np.arange(1, side) / side).astype(np.float32)
    return np.searchsorted(
        borders, np.arange(count, dtype=np.float32) * np.float32(1 / count), "right"
    )
