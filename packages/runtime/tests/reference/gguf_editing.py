"""Reads a GGUF file with the gguf package alone, and writes it again with changes."""

import gguf
import numpy as np
from gguf_writing import finish


def read_whole(path):
    """Return the metadata, and each tensor as its data and its type."""
    reader = gguf.GGUFReader(path)
    fields = {key: each for key, each in reader.fields.items() if not key.startswith("GGUF.")}
    tensors = {each.name: (np.array(each.data), each.tensor_type) for each in reader.tensors}
    return {key: field.contents() for key, field in fields.items()}, tensors


def write_whole(path, metadata, tensors):
    """What is None is left out. A tensor with no type holds floats."""
    writer = gguf.GGUFWriter(path, metadata["general.architecture"])
    for key, value in metadata.items():
        if key != "general.architecture" and value is not None:
            writer.add_key_value(key, value, gguf.GGUFValueType.get_type(value))
    for name, tensor in tensors.items():
        if tensor is not None:
            data, kind = tensor if isinstance(tensor, tuple) else (np.float32(tensor), None)
            writer.add_tensor(name, np.ascontiguousarray(data), raw_dtype=kind)
    finish(writer)
    return path
