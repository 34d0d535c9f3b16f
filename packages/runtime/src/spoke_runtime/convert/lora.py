"""Turns a LoRA adapter, as PEFT saves it, into the file that the core's Adapter reads."""

import io
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import ModelError, naming
from .._folder import Card, read_object
from .families.decoders import FAMILIES
from .families.family import shape_of
from .settings import Settings
from .sources.safetensors_file import list_file
from .sources.text_model import text_name
from .tensors import Tensors
from .weights_file import WeightsWriter

CONFIG = "adapter_config.json"
WEIGHTS = "adapter_model.safetensors"
_PREFIX = "base_model.model."
_DEFAULTS = {"r": 8, "lora_alpha": 8}
_UNSUPPORTED = (
    "alora_invocation_tokens",
    "arrow_config",
    "kasa_config",
    "layer_replication",
    "lora_bias",
    "modules_to_save",
    "target_parameters",
    "trainable_token_indices",
    "use_bdlora",
    "use_dora",
    "use_qalora",
)
# Others, such as PiSSA, also change the weights of the model.
_PLAIN_STARTS = "eva", "gaussian", "orthogonal"


def read_lora(path: Path, card: Card) -> NDArray[np.uint8]:
    """`path` is PEFT's folder, or a safetensors file beside its adapter_config.json."""
    file = _weights_file(path)
    with naming(file.parent / CONFIG):
        settings = Settings(read_object(file.parent / CONFIG), _DEFAULTS)
        _check_supported(settings)
        return _pack(file, settings, card)


def _weights_file(path: Path) -> Path:
    if not path.exists():
        raise ModelError(f"{path} does not exist")
    file = path / WEIGHTS if path.is_dir() else path
    if not file.is_file():
        raise ModelError(f"{path} has no {WEIGHTS}. Pickled weights (.bin) are not read")
    if not (file.parent / CONFIG).is_file():
        raise ModelError(f"{file.parent} has no {CONFIG}, which gives the adapter's scale")
    return file


def _check_supported(settings: Settings) -> None:
    settings.require({"peft_type": "LORA", "bias": "none"} | dict.fromkeys(_UNSUPPORTED, False))
    if isinstance(settings.get("init_lora_weights"), str):
        settings.choice("init_lora_weights", _PLAIN_STARTS)


def _pack(file: Path, settings: Settings, card: Card) -> NDArray[np.uint8]:
    if card.type not in FAMILIES:
        raise ModelError(f"{file}: no adapter fits a model of the type {card.type}")
    family = FAMILIES[card.type]
    named = {text_name(name.removeprefix(_PREFIX)): each for name, each in list_file(file).items()}
    tensors = Tensors(file, {name: each for name, each in named.items() if name})
    content = io.BytesIO()
    writer = WeightsWriter(content)
    for index in range(card.sizes["layers"]):
        for module, parts in {**family.attention, **family.feed_forward}.items():
            name = f"{family.layer_list}.{index}.{module}"
            if f"{name}.lora_A.weight" not in tensors and f"{name}.lora_B.weight" not in tensors:
                continue
            down, up = _pair(tensors, settings, name, shape_of(parts, card.sizes))
            for part, rows in family.unpack(parts, card.sizes).items():
                writer.reals(f"layers.{index}.{part}.down", down)
                writer.reals(f"layers.{index}.{part}.up", up[rows])
    for tensor in tensors.unused.values():
        raise tensor.fault(
            "is not supported: an adapter may hold only lora_A and lora_B, for this model's "
            "attention and feed-forward matrices"
        )
    if not tensors.parameters:
        raise ModelError(f"{file}: it adapts no matrix of the text model")
    writer.finish()
    return np.frombuffer(content.getbuffer(), np.uint8)


def _pair(
    tensors: Tensors, settings: Settings, name: str, shape: tuple[int, int]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the two matrices, with the adapter's scale in the second."""
    first = tensors.unused.get(f"{name}.lora_A.weight")
    module = first.label.removeprefix(_PREFIX).removesuffix(".lora_A.weight") if first else name
    owner, key = _setting_for(module, settings, "rank_pattern", "r")
    rank = owner.whole(key)
    owner, key = _setting_for(module, settings, "alpha_pattern", "lora_alpha")
    alpha = owner.number(key)
    scale = alpha / (math.sqrt(rank) if settings.flag("use_rslora") else rank)
    down = tensors.take(f"{name}.lora_A.weight", rank, shape[1]).floats()
    up = tensors.take(f"{name}.lora_B.weight", shape[0], rank).floats()
    return down, up * scale


def _setting_for(
    module: str, settings: Settings, patterns_key: str, usual_key: str
) -> tuple[Settings, str]:
    """As in PEFT, the first pattern counts that matches the end of the name, from a dot."""
    patterns = settings.section(patterns_key)
    for pattern in patterns:
        try:
            if re.fullmatch(rf"(.*\.)?({pattern})", module):
                return Settings(patterns), pattern
        except re.error as error:
            raise ValueError(f"{patterns_key} has {pattern!r}: {error.msg}") from error
    return settings, usual_key
