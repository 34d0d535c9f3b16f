"""Finds the text model within a checkpoint that also has encoders."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from ..settings import Settings
from ..tensors import Tensors
from .source import Source


@dataclass(frozen=True)
class _Wrapper:
    """`text_type` is for a text model that names none. `defaults` replace its family's."""

    text_type: str
    is_tied: bool = False
    defaults: dict[str, Any] = field(default_factory=dict)


_QWEN2_VL = _Wrapper("qwen2", defaults={"rms_norm_eps": 1e-5, "rope_theta": 1e6})
_PHI4 = {"vocab_size": 200064, "num_key_value_heads": 8, "max_position_embeddings": 131072}
# In each of these, text alone goes through the text model as it would with no wrapper.
_WRAPPERS = {
    "gemma3": _Wrapper("gemma3_text", is_tied=True),
    "idefics3": _Wrapper("llama"),
    "internvl": _Wrapper("qwen2", is_tied=True),
    "llava": _Wrapper("llama"),
    "llava_next": _Wrapper("llama"),
    "llava_onevision": _Wrapper("qwen2"),
    "mistral3": _Wrapper("mistral", is_tied=True),
    "phi3_v": _Wrapper("phi3"),
    "phi4_multimodal": _Wrapper("phi3", defaults=_PHI4),
    "qwen2_5_vl": _QWEN2_VL,
    "qwen2_vl": _QWEN2_VL,
    "qwen3_vl": _Wrapper("qwen3", defaults={"rope_theta": 5e5}),
    "smolvlm": _Wrapper("llama"),
    "whisper": _Wrapper("whisper"),
}
_MEDIA = re.compile(
    r"(model\.)?(connector|embed_tokens_extend|encoder|image_newline|multi_modal_projector"
    r"|vision_embed_tokens|vision_model|vision_tower|visual)(\.|$)"
)
_TEXT = re.compile(r"(model\.)?(language_model|text_model)\.(model\.)?")


def text_model(source: Source) -> Source:
    """Return any other source as it is."""
    kind = source.config.get("model_type")
    if not isinstance(kind, str) or kind not in _WRAPPERS:
        return source
    wrapper = _WRAPPERS[kind]
    outer = Settings(source.config, {"tie_word_embeddings": wrapper.is_tied})
    config = wrapper.defaults | (outer.section("text_config") or source.config)
    config["architectures"] = None
    if config.get("model_type") in (None, kind, f"{kind}_text"):
        config["model_type"] = wrapper.text_type
    if outer.flag("tie_word_embeddings"):
        config["tie_word_embeddings"] = True
    if outer.has("quantization_config"):
        config["quantization_config"] = outer.get("quantization_config")
    named = {text_name(name): tensor for name, tensor in source.tensors.unused.items()}
    tensors = Tensors(source.tensors.place, {name: each for name, each in named.items() if name})
    return replace(source, config=config, tensors=tensors)


def text_name(name: str) -> str | None:
    """Return a tensor's name in a checkpoint of the text model alone, if it would be there."""
    if _MEDIA.match(name):
        return None
    if prefix := _TEXT.match(name):
        rest = name[prefix.end() :]
        return rest if rest.startswith("lm_head.") else f"model.{rest}"
    return name
