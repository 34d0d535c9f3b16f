"""How Phi-4-multimodal sees: an image in padded tiles, and once more whole."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..decoding.inputs import Embeddings, Rows
from .encoder import Encoder
from .pixels import ImageSettings, siglip, squares, tiles_of
from .resizing import bicubic, bilinear
from .tower import Arrays, Prepared, shaped

if TYPE_CHECKING:
    from .image_files import Picture

_THINNEST = 10


@dataclass(frozen=True)
class PhiImageTower(ImageSettings):
    """Squares of two patches become one token, and one more token ends each line of them."""

    marker: ClassVar[str] = r"<\|image(_\d+)?\|>"
    tag: ClassVar[str] = "<|image_1|>"
    inputs: ClassVar[tuple[str, ...]] = "pixel_values", "image_sizes", "image_attention_mask"

    tile: int
    most_tiles: int

    def prepare(self, encoder: Encoder, item: "Picture", token: str) -> Prepared:
        tile, side, (height, width) = self.tile, self.tile // self.patch, item.size
        rows, columns = self._layout(height, width)
        if columns * tile / width < rows * tile / height:
            height, width = int(height * (columns * tile / width)), columns * tile
        else:
            height, width = rows * tile, int(width * (rows * tile / height))
        if min(height, width) < _THINNEST:
            raise ValueError(f"{item.name}: it is too long and thin for this model")
        pixels = np.full((rows * tile, columns * tile, 3), 255, np.uint8)
        pixels[:height, :width] = bilinear(item.pixels, height, width)
        image = self.normalized(pixels)
        shown_rows = rows * side - (rows * tile - height) // self.patch
        shown_columns = columns * side - (columns * tile - width) // self.patch
        mask = np.zeros((rows * side, columns * side), np.float32)
        mask[:shown_rows, :shown_columns] = 1
        masks = squares(mask, side).reshape(-1, side, side)
        arrays = {
            "pixel_values": np.concatenate([bicubic(image, tile)[None], tiles_of(image, tile)]),
            "image_sizes": np.array([pixels.shape[:2]]),
            "image_attention_mask": np.concatenate([np.ones_like(masks[:1]), masks]),
        }
        tiled = math.ceil(shown_rows / 2) * (math.ceil(shown_columns / 2) + 1)
        return Prepared(token * (tiled + 1 + side // 2 * (side // 2 + 1)), arrays)

    def embed(self, encoder: Encoder, arrays: Arrays) -> list[Embeddings]:
        side = self.tile // self.patch
        tiles = shaped(arrays, "pixel_values", 3, self.tile, self.tile)
        masks = shaped(arrays, "image_attention_mask", side, side) != 0
        layouts = shaped(arrays, "image_sizes", 2) // self.tile
        counts = layouts.prod(axis=1) + 1
        if not counts.sum() == len(tiles) == len(masks):
            raise ValueError("image_sizes does not describe the images of pixel_values")
        found = []
        for end, (rows, columns) in zip(counts.cumsum(), layouts, strict=True):
            own = range(end - rows * columns - 1, end)
            whole, *parts = (self._pooled(encoder, tiles[at], masks[at]) for at in own)
            grid = _joined(np.stack(parts), rows, columns)
            is_shown = _joined(masks[own[1:]][:, ::2, ::2, None], rows, columns)
            grid = grid[: is_shown[:, 0].sum(), : is_shown[0].sum()]
            lines = _lines(encoder, grid), encoder.table("separator", 1, -1), _lines(encoder, whole)
            found.append(Embeddings(encoder.apply(np.concatenate(lines), "up", "down")[None]))
        return found

    def _pooled(self, encoder: Encoder, tile: Rows, mask: NDArray[np.bool_]) -> Rows:
        shown = int(mask[:, 0].sum()), int(mask[0].sum())
        grid = siglip(encoder, tile, self.patch, shown if mask.any() else None)
        pooled: Rows = squares(grid, 2).mean(axis=(2, 3))
        return pooled

    def _layout(self, height: int, width: int) -> tuple[int, int]:
        """Return the rows and columns of tiles: enough to cover it, or else the nearest shape."""
        rows, columns = math.ceil(height / self.tile), math.ceil(width / self.tile)
        if rows * columns <= self.most_tiles:
            return rows, columns

        def misfit(layout: tuple[int, int]) -> tuple[float, int]:
            count = math.prod(layout)
            # Of equal shapes, the largest wins that the image half fills.
            is_filled = 2 * height * width > count * self.tile**2
            return abs(width / height - layout[1] / layout[0]), -count if is_filled else count

        most = self.most_tiles
        layouts = ((a, b) for a in range(1, most + 1) for b in range(1, most // a + 1))
        return min(layouts, key=misfit)


def _joined(tiles: NDArray[Any], rows: int, columns: int) -> NDArray[Any]:
    _, side, _, width = tiles.shape
    grid = tiles.reshape(rows, columns, side, side, width).swapaxes(1, 2)
    return grid.reshape(rows * side, columns * side, width)


def _lines(encoder: Encoder, grid: Rows) -> Rows:
    ends = encoder.table("line_end", 1, 1, -1).repeat(len(grid), axis=0)
    return np.concatenate([grid, ends], axis=1).reshape(-1, grid.shape[2])
