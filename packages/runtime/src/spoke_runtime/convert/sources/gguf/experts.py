"""Puts stacks of experts back as their checkpoints have them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._errors import ModelError
from ...families.decoders import FAMILIES
from ...quantization.blocks import COLUMNS
from ...tensors import Tensor
from .architectures import Config
from .blocks import FLOATS, nibbles
from .file import GgufFile

_MODULES = {"gate_up_proj": ("gate", "up"), "down_proj": ("down",)}
# A block of MXFP4 is an exponent and 32 codes of 4 bits.
_BLOCK_BYTES = 1 + COLUMNS // 2

_Reading = Callable[[Tensor], NDArray[Any]]


def take_experts(file: GgufFile, stored: dict[str, Tensor], config: Config) -> dict[str, Tensor]:
    """Remove the experts from `stored`, and return each by its name in transformers."""
    family, experts = FAMILIES[config["model_type"]], {}
    for layer in range(config["num_hidden_layers"] if family.experts else 0):
        for module, (part,) in family.experts[0].modules.items():
            name = f"blk.{layer}.ffn_{part}_exps.weight"
            if (stack := stored.pop(name, None)) is None:
                raise ModelError(f"{file.metadata.path}: the tensor {name} is missing")
            if len(stack.shape) != 3 or stack.shape[0] != config["num_local_experts"]:
                raise stack.fault(f"is not a stack of {config['num_local_experts']} matrices")
            for index in range(stack.shape[0]):
                experts[f"model.layers.{layer}.{module.format(index)}.weight"] = file.item(
                    name, index
                )
    return experts


def take_gpt_oss_experts(
    file: GgufFile, stored: dict[str, Tensor], config: Config
) -> dict[str, Tensor]:
    """Its experts stay in stacks, in which gate and up rows take turns."""

    def take(name: str, *shape: int) -> Tensor:
        if (tensor := stored.pop(name, None)) is None:
            raise ModelError(f"{file.metadata.path}: the tensor {name} is missing")
        if tensor.shape != shape:
            raise tensor.fault(f"has the shape {list(tensor.shape)}, not {list(shape)}")
        return tensor

    count, experts = config["num_local_experts"], {}
    sides = config["intermediate_size"], config["hidden_size"]
    for layer in range(config["num_hidden_layers"]):
        for module, parts in _MODULES.items():
            rows, columns = sides[::-1] if module == "down_proj" else sides
            stems = [f"blk.{layer}.ffn_{part}_exps" for part in parts]
            biases = [take(f"{stem}.bias", count, rows) for stem in stems]
            weights = [take(f"{stem}.weight", count, rows, columns) for stem in stems]
            forms = {"_bias": _joined(biases, Tensor.floats)} | _weights(file, weights)
            for suffix, tensor in forms.items():
                experts[f"model.layers.{layer}.mlp.experts.{module}{suffix}"] = tensor
    return experts


def _weights(file: GgufFile, parts: list[Tensor]) -> dict[str, Tensor]:
    kinds = {file.kinds[each.label] for each in parts}
    columns = parts[0].shape[2]
    if kinds == {"MXFP4"}:
        parts, blocks = [file.undecoded[each.label] for each in parts], columns // COLUMNS
        return {
            "_blocks": _joined(parts, _codes, blocks, COLUMNS // 2),
            "_scales": _joined(parts, _exponents, blocks),
        }
    if not kinds <= set(FLOATS):
        raise parts[0].fault(f"holds {'+'.join(sorted(kinds))}. Experts must be MXFP4 or floats")
    stack = _joined(parts, Tensor.array, columns)
    count, rows, _ = stack.shape
    return {"": replace(stack, shape=(count, columns, rows), read=lambda: stack.array().mT)}


def _joined(parts: list[Tensor], reading: _Reading, *row_shape: int) -> Tensor:
    count, rows = parts[0].shape[:2]
    shape = count, rows * len(parts), *row_shape
    return replace(parts[0], shape=shape, read=partial(_in_turns, parts, reading, shape))


def _in_turns(parts: list[Tensor], reading: _Reading, shape: tuple[int, ...]) -> NDArray[Any]:
    arrays = [reading(each).reshape(*each.shape[:2], -1) for each in parts]
    return np.stack(arrays, axis=2).reshape(shape)


def _exponents(tensor: Tensor) -> NDArray[np.uint8]:
    return tensor.array()[::_BLOCK_BYTES].copy()


def _codes(tensor: Tensor) -> NDArray[np.uint8]:
    """A checkpoint's byte holds two neighbours, where GGUF's holds one of each half of a block."""
    experts = tensor.array().reshape(tensor.shape[0], -1, _BLOCK_BYTES)
    for blocks in experts:
        codes = nibbles(blocks[:, 1:], COLUMNS // 2).view(np.uint8)
        blocks[:, 1:] = codes[:, 0::2] | codes[:, 1::2] << 4
    return experts[:, :, 1:]
