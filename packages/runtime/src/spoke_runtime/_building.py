"""The ways into the model builder, which is only imported when it is needed."""

import os
from pathlib import Path


def build(
    model: str | os.PathLike[str],
    out: str | os.PathLike[str],
    precision: str = "int8",
    progress: bool = False,
) -> Path:
    """Turn a hub name, a folder of safetensors or a GGUF file into the model folder `out`."""
    from ._builder.build import build

    return build(model, Path(out), precision, progress)


def locate(model: str | os.PathLike[str], precision: str = "int8", progress: bool = False) -> Path:
    """Return a built folder as it is, and build anything else into the user's cache."""
    from ._builder.cache import built

    return built(model, precision, progress)
