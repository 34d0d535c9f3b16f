"""How Qwen2.5-VL and Qwen3-VL see: an image near its own size, with each patch's place."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..decoding.inputs import Embeddings, Rows
from .encoder import Encoder
from .pixels import ImageSettings, squares, tiles_of
from .tower import Arrays, Prepared, shaped

if TYPE_CHECKING:
    from .image_files import Picture

_LONGEST_SHAPE = 200


@dataclass(frozen=True)
class QwenTower(ImageSettings):
    """Squares of `merged` patches become one token, and a patch repeats for `frames` frames.

    In all but the `full_layers`, Qwen2.5-VL sees within squares of `window` tokens. Qwen3-VL has
    a square of learned positions with `position_side` on a side, and the features after its
    `tapped_layers` go into the text model's first layers.
    """

    marker: ClassVar[str] = r"<\|vision_start\|><\|image_pad\|><\|vision_end\|>"
    tag: ClassVar[str] = ""
    inputs: ClassVar[tuple[str, ...]] = "pixel_values", "image_grid_thw"

    merged: int
    frames: int
    least_pixels: int
    most_pixels: int
    window: int
    full_layers: list[int]
    position_side: int
    tapped_layers: list[int]

    def prepare(self, encoder: Encoder, item: "Picture", token: str) -> Prepared:
        if max(item.size) > _LONGEST_SHAPE * min(item.size):
            raise ValueError(f"{item.name}: one side is over {_LONGEST_SHAPE} times the other")
        height, width = self._fitted(*item.size)
        pixels = self.normalized(item.resized(height, width, self.resample).pixels)
        rows, columns = height // self.patch, width // self.patch
        patches = tiles_of(pixels, self.patch)[self._order(rows, columns)]
        values = patches[:, :, None].repeat(self.frames, axis=2).reshape(len(patches), -1)
        text = f"<|vision_start|>{token * (len(patches) // self.merged**2)}<|vision_end|>"
        return Prepared(
            text, {"pixel_values": values, "image_grid_thw": np.array([[1, rows, columns]])}
        )

    def embed(self, encoder: Encoder, arrays: Arrays) -> list[Embeddings]:
        patches = shaped(arrays, "pixel_values", 3 * self.frames * self.patch**2)
        grids = shaped(arrays, "image_grid_thw", 3)
        counts = grids.prod(axis=1)
        is_image = (grids[:, 0] == 1) & (grids > 0).all(axis=1)
        if counts.sum() != len(patches) or not is_image.all() or (grids[:, 1:] % self.merged).any():
            raise ValueError("image_grid_thw does not describe the images of pixel_values")
        images = zip(np.split(patches, counts.cumsum()[:-1]), grids.tolist(), strict=True)
        return [self._embed(encoder, each, rows, columns) for each, (_, rows, columns) in images]

    def _embed(self, encoder: Encoder, patches: Rows, height: int, width: int) -> Embeddings:
        group, merged = self.merged**2, self.merged
        token_places = np.indices((1, height // merged, width // merged), np.int32).reshape(3, -1).T
        # The tokens of a window have to be neighbours.
        windows = (token_places // (self.window or height + width)) @ [0, width, 1]
        by_window = np.argsort(windows, kind="stable")
        windows = windows[by_window].repeat(group)
        spans = np.stack(
            [windows.searchsorted(windows, side) for side in ("left", "right")], axis=1
        )
        order = (by_window[:, None] * group + np.arange(group)).ravel()
        places = np.indices((1, height, width)).reshape(3, -1).T[self._order(height, width)[order]]

        rows = encoder.apply(patches[order], "patches")
        if self.position_side:
            rows += self._positions(encoder, height, width)[places[:, 1], places[:, 2]]
        tapped = []
        for layer in range(encoder.layers):
            seen = None if layer in self.full_layers else spans
            encoder.run(rows, range(layer, layer + 1), seen, places)
            if layer in self.tapped_layers:
                name = f"taps.{self.tapped_layers.index(layer)}"
                grouped = rows.reshape(len(token_places), -1)
                tapped.append(encoder.apply(grouped, f"{name}.up", f"{name}.down"))
        grouped = encoder.apply(rows, "norm").reshape(len(token_places), -1)
        layers = np.stack([encoder.apply(grouped, "up", "down"), *tapped])
        return Embeddings(layers.take(np.argsort(by_window), axis=1), token_places.copy())

    def _order(self, height: int, width: int) -> NDArray[np.intp]:
        """Return the indices of a grid's patches, with those of each token together."""
        return squares(np.arange(height * width).reshape(height, width), self.merged).ravel()

    def _positions(self, encoder: Encoder, height: int, width: int) -> Rows:
        """Stretch the learned positions over a grid, from corner to corner."""
        side = self.position_side
        grid = encoder.table("positions", side, side, -1)
        for count in height, width:
            exact = np.linspace(0, side - 1, count, dtype=np.float32)
            below = exact.astype(np.intp)
            share = (exact - below.astype(np.float32))[:, None, None]
            above = np.minimum(below + 1, side - 1)
            grid = (grid[below] * (1 - share) + grid[above] * share).swapaxes(0, 1)
        return grid

    def _fitted(self, height: int, width: int) -> tuple[int, int]:
        """Return the nearest size in whole tokens whose pixels are within the limits."""
        step = self.patch * self.merged
        rows, columns = round(height / step), round(width / step)
        if rows * columns * step**2 > self.most_pixels:
            shrinking = math.sqrt(height * width / self.most_pixels)
            rows, columns = (max(1, int(side / shrinking / step)) for side in (height, width))
        elif rows * columns * step**2 < self.least_pixels:
            growth = math.sqrt(self.least_pixels / (height * width))
            rows, columns = (math.ceil(side * growth / step) for side in (height, width))
        return rows * step, columns * step
