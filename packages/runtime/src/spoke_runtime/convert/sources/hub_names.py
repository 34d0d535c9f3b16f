"""Tells a model's name on the hub from a path."""

import os
import re
from pathlib import Path

from ..._errors import ModelError

_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def hub_name(model: str | os.PathLike[str]) -> str | None:
    """Return None for a path that exists."""
    try:
        if os.fspath(model) and Path(model).exists():
            return None
    except OSError as error:
        raise ModelError(f"{model}: {error.strerror}") from error
    if isinstance(model, str) and _NAME.fullmatch(model) and not model.endswith(".gguf"):
        return model
    raise ModelError(f"{model} is not a file, a folder, or a hub name such as OWNER/MODEL")
