"""Reads the tensors of an ONNX file, which may lie in files beside it."""

import math
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from ...._errors import ModelError, naming
from ...tensors import Tensor
from ..lfs import refuse_pointer


def file_within(folder: Path, name: object, owner: Path) -> Path:
    """Return the file of this name, which `owner` gives, unless it lies outside the folder."""
    if not isinstance(name, str):
        raise ModelError(f"{owner}: the name of a file is missing, or is not text")
    # Windows has the most ways for a name to leave its folder.
    if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
        raise ModelError(f"{owner}: {name!r} is outside its folder")
    if not (path := folder / name).is_file():
        raise ModelError(f"{path} is missing")
    # The hub's cache links all the files of a folder to one other.
    target, store = path.resolve(), owner.resolve().parent
    if not (target.is_relative_to(folder.resolve()) or target.parent == store):
        raise ModelError(f"{owner}: {name!r} links to a file outside its folder")
    refuse_pointer(path)
    return path


def constant(path: Path, stored: onnx.TensorProto, name: str) -> Tensor:
    shape = tuple(stored.dims)
    if stored.data_location != onnx.TensorProto.EXTERNAL:
        return Tensor(path, name, shape, partial(_decoded, stored))
    given = {each.key: each.value for each in stored.external_data}
    file = file_within(path.parent, given.get("location"), path)
    with naming(path, KeyError):
        offset, size = int(given.get("offset", 0)), file.stat().st_size
        length = int(given.get("length", size - offset))
    if min(offset, length) < 0 or offset + length > size:
        raise ModelError(f"{file}: it ends before the tensor {name} does, so it is truncated")
    return Tensor(file, name, shape, partial(_read, file, offset, length, stored))


def _read(file: Path, offset: int, length: int, stored: onnx.TensorProto) -> NDArray[Any]:
    with naming(file, OSError, KeyError):
        data = np.memmap(file, np.uint8, "r", offset, (length,)).view(np.ndarray)
        kind = onnx.helper.tensor_dtype_to_np_dtype(stored.data_type)
    if kind.kind in "fiu" and length == math.prod(stored.dims) * kind.itemsize:
        # One expert of a stack is then read alone.
        return data.view(kind).reshape(stored.dims)
    return _decoded(
        onnx.TensorProto(dims=stored.dims, data_type=stored.data_type, raw_data=data.tobytes())
    )


def _decoded(stored: onnx.TensorProto) -> NDArray[Any]:
    try:
        values = onnx.numpy_helper.to_array(stored)
    except (KeyError, TypeError) as error:
        raise ValueError(f"its type is {stored.data_type}") from error
    return values.astype(np.float32) if stored.data_type == onnx.TensorProto.BFLOAT16 else values
