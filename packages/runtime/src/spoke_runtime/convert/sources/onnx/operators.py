"""The operators that are recognized, with the inputs and attributes that each may have."""

from collections.abc import Mapping
from typing import NamedTuple

# An attribute that is read, or that cannot change the result.
ANY = object()


class Operator(NamedTuple):
    """`inputs` are the places that may be filled. Each attribute has its one allowed value."""

    inputs: range | tuple[int, ...]
    attributes: Mapping[str, object] = {}
    domain: str = ""


def _contributed(inputs: range | tuple[int, ...], *read: str, **fixed: object) -> Operator:
    return Operator(inputs, dict.fromkeys(read, ANY) | fixed, "com.microsoft")


_NORM = {"epsilon": ANY, "axis": -1, "stash_type": 1}
_EXPERTS = "activation_alpha", "activation_beta", "k", "normalize_routing_weights", "swiglu_limit"
_SWIGLU = {"activation_type": b"swiglu", "swiglu_fusion": 1, "use_sparse_mixer": 0}

OPERATORS = {
    **{name: Operator(range(1)) for name in ("Relu", "Sigmoid", "Tanh")},
    **{name: Operator(range(2)) for name in ("Add", "Div", "Greater", "MatMul", "Mul", "Pow")},
    "Clip": Operator(range(3)),
    "DequantizeLinear": Operator(range(3), {"axis": ANY, "block_size": ANY}),
    "Gather": Operator(range(2), {"axis": 0}),
    "Gelu": Operator(range(1), {"approximate": ANY}),
    "If": Operator(range(1), {"then_branch": ANY, "else_branch": ANY}),
    "LayerNormalization": Operator(range(3), _NORM),
    "Reshape": Operator(range(2), {"allowzero": 0}),
    "SimplifiedLayerNormalization": Operator(range(2), _NORM),
    "Split": Operator(range(2), {"axis": -1, "num_outputs": ANY}),
    "Transpose": Operator(range(1), {"perm": [1, 0]}),
    "FastGelu": _contributed(range(1)),
    "GatherBlockQuantized": _contributed(
        range(4), "bits", "block_size", gather_axis=0, quantize_axis=1
    ),
    "GroupQueryAttention": _contributed(
        (*range(9), 11),
        *("do_rotary", "kv_num_heads", "local_window_size", "num_heads", "rotary_interleaved"),
        *("scale", "sliding_window_cache", "softcap"),
    ),
    "MatMulNBits": _contributed((0, 1, 2, 3, 5), "K", "N", "accuracy_level", "bits", "block_size"),
    "MoE": _contributed(range(6), *_EXPERTS, **_SWIGLU),
    "MultiHeadAttention": _contributed((0, 1, 2, 5, 6, 7), "num_heads", "scale", "unidirectional"),
    "QMoE": _contributed(
        (*range(8), 11, 12), *_EXPERTS, "block_size", "expert_weight_bits", **_SWIGLU
    ),
    "RotaryEmbedding": _contributed(range(4), "interleaved", "num_heads", "rotary_embedding_dim"),
    "SkipLayerNormalization": _contributed(range(4), "epsilon"),
    "SkipSimplifiedLayerNormalization": _contributed(range(3), "epsilon"),
}
# Older builders take it from Microsoft's domain.
EITHER_DOMAIN = {"Gelu"}
# What may make masks and lengths, and repeat heads. These are checked on samples.
PLUMBING = {
    *"Add Cast Concat ConstantOfShape Equal Expand Gather Less Mul Range ReduceMax".split(),
    *"ReduceSum Reshape Shape Slice Squeeze Sub Tile Transpose Unsqueeze Where".split(),
}
