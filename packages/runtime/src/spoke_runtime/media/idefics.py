"""How SmolVLM and Idefics3 see: an image in tiles, and once more whole."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ..decoding.inputs import Embeddings
from .encoder import Encoder
from .pixels import ImageSettings, normed_siglip, squares, tiles_of
from .tower import Arrays, Prepared, shaped

if TYPE_CHECKING:
    from .image_files import Picture

_BORDER = "<fake_token_around_image>"


@dataclass(frozen=True)
class IdeficsTower(ImageSettings):
    """An image's longer side becomes `longest`. Squares of `merged` patches become one token."""

    marker: ClassVar[str] = "<image>"
    tag: ClassVar[str] = ""
    inputs: ClassVar[tuple[str, ...]] = ("pixel_values",)

    tile: int
    longest: int
    splits: bool
    merged: int

    def prepare(self, encoder: Encoder, item: "Picture", token: str) -> Prepared:
        tile, text, tiles = self.tile, "", []
        tokens = token * (tile // self.patch // self.merged) ** 2
        item = item.resized(*_scaled(item.size, self.longest, 2, 1), self.resample)
        if self.splits:
            longest = math.ceil(max(item.size) / tile) * tile
            item = item.resized(*_scaled(item.size, longest, tile, tile), self.resample)
        if self.splits and max(item.size) > tile:
            tiles.append(tiles_of(self.normalized(item.pixels), tile))
            for row in range(1, item.size[0] // tile + 1):
                for column in range(1, item.size[1] // tile + 1):
                    text += f"{_BORDER}<row_{row}_col_{column}>{tokens}"
                text += "\n"
            text += "\n"
        tiles.append(self.normalized(item.resized(tile, tile, self.resample).pixels)[None])
        text += f"{_BORDER}<global-img>{tokens}{_BORDER}"
        return Prepared(text, {"pixel_values": np.concatenate(tiles)})

    def embed(self, encoder: Encoder, arrays: Arrays) -> list[Embeddings]:
        found = []
        for tile in shaped(arrays, "pixel_values", 3, self.tile, self.tile):
            grid = normed_siglip(encoder, tile, self.patch)
            merged = squares(grid, self.merged).reshape((len(grid) // self.merged) ** 2, -1)
            found.append(Embeddings(encoder.apply(merged, "projection")[None]))
        return found


def _scaled(size: tuple[int, int], longest: int, step: int, least: int) -> tuple[int, int]:
    """Return a height and a width of this shape. The shorter is a multiple of `step`."""
    height, width = size
    shorter = int(longest / (width / height) if width >= height else longest * (width / height))
    shorter = max(math.ceil(shorter / step) * step, least)
    return (shorter, longest) if width >= height else (longest, shorter)
