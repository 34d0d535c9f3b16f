"""The ways into the model builder, which is only imported when it is needed."""

import os
from pathlib import Path


def build(
    model: str | os.PathLike[str],
    out: str | os.PathLike[str],
    precision: str | None = None,
    progress: bool = False,
) -> Path:
    """Turn a hub name, a folder of safetensors or ONNX, or a GGUF file into the folder `out`.

    `precision` defaults to "int8", or to that which an ONNX folder has.
    """
    from ..convert.build import build

    return build(model, Path(out), precision, progress)


def export(
    model: str | os.PathLike[str],
    out: str | os.PathLike[str],
    precision: str = "int4",
    progress: bool = False,
) -> Path:
    """Write a text model as a folder that onnxruntime-genai runs, at "int4" or "fp32"."""
    from ..convert.export.folder import export

    return export(model, Path(out), precision, progress)


def locate(
    model: str | os.PathLike[str], precision: str | None = None, progress: bool = False
) -> Path:
    """Return a built folder as it is, and build anything else into the user's cache."""
    from ..convert.cache import built

    return built(model, precision, progress)
