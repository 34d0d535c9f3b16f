"""What there is to say about an encoder: its layers, and the stages and tables around them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..settings import LONGEST, Settings
from .design import ACTIVATIONS, Layer, Stack, biased_parts
from .family import Family

GELU = ACTIVATIONS["gelu"]


class Weight(NamedTuple):
    """A tensor of the checkpoint. `arrange` gives it an output for each item of its first axis."""

    name: str
    shape: tuple[int, ...]
    arrange: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray


@dataclass(frozen=True)
class Stage:
    """A norm, a matrix and an activation, each optional. `norm_style` is the layers' if absent."""

    weight: Weight | None = None
    bias: str | None = None
    activation: int | None = None
    norm: str | None = None
    norm_style: Family | None = None


@dataclass(frozen=True)
class EncoderDesign:
    """`tower` is the dataclass in `media` that runs it. `unused` matches ignored tensors."""

    tower: Any
    stack: Stack
    stages: Mapping[str, Stage]
    tables: Mapping[str, Weight] = field(default_factory=dict)
    mel_filters: NDArray[Any] | None = None
    unused: str = ""


def linear(
    module: str, *shape: int, activation: int | None = None, norm: str | None = None
) -> Stage:
    return Stage(Weight(f"{module}.weight", shape), f"{module}.bias", activation, norm)


def activation_of(settings: Settings, key: str) -> int:
    return ACTIVATIONS[settings.choice(key, ACTIVATIONS)]


def alike(family: Family, modules: str, count: int, **numbers: float) -> list[Layer]:
    return [Layer(family, f"{modules}.{index}", numbers) for index in range(count)]


def stack_of(settings: Settings, layers: list[Layer], width: str, heads: str) -> Stack:
    """`width` and `heads` are keys of the settings. The first layer's family names the others."""
    family, size, count = (
        layers[0].family,
        settings.whole(width, 1 << 20),
        settings.whole(heads, 1024),
    )
    if size % count or size // count > 1024:
        raise settings.fault(width, f"which does not suit {count} heads")
    sizes = {
        "context": LONGEST,
        "layers": len(layers),
        "width": size,
        "inner_width": settings.whole(family.inner_width, 1 << 20),
        "heads": count,
        "kv_heads": count,
        "head_width": size // count,
    }
    numbers = {
        "norms_centre": family.norms_centre,
        "norm_epsilon": settings.number(family.norm_epsilon),
        "attention_scale": (size // count) ** -0.5,
        "activation": activation_of(settings, family.activation),
    }
    return Stack(sizes, numbers, [], layers, biased_parts(settings, family), head_norms={})
