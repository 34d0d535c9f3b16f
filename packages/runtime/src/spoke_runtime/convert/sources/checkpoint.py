"""Opens a folder in Hugging Face's layout, or a GGUF file."""

import importlib.util
from pathlib import Path

from ..._errors import ModelError, naming
from ..._folder import GENAI_CONFIG, WEIGHTS, read_object
from ..tensors import Tensors
from .lfs import refuse_pointer
from .packed_matrices import unpack_all
from .packing import read_packing
from .safetensors_file import list_folder
from .source import Source
from .text_files import read_text

CONFIG = "config.json"
_GGUF_MAGIC = b"GGUF"


def read_checkpoint(path: Path) -> Source:
    return _read_file(path) if path.is_file() else _read_folder(path)


def _read_file(path: Path) -> Source:
    refuse_pointer(path)
    with naming(path, OSError), path.open("rb") as file:
        if file.read(len(_GGUF_MAGIC)) != _GGUF_MAGIC:
            raise ValueError("it is not a GGUF file. For safetensors or ONNX, name their folder")
    if importlib.util.find_spec("gguf") is None:
        raise ModelError(f"{path}: reading GGUF needs `pip install 'spoke-runtime[gguf]'`")
    from .gguf.source import read_gguf

    return read_gguf(path)


def _read_folder(folder: Path) -> Source:
    if not (folder / CONFIG).is_file():
        if (folder / WEIGHTS).is_file():
            raise ModelError(f"{folder} is already built: name the model that it was built from")
        if any(folder.glob("*.onnx")):
            raise ModelError(f"{folder} has no {GENAI_CONFIG}, so its ONNX graph cannot be read")
        advice = ". Name one of its GGUF files" if any(folder.glob("*.gguf")) else ""
        raise ModelError(f"{folder} has no {CONFIG}{advice}")
    config = read_object(folder / CONFIG)
    packing = read_packing(folder / CONFIG, config)
    notes: list[str] = []
    tensors = list_folder(folder)
    if packing is not None:
        config.pop("quantization_config", None)
        tensors = unpack_all(tensors, packing, notes)
    text, quantization = (
        read_text(folder / "config.json", config, notes),
        packing.name if packing else None,
    )
    return Source(folder / CONFIG, config, Tensors(folder, tensors), text, notes, quantization)
