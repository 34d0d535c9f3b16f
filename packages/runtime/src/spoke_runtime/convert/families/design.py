"""Applies a family's description to one config.json, which gives one model's design."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..settings import LONGEST, Settings
from .decoders import FAMILIES
from .family import Family
from .rope import Rope, read_ropes

# These follow Activation in weights.hpp.
ACTIVATIONS = {
    "silu": 0,
    "swish": 0,
    "gelu_pytorch_tanh": 1,
    "gelu_new": 1,
    "gelu_fast": 1,
    "gelu": 2,
    "relu2": 3,
    "relu": 5,
}
CLAMPED_SWIGLU = 4
# These follow Routing in weights.hpp.
SOFTMAX_OF_BEST, SPARSE_MIXER, SOFTMAX_OF_ALL = range(3)
_WIDEST = 1 << 20
_ALWAYS_REQUIRED = {
    "is_causal": True,
    "per_layer_config": False,
    "use_bidirectional_attention": False,
}


class Layer(NamedTuple):
    family: Family
    module: str
    numbers: Mapping[str, float]


@dataclass(frozen=True)
class Stack:
    """The layers of an encoder or a decoder. `sizes` and `numbers` have the core's names."""

    sizes: dict[str, int]
    numbers: dict[str, float]
    ropes: list[Rope]
    layers: list[Layer]
    biased_parts: set[str]
    head_norms: Mapping[str, str]


@dataclass(frozen=True)
class Design(Stack):
    type: str
    family: Family
    is_tied: bool


def read_design(config: dict[str, Any]) -> Design:
    """Raise a `ValueError` for anything that the core would not compute as its makers do."""
    name = _family_name(Settings(config))
    family = FAMILIES[name]
    respelled = {key: config[alias] for alias, key in family.aliases.items() if alias in config}
    settings = Settings(respelled | config, family.defaults)
    _check_supported(settings, family)
    sizes = _sizes(settings, family)
    ropes = [] if family.positions else read_ropes(settings, family, sizes["head_width"])
    return Design(
        sizes | {"context": min(ropes[0].context, LONGEST)} if ropes else sizes,
        _numbers(settings, family, sizes),
        ropes,
        _layers(settings, family, sizes),
        biased_parts(settings, family),
        head_norms=family.head_norms if settings.flag(family.has_head_norms) else {},
        type=name,
        family=family,
        is_tied=settings.flag("tie_word_embeddings"),
    )


def biased_parts(settings: Settings, family: Family) -> set[str]:
    biases = (
        (family.qkv_bias, ("query", "value", *["key"] * family.keys_have_bias)),
        (family.attention_out_bias, ("attention_out",)),
        (family.feed_forward_bias, ("router", "gate", "up", "down")),
        (family.output_bias, ("output",)),
    )
    return {part for key, parts in biases if settings.flag(key) for part in parts}


def _family_name(settings: Settings) -> str:
    known = {name.lower() for family in FAMILIES.values() for name in family.architectures}
    named = settings.get("architectures") or []
    if not isinstance(named, list):
        raise settings.fault("architectures", "which is not a list")
    # A model with code of its own may keep the model_type of the one that it was made from.
    if named and not any(str(name).lower() in known for name in named):
        raise settings.fault(
            "architectures",
            f"of model_type {settings.get('model_type')}, which is not supported. "
            f"These types are: {', '.join(FAMILIES)}",
        )
    return settings.choice("model_type", FAMILIES)


def _check_supported(settings: Settings, family: Family) -> None:
    settings.require({**_ALWAYS_REQUIRED, **family.requires})
    for key, value in family.refuses.items():
        if settings.get(key) == value:
            raise settings.fault(key, "which is not supported")
    quantization = settings.section("quantization_config")
    if quantization and not (family.experts and quantization.get("quant_method") == "mxfp4"):
        method = quantization.get("quant_method")
        raise ValueError(f"quantization_config has the method {method}, which is not supported")


def _sizes(settings: Settings, family: Family) -> dict[str, int]:
    width = settings.whole("hidden_size", _WIDEST)
    heads = settings.whole("num_attention_heads", 1024)
    kv_heads = settings.whole(family.kv_heads) if settings.has(family.kv_heads) else heads
    if heads % kv_heads:
        raise settings.fault(family.kv_heads, f"which does not divide the {heads} heads")
    head_width = width // heads
    if settings.has(family.head_width):
        head_width = settings.whole(family.head_width, 1024)
    elif not 1 <= head_width <= 1024:
        raise settings.fault("hidden_size", f"which does not suit {heads} heads")
    sizes = {
        "vocabulary": settings.whole(family.vocabulary),
        "context": settings.whole(family.context),
        "layers": settings.whole(family.layers, 4096),
        "width": width,
        "inner_width": settings.whole(family.inner_width, _WIDEST),
        "heads": heads,
        "kv_heads": kv_heads,
        "head_width": head_width,
    }
    if family.experts:
        sizes["experts"] = settings.whole("num_local_experts", 4096)
        sizes["active_experts"] = settings.whole("num_experts_per_tok", sizes["experts"])
    return sizes


def _numbers(settings: Settings, family: Family, sizes: dict[str, int]) -> dict[str, float]:
    embedding_scale = sizes["width"] ** 0.5 if family.scales_embedding_by_width else 1
    scale_width = settings.number(family.attention_scale_width, sizes["head_width"])
    attention_scale = settings.number(family.attention_scale, scale_width**-0.5)
    routing = SOFTMAX_OF_BEST if settings.flag(family.normalizes_routing) else SOFTMAX_OF_ALL
    return {
        "norms_span_heads": family.norms_span_heads,
        "norms_centre": family.norms_centre,
        "norm_epsilon": settings.number(family.norm_epsilon),
        "embedding_scale": embedding_scale * settings.number(family.embedding_scale, 1),
        "attention_scale": attention_scale / scale_width**family.attention_scale_is_per_width,
        "residual_scale": settings.number(family.residual_scale, 1),
        "logit_scale": 1 / settings.number(family.logit_divisor, 1),
        "qkv_limit": settings.number(family.qkv_limit, 0),
        "attention_cap": settings.number(family.attention_cap, 0),
        "logit_cap": settings.number(family.logit_cap, 0),
        "rope_interleaves": family.rope_interleaves,
        "activation": _activation(settings, family),
        "swiglu_limit": settings.number(family.swiglu_limit) if family.swiglu_limit else 0,
        "swiglu_slope": settings.number(family.swiglu_slope, 1),
        "routing": SPARSE_MIXER if family.router_jitter else routing,
        "router_jitter": settings.number(family.router_jitter, 0),
    }


def _activation(settings: Settings, family: Family) -> int:
    if family.swiglu_limit:
        return CLAMPED_SWIGLU
    name = settings.choice(family.activation, ACTIVATIONS)
    return ACTIVATIONS[family.synonyms.get(name, name)]


def _layers(settings: Settings, family: Family, sizes: dict[str, int]) -> list[Layer]:
    count = sizes["layers"]
    if family.rope_layers and settings.has(family.rope_layers):
        turning = [bool(each) for each in settings.choices(family.rope_layers, count, (0, 1))]
    else:
        turning = _all_but_each(settings, family.rope_gap_period, count)
    layers = []
    for index, window in enumerate(_windows(settings, family, turning)):
        numbers = {"window": window} if window else {}
        if turning[index] and not family.positions:
            numbers["rope"] = int(bool(window and family.window_rope_base))
        if family.dense_layer_period and not _is_dense(settings, family.dense_layer_period, index):
            numbers |= _sparsity(settings, sizes["heads"])
        layers.append(Layer(family, f"{family.layer_list}.{index}", numbers))
    return layers


def _is_dense(settings: Settings, period: str, index: int) -> bool:
    return bool(settings.get(period)) and (index + 1) % settings.whole(period) == 0


def _sparsity(settings: Settings, heads: int) -> dict[str, int]:
    stride = settings.whole("blocksparse_vert_stride")
    are_heads_alike = settings.flag("blocksparse_homo_head_pattern")
    return {
        "sparse_block": settings.whole("blocksparse_block_size"),
        "sparse_local": settings.whole("blocksparse_num_local_blocks"),
        "sparse_stride": stride,
        "sparse_head_step": 0 if are_heads_alike else max(1, stride // heads),
    }


def _windows(settings: Settings, family: Family, turning: list[bool]) -> list[int]:
    """Return the window of each layer, or 0."""
    count, window = len(turning), 0
    if family.window and settings.flag(family.has_window) and settings.has(family.window):
        window = settings.whole(family.window)
    if settings.has("layer_types"):
        types = settings.choices("layer_types", count, ("full_attention", "sliding_attention"))
        if "sliding_attention" in types and not window:
            raise ValueError("layer_types has sliding_attention, but the model has no window")
        return [window * (each == "sliding_attention") for each in types]
    if not window:
        return [0] * count
    if family.window_needs_no_rope:
        return [0 if turns else window for turns in turning]
    first = settings.whole(family.first_window_layer, least=0)
    sliding = _all_but_each(settings, family.window_gap_period, count)
    return [window if sliding[index] and index >= first else 0 for index in range(count)]


def _all_but_each(settings: Settings, period: str | int | None, count: int) -> list[bool]:
    step = count + 1 if period is None else settings.whole(period)
    return [(index + 1) % step != 0 for index in range(count)]
