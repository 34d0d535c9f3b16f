"""Works out the frequencies of rotary position embedding, under each way of scaling them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..settings import Settings
from .family import Family

_Reals = NDArray[np.floating[Any]]

_ORIGINAL = "original_max_position_embeddings"
_SHARE = "partial_rotary_factor"
# In text, the three positions of multimodal RoPE are equal, so only a tower reads its sections.
_HARMLESS = "finetuned", "interleaved", "mrope_interleaved", "mrope_section", _ORIGINAL
_SYNONYMS = {"mrope": "default"}


@dataclass(frozen=True)
class Rope:
    """`context` is the length that it is made for. `numbers` are those of Rope in weights.hpp."""

    base: float
    frequencies: _Reals
    context: int
    long_frequencies: _Reals | None = None
    numbers: dict[str, float] = field(default_factory=dict)
    axes: NDArray[np.intp] | None = None


def read_ropes(settings: Settings, family: Family, head_width: int) -> list[Rope]:
    """Return the RoPE of all layers, and then that of the layers with a window, if they differ."""
    old = settings.section("rope_scaling")
    new = settings.section("rope_parameters") or family.defaults.get("rope_parameters", {})
    if family.window_rope_base is None:
        # Model cards tell users to add rope_scaling, which must not cost the model its base.
        kept = {key: new[key] for key in ("rope_theta", _SHARE) if key in new}
        sections = [(kept | (old or new), "rope_theta")]
    else:
        by_layer = Settings(new)
        sections = [
            (by_layer.section("full_attention") | old, "rope_theta"),
            (by_layer.section("sliding_attention"), family.window_rope_base),
        ]
        _refuse_unread(by_layer, "rope_parameters")
    return [_read(settings, family, head_width, *section) for section in sections]


def _read(
    settings: Settings, family: Family, head_width: int, section: dict[str, Any], base_key: str
) -> Rope:
    context = settings.whole(family.context)
    inherited = {
        "rope_type": section.get("type", "default"),
        "rope_theta": settings.get(base_key),
        _SHARE: settings.get(_SHARE),
        _ORIGINAL: context,
    }
    overriding = {_ORIGINAL: settings.get(_ORIGINAL)} if settings.has(_ORIGINAL) else {}
    own = Settings(section | overriding, inherited)
    if not isinstance(family.rope_share, str):
        own.require({_SHARE: family.rope_share})
    share = own.number(family.rope_share, 1)
    width = int(head_width * share)
    if width % 2 or not 0 < width <= head_width:
        raise ValueError(f"RoPE cannot turn {width} values in a head of width {head_width}")
    base = own.number("rope_theta") * settings.number(family.rope_base_factor, 1)
    if not 1 < base < 1e30:
        raise ValueError(f"the base of RoPE, rope_theta, cannot be {base}")
    frequencies = 1 / np.float32(base) ** (np.arange(0, width, 2, dtype=np.float32) / width)
    synonyms = {**_SYNONYMS, **family.synonyms}
    names = [*_SCALINGS, *(name for name in synonyms if synonyms[name] in _SCALINGS)]
    name = own.choice("rope_type", dict.fromkeys(names))
    rope = _SCALINGS[synonyms.get(name, name)](Rope(base, frequencies, context), own)
    _refuse_unread(own, f"the {name} RoPE", "type", *_HARMLESS)
    return rope


def _refuse_unread(settings: Settings, owner: str, *harmless: str) -> None:
    if unread := [key for key in settings.unread() if key not in harmless]:
        raise ValueError(f"{owner} has {', '.join(unread)}, which is not supported")


def _divided(rope: Rope, settings: Settings, key: str) -> _Reals:
    factors = np.array(settings.numbers(key, len(rope.frequencies)), np.float32)
    return rope.frequencies / factors


def _linear(rope: Rope, settings: Settings) -> Rope:
    return replace(rope, frequencies=rope.frequencies / settings.number("factor"))


def _factors(rope: Rope, settings: Settings) -> Rope:
    return replace(rope, frequencies=_divided(rope, settings, "factors"))


def _dynamic(rope: Rope, settings: Settings) -> Rope:
    factor = settings.number("factor")
    numbers = {"short_length": rope.context, "growth": factor}
    return replace(rope, context=int(rope.context * max(factor, 1)), numbers=numbers)


def _blended(rope: Rope, factor: float, slowed: _Reals) -> Rope:
    """`slowed` goes from 0, which keeps a frequency, to 1, which divides it by the factor."""
    slowed = slowed.clip(0, 1)
    frequencies = rope.frequencies / factor * slowed + rope.frequencies * (1 - slowed)
    return replace(rope, frequencies=frequencies)


def _llama3(rope: Rope, settings: Settings) -> Rope:
    low, high = settings.number("low_freq_factor"), settings.number("high_freq_factor")
    if high <= low:
        raise settings.fault("high_freq_factor", "which is not above low_freq_factor")
    turns = rope.frequencies * (settings.whole(_ORIGINAL) / math.tau)
    return _blended(rope, settings.number("factor"), (high - turns) / (high - low))


def _yarn(rope: Rope, settings: Settings) -> Rope:
    original, pairs = settings.whole(_ORIGINAL), len(rope.frequencies)
    factor = settings.number("factor", rope.context / original)

    def pair_that_turns(times: float) -> float:
        return pairs * math.log(original / (times * math.tau)) / math.log(rope.base)

    def gain(weight: float) -> float:
        return 1 + 0.1 * weight * math.log(max(factor, 1))

    first = pair_that_turns(settings.number("beta_fast", 32))
    last = pair_that_turns(settings.number("beta_slow", 1))
    if not settings.has("truncate") or settings.flag("truncate"):
        first, last = math.floor(first), math.ceil(last)
    first, last = max(first, 0), min(last, 2 * pairs - 1)
    slowed = (np.arange(pairs, dtype=np.float32) - first) / (last - first or 0.001)
    above, below = settings.number("mscale", 0), settings.number("mscale_all_dim", 0)
    scale = gain(above) / gain(below) if above and below else gain(1)
    return replace(
        _blended(rope, factor, slowed),
        context=max(rope.context, int(original * factor)),
        numbers={"scale": settings.number("attention_factor", scale)},
    )


def _longrope(rope: Rope, settings: Settings) -> Rope:
    original = settings.whole(_ORIGINAL, least=2)
    factor = settings.number("factor", rope.context / original)
    scale = settings.number("attention_factor", math.sqrt(1 + math.log(max(factor, 1), original)))
    return replace(
        rope,
        frequencies=_divided(rope, settings, "short_factor"),
        long_frequencies=_divided(rope, settings, "long_factor"),
        numbers={
            "short_length": original,
            "scale": settings.number("short_mscale", scale),
            "long_scale": settings.number("long_mscale", scale),
        },
    )


_SCALINGS: dict[str, Callable[[Rope, Settings], Rope]] = {
    "default": lambda rope, _: rope,
    "dynamic": _dynamic,
    "factors": _factors,
    "linear": _linear,
    "llama3": _llama3,
    "longrope": _longrope,
    "yarn": _yarn,
}
