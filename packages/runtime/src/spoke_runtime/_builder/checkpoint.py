"""Opens a folder in Hugging Face's layout."""

from pathlib import Path

from .._errors import ModelError
from .._folder import read_object
from .safetensors_file import list_folder
from .source import Source
from .tensors import Tensors
from .text_files import read_text

CONFIG = "config.json"


def read_checkpoint(folder: Path) -> Source:
    if not (folder / CONFIG).is_file():
        raise ModelError(f"{folder} has no {CONFIG}")
    config = read_object(folder / CONFIG)
    notes: list[str] = []
    tensors = Tensors(folder, list_folder(folder))
    return Source(folder / CONFIG, config, tensors, read_text(folder, config, notes), notes)
