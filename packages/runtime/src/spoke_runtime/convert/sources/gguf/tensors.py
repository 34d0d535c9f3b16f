"""Gives a GGUF file's tensors the names and the layout that they had in transformers."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...tensors import Tensor, rows_of
from .architectures import Architecture, Config

_NAME = re.compile(r"(?:blk\.(\d+)\.)?(\w+)\.(weight|bias)", re.ASCII)
_MODULES = {
    "token_embd": "model.embed_tokens",
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_q_norm": "self_attn.q_norm",
    "attn_k_norm": "self_attn.k_norm",
    "attn_output": "self_attn.o_proj",
    "ffn_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
    "output_norm": "model.norm",
    "output": "lm_head",
}


def restore(
    stored: dict[str, Tensor], architecture: Architecture, config: Config
) -> dict[str, Tensor]:
    """An unknown tensor keeps its name, so that it is left over and reported."""
    modules, restored = _MODULES | architecture.modules, {}
    if "attn_qkv" not in modules:
        stored = _unfused(stored, config)
    for name, tensor in stored.items():
        match = _NAME.fullmatch(name)
        if match is None or match[2] not in modules:
            restored[name] = tensor
            continue
        layer, module, role = match.groups()
        if architecture.interleaves and module in ("attn_q", "attn_k"):
            tensor = _in_halves(tensor, config["head_dim"])
        if architecture.raises_norms and module.endswith("norm") and role == "weight":
            tensor = _less_one(tensor)
        prefix = "" if layer is None else f"model.layers.{layer}."
        suffix = "" if module == "attn_sinks" and role == "weight" else f".{role}"
        restored[prefix + modules[module] + suffix] = tensor
    return restored


def _unfused(stored: dict[str, Tensor], config: Config) -> dict[str, Tensor]:
    queries = config["num_attention_heads"] * config["head_dim"]
    keys = config["num_key_value_heads"] * config["head_dim"]
    places = {"q": (0, queries), "k": (queries, keys), "v": (queries + keys, keys)}
    separate = {}
    for name, tensor in stored.items():
        if ".attn_qkv." not in name:
            separate[name] = tensor
            continue
        if tensor.shape[:1] != (queries + 2 * keys,):
            raise tensor.fault(f"does not have {queries + 2 * keys} rows")
        for part, (first, count) in places.items():
            separate[name.replace("qkv", part)] = _rows(tensor, np.arange(first, first + count))
    return separate


def _in_halves(tensor: Tensor, head: int) -> Tensor:
    if tensor.shape[0] % head or head % 2:
        raise tensor.fault(f"does not hold heads of {head} rows, in pairs")
    pairs = np.arange(tensor.shape[0]).reshape(-1, head // 2, 2)
    return _rows(tensor, pairs.swapaxes(1, 2).ravel())


def _rows(tensor: Tensor, rows: NDArray[np.intp]) -> Tensor:
    shape = len(rows), *tensor.shape[1:]
    return replace(tensor, shape=shape, read=lambda: rows_of(tensor.load(), rows))


def _less_one(tensor: Tensor) -> Tensor:
    return replace(tensor, read=lambda: tensor.floats() - 1)
