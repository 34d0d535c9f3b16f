"""Lists the tensors of safetensors files, sharded or not."""

import json
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from ..._errors import ModelError, naming
from ..._folder import read_object
from ..tensors import Tensor, from_bfloat16
from .lfs import refuse_pointer

SINGLE = "model.safetensors"
INDEX = "model.safetensors.index.json"
_KINDS = "F64", "F32", "F16", "BF16", "I64", "I32", "U8"


def shard_names(folder: Path) -> list[str]:
    if (folder / SINGLE).is_file() or not (folder / INDEX).is_file():
        return [SINGLE]
    places = read_object(folder / INDEX).get("weight_map")
    if not isinstance(places, dict) or not places:
        raise ModelError(f"{folder / INDEX}: it has no weight_map")
    for name in places.values():
        # Windows has the most ways for a name to leave its folder.
        if not isinstance(name, str) or PureWindowsPath(name).name != name:
            raise ModelError(f"{folder / INDEX}: {name!r} is not the name of a file beside it")
    return sorted(set(places.values()))


def list_folder(folder: Path) -> dict[str, Tensor]:
    paths = [folder / name for name in shard_names(folder)]
    if not (folder / INDEX).is_file() and not paths[0].is_file():
        # Quantizers name the one file after their settings.
        paths = sorted(folder.glob("*.safetensors"))
        if len(paths) != 1:
            raise ModelError(
                f"{folder} has neither {SINGLE} nor {INDEX}. "
                "Pickled weights (.bin, .pth) are not read, as they can run code"
            )
    tensors: dict[str, Tensor] = {}
    for path in paths:
        for name, tensor in list_file(path).items():
            if name in tensors:
                raise tensor.fault(f"is also in {tensors[name].file.name}")
            tensors[name] = tensor
    return tensors


def list_file(path: Path) -> dict[str, Tensor]:
    refuse_pointer(path)
    with naming(path, SafetensorError, OSError), safe_open(path, "np") as file:
        names = file.keys()
        shapes = {name: tuple(file.get_slice(name).get_shape()) for name in names}
    return {
        name: Tensor(path, name, shape, partial(_read, path, name))
        for name, shape in shapes.items()
    }


def _read(path: Path, name: str) -> NDArray[Any]:
    # Opening the file anew unmaps the pages of the tensors before this one.
    with naming(path, SafetensorError, OSError), safe_open(path, "np") as file:
        if (kind := file.get_slice(name).get_dtype()) not in _KINDS:
            raise ValueError(f"the tensor {name} holds {kind}, which is not supported")
        values: NDArray[Any] = (
            _read_bfloat16(path, name) if kind == "BF16" else file.get_tensor(name)
        )
    return values


def _read_bfloat16(path: Path, name: str) -> NDArray[np.float32]:
    """safetensors has checked the file. For this type it needs ml-dtypes, which musl lacks."""
    with path.open("rb") as file:
        entry = json.loads(file.read(int.from_bytes(file.read(8), "little")))[name]
        start, end = entry["data_offsets"]
        bits = np.fromfile(file, np.uint16, (end - start) // 2, offset=start)
    return from_bfloat16(bits).reshape(entry["shape"])
