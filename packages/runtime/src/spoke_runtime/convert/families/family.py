"""What there is to say about a family of models. Where nothing is said, it is as Llama."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The modules of a layer, each with the core's names for the parts that its rows hold.
Modules = Mapping[str, tuple[str, ...]]

ATTENTION: Modules = {
    "self_attn.q_proj": ("query",),
    "self_attn.k_proj": ("key",),
    "self_attn.v_proj": ("value",),
    "self_attn.o_proj": ("attention_out",),
}
FEED_FORWARD: Modules = {
    "mlp.gate_proj": ("gate",),
    "mlp.up_proj": ("up",),
    "mlp.down_proj": ("down",),
}
NORMS = {"attention_norm": "input_layernorm", "feed_forward_norm": "post_attention_layernorm"}


@dataclass(frozen=True)
class Experts:
    """One way to save a mixture of experts.

    A module with `{}` in its name is one expert's. Any other is a stack of all the experts'.
    """

    router: str
    modules: Modules
    is_transposed: bool = False


@dataclass(frozen=True, kw_only=True)
class Family:
    """A field that may be text or not is either a key of config.json or a constant."""

    architectures: tuple[str, ...] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    # Other spellings of keys, each with the key that it stands for.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # Keys that may have only this value, and keys that may have any but this.
    requires: Mapping[str, Any] = field(default_factory=dict)
    refuses: Mapping[str, Any] = field(default_factory=dict)
    # What this family means by the name of an activation or of a RoPE scaling.
    synonyms: Mapping[str, str] = field(default_factory=dict)

    vocabulary: str = "vocab_size"
    context: str = "max_position_embeddings"
    layers: str = "num_hidden_layers"
    inner_width: str = "intermediate_size"
    kv_heads: str = "num_key_value_heads"
    head_width: str = "head_dim"

    embedding: str = "model.embed_tokens"
    # Learned positions, in place of RoPE.
    positions: str | None = None
    layer_list: str = "model.layers"
    output_norm: str = "model.norm"
    output: str = "lm_head"
    attention: Modules = field(default_factory=lambda: ATTENTION)
    cross_attention: Modules = field(default_factory=dict)
    feed_forward: Modules = field(default_factory=lambda: FEED_FORWARD)
    # Whether a packed module takes turns: by head of keys in attention, and by row in an expert.
    interleaves_parts: bool = False

    qkv_bias: str | bool = "attention_bias"
    keys_have_bias: bool = True
    attention_out_bias: str | bool = "attention_bias"
    feed_forward_bias: str | bool = False
    output_bias: str | bool = False

    # With an attention_norm and no feed_forward_norm, attention and the rest run side by side.
    norms: Mapping[str, str] = field(default_factory=lambda: NORMS)
    head_norms: Mapping[str, str] = field(default_factory=dict)
    has_head_norms: str | bool = True
    norms_span_heads: bool = False
    norm_epsilon: str | float = "rms_norm_eps"
    norm_parameters: tuple[str, ...] = ("weight",)
    norm_weight_offset: float = 0
    norms_centre: bool = False

    rope_base_factor: str | float = 1
    # The share of a head that turns.
    rope_share: str | float = 1
    rope_interleaves: bool = False
    # The base in layers with a window, if they have a RoPE of their own.
    window_rope_base: str | None = None
    rope_layers: str | None = None
    rope_gap_period: str | None = None

    # Unless layer_types lists them, these choose the layers that have the window.
    window: str | None = None
    has_window: str | bool = True
    first_window_layer: str | int = 0
    window_gap_period: str | int | None = None
    window_needs_no_rope: bool = False
    # The period of the layers that are dense, where the others are block-sparse.
    dense_layer_period: str | None = None
    sinks: str | None = None

    embedding_scale: str | float = 1
    scales_embedding_by_width: bool = False
    # The scale of attention scores, or the width whose root divides them.
    attention_scale: str | None = None
    attention_scale_width: str | None = None
    attention_scale_is_per_width: bool = False
    residual_scale: str | float = 1
    logit_divisor: str | float = 1
    qkv_limit: str | None = None
    attention_cap: str | None = None
    logit_cap: str | None = None

    activation: str = "hidden_act"
    # With a limit, the activation is a clamped SwiGLU.
    swiglu_limit: str | None = None
    swiglu_slope: str | float = 1
    experts: tuple[Experts, ...] = ()
    # Whether the weights of the chosen experts are scaled to a sum of 1.
    normalizes_routing: str | bool = True
    # With a jitter, experts are chosen by SparseMixer.
    router_jitter: str | None = None

    def unpack(
        self, parts: tuple[str, ...], sizes: Mapping[str, int]
    ) -> dict[str, slice | NDArray[np.intp]]:
        """Return the rows of a module that hold each of its parts."""
        counts = [shape_of((part,), sizes)[0] for part in parts]
        if self.interleaves_parts and len(parts) > 1:
            turns = sizes["kv_heads" if "key" in parts else "inner_width"]
            owners = np.repeat(range(len(parts)), [count // turns for count in counts])
            owners = np.tile(owners, turns)
            return {part: np.flatnonzero(owners == index) for index, part in enumerate(parts)}
        return {
            part: slice(sum(counts[:index]), sum(counts[: index + 1]))
            for index, part in enumerate(parts)
        }


def shape_of(parts: tuple[str, ...], sizes: Mapping[str, int]) -> tuple[int, int]:
    """Return the rows and columns of the module that holds these parts."""
    width, inner = sizes["width"], sizes["inner_width"]
    queries, keys = sizes["heads"] * sizes["head_width"], sizes["kv_heads"] * sizes["head_width"]
    shapes = {
        "query": (queries, width),
        "key": (keys, width),
        "value": (keys, width),
        "attention_out": (width, queries),
        "router": (sizes.get("experts", 0), width),
        "gate": (inner, width),
        "up": (inner, width),
        "down": (width, inner),
    }
    return sum(shapes[part][0] for part in parts), shapes[parts[0]][1]
