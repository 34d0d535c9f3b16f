"""How Gemma 3 sees: one square, whose tokens all see each other."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from ..decoding.inputs import Embeddings, Rows
from .encoder import Encoder
from .pixels import ImageSettings, normed_siglip, squares
from .tower import Arrays, Prepared, shaped

if TYPE_CHECKING:
    from .image_files import Picture


@dataclass(frozen=True)
class GemmaTower(ImageSettings):
    """Squares of `pooled` patches become one token."""

    marker: ClassVar[str] = "<start_of_image>"
    tag: ClassVar[str] = ""
    inputs: ClassVar[tuple[str, ...]] = ("pixel_values",)

    tile: int
    pooled: int

    def prepare(self, encoder: Encoder, item: "Picture", token: str) -> Prepared:
        pixels = self.normalized(item.resized(self.tile, self.tile, self.resample).pixels)
        tokens = token * (self.tile // self.patch // self.pooled) ** 2
        return Prepared(
            f"\n\n{self.marker}{tokens}<end_of_image>\n\n", {"pixel_values": pixels[None]}
        )

    def embed(self, encoder: Encoder, arrays: Arrays) -> list[Embeddings]:
        found = []
        for tile in shaped(arrays, "pixel_values", 3, self.tile, self.tile):
            grid = normed_siglip(encoder, tile, self.patch)
            pooled: Rows = squares(grid, self.pooled).mean(axis=(2, 3))
            pooled = pooled.reshape(len(pooled) ** 2, -1)
            found.append(Embeddings(encoder.apply(pooled, "projection")[None], is_joint=True))
        return found
