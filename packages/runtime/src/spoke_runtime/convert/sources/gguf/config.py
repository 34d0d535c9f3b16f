"""Turns a GGUF file's settings into a config.json, and refuses those that have no place in it."""

from ...._errors import ModelError
from ...tensors import Tensor
from .architectures import Architecture, Config
from .file import Metadata

# Other values of these would change the result.
_NEUTRAL: dict[str, bool | int | float] = {
    "attention.causal": True,
    "attention.max_alibi_bias": 0.0,
    "expert_count": 0,
    "expert_used_count": 0,
    "pooling_type": 0,
    "rope.scaling.attn_factor": 1.0,
    "rope.scaling.yarn_ext_factor": 1.0,
}
_IGNORED = {
    # A file may have the epsilon of both kinds of norm.
    "attention.layer_norm_epsilon": float,
    "attention.layer_norm_rms_epsilon": float,
    "rope.scaling.finetuned": bool,
    "rope.scaling.original_context_length": int,
    "tensor_data_layout": str,
    "vocab_size": int,
}
_YARN = {
    "rope.scaling.yarn_attn_factor": ("attention_factor", float),
    "rope.scaling.yarn_beta_fast": ("beta_fast", float),
    "rope.scaling.yarn_beta_slow": ("beta_slow", float),
    "rope.scaling.yarn_truncate": ("truncate", bool),
}


def read_config(given: Metadata, architecture: Architecture, tensors: dict[str, Tensor]) -> Config:
    """The tensors that hold RoPE's factors are removed from `tensors`."""
    config: Config = _sizes(given, tensors) | {
        "model_type": architecture.model_type,
        "architectures": [architecture.name],
        "tie_word_embeddings": "output.weight" not in tensors,
        "attention_bias": any(f"blk.0.attn_{part}.bias" in tensors for part in ("q", "qkv")),
        "mlp_bias": "blk.0.ffn_down.bias" in tensors,
        "rope_theta": given.get("rope.freq_base", float, 10000.0),
    }
    turned = given.size("rope.dimension_count", config["head_dim"])
    config["partial_rotary_factor"] = _share(turned, config["head_dim"])
    config["rope_scaling"] = _rope_scaling(given, config, tensors, turned // 2)
    config |= architecture.settings(given, config)
    _check_the_rest(given)
    return config


def _sizes(given: Metadata, tensors: dict[str, Tensor]) -> Config:
    embedding = tensors.get("token_embd.weight")
    if embedding is None:
        raise ModelError(f"{given.path}: the tensor token_embd.weight is missing")
    width, heads = given.size("embedding_length"), given.size("attention.head_count")
    head = given.size("attention.key_length", width // heads)
    if given.size("attention.value_length", head) != head:
        raise given.fault("attention.value_length", "is not that of keys, which is not supported")
    if (layers := given.size("block_count")) > len(tensors):
        raise given.fault("block_count", f"is {layers}, but there are {len(tensors)} tensors")
    return {
        "vocab_size": embedding.shape[0],
        "max_position_embeddings": given.size("context_length"),
        "num_hidden_layers": layers,
        "hidden_size": width,
        "intermediate_size": given.size("feed_forward_length"),
        "num_attention_heads": heads,
        "num_key_value_heads": given.size("attention.head_count_kv", heads),
        "head_dim": head,
    }


def _share(part: int, whole: int) -> float:
    """Return a factor that gives `part` again, when its product with `whole` is rounded down."""
    return part / whole if int(part / whole * whole) == part else (part + 0.5) / whole


def _rope_scaling(
    given: Metadata, config: Config, tensors: dict[str, Tensor], pairs: int
) -> Config | None:
    def factors(name: str) -> list[float]:
        if (tensor := tensors.pop(f"{name}.weight", None)) is None:
            raise ModelError(f"{given.path}: the tensor {name}.weight is missing")
        if tensor.shape != (pairs,):
            raise tensor.fault(f"has the shape {list(tensor.shape)}, not {[pairs]}")
        return [float(each) for each in tensor.floats()]

    kind = given.get("rope.scaling.type", str, "linear")
    older_factor = given.optional("rope.scale_linear", float)
    factor = given.optional("rope.scaling.factor", float) or older_factor or 1.0
    context = config["max_position_embeddings"]
    original = given.get("rope.scaling.original_context_length", int, 0) or context
    if kind not in ("none", "linear", "yarn", "longrope"):
        raise given.fault("rope.scaling.type", f"is {kind!r}, which is not supported")
    # A tensor of factors beside one of these is left over, and so refused.
    if kind == "linear" and factor != 1:
        return {"rope_type": kind, "factor": factor}
    if kind == "yarn":
        scaling = {
            "rope_type": kind,
            "factor": factor,
            "original_max_position_embeddings": original,
        }
        extras = {name: given.optional(key, held) for key, (name, held) in _YARN.items()}
        return scaling | {name: value for name, value in extras.items() if value is not None}
    if kind == "longrope" or "rope_factors_long.weight" in tensors:
        return {
            "rope_type": "longrope",
            "short_factor": factors("rope_factors_short"),
            "long_factor": factors("rope_factors_long"),
            "attention_factor": given.optional("rope.scaling.attn_factor", float),
            "original_max_position_embeddings": original,
        }
    if "rope_freqs.weight" in tensors:
        return {"rope_type": "factors", "factors": factors("rope_freqs")}
    return None


def _check_the_rest(given: Metadata) -> None:
    for key, kind in _IGNORED.items():
        given.optional(key, kind)
    for key, value in given.unread().items():
        if key not in _NEUTRAL or value != _NEUTRAL[key]:
            raise given.fault(key, f"is {value!r:.60}, which is not supported")
