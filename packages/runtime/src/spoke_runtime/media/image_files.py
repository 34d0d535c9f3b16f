"""Decodes image files, with Pillow."""

import contextlib
import struct
import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import needing_extra
from .files import File, name_of, opened

with needing_extra("images", "reading images"):
    from PIL import Image, ImageOps, UnidentifiedImageError

# Pillow has other programs decode some of its other formats.
_FORMATS = "JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM"
_MOST_PIXELS = 120_000_000
_EXIF_ERRORS = ArithmeticError, AttributeError, SyntaxError, TypeError, ValueError, struct.error


class Picture(NamedTuple):
    """`image` is upright, and in RGB."""

    name: str
    image: Image.Image

    @property
    def size(self) -> tuple[int, int]:
        """The height and the width."""
        return self.image.height, self.image.width

    @property
    def pixels(self) -> NDArray[np.uint8]:
        return np.asarray(self.image)

    def resized(self, height: int, width: int, resample: int) -> "Picture":
        return Picture(self.name, self.image.resize((width, height), resample))


def read_picture(file: File) -> Picture:
    name = name_of(file)
    too_large = f"it has more than {_MOST_PIXELS:,} pixels: scale it down"
    with opened(file) as stream, warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(stream, formats=_FORMATS)
            if image.width * image.height > _MOST_PIXELS:
                raise ValueError(too_large)
            image.load()
            # Viewers show a picture whose EXIF is damaged. Pillow turns it, and then fails to
            # write the other tags again.
            with contextlib.suppress(*_EXIF_ERRORS):
                ImageOps.exif_transpose(image, in_place=True)
            return Picture(name, _in_rgb(image))
        except UnidentifiedImageError:
            formats = ", ".join(_FORMATS)
            raise ValueError(f"{name}: it is damaged, or not one of {formats}") from None
        except Image.DecompressionBombError:
            raise ValueError(f"{name}: {too_large}") from None
        except MemoryError:
            raise
        # Its decoders fail in many ways.
        except Exception as error:
            raise ValueError(f"{name}: {error}") from error


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        raise ValueError("its grey values have no fixed range: save it with 8 or 16 bits")
    if image.mode.startswith("I"):
        # Pillow would clip 16 bits of grey to white.
        levels = np.asarray(image).clip(0, 65535)
        levels[levels == image.info.get("transparency", -1)] = 65535
        image = Image.fromarray((levels >> 8).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
