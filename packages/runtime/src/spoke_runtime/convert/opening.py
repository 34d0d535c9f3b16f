"""Understands a hub name, a checkpoint's folder, a GGUF file or an ONNX folder."""

import dataclasses
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .. import _folder
from .._errors import naming, needing_extra
from .families import hearing, seeing
from .families.design import Design, read_design
from .families.encoders import EncoderDesign
from .lowering import lower_decoder, lower_encoder
from .settings import Settings
from .sources.checkpoint import read_checkpoint
from .sources.convertible import Convertible, ConvertibleEncoder
from .sources.hub_names import hub_name
from .sources.source import Source
from .sources.text_model import text_model, text_name
from .tensors import Tensors

_SEEING: dict[str, Callable[[dict[str, Any], dict[str, Any], Design], EncoderDesign]] = {
    "gemma3": seeing.gemma,
    "idefics3": seeing.idefics,
    "phi4_multimodal": seeing.phi,
    "qwen2_5_vl": seeing.qwen2_5,
    "qwen3_vl": seeing.qwen3,
    "smolvlm": seeing.idefics,
}
_HEARING = {"phi4_multimodal": hearing.phi, "whisper": hearing.whisper}
_GENAI_TYPES = {"phi4_multimodal": "phi4mm"}
_OF_AUDIO = "encoder.", "embed_tokens_extend.audio_embed."
# Versions of transformers differ in these parts of a tensor's name.
_OPTIONAL = re.compile(r"^model\.|(?<=vision_tower\.)vision_model\.")


def locate_source(model: str | os.PathLike[str], progress: bool) -> Path:
    if name := hub_name(model):
        from .sources.hub import download

        return download(name, progress)
    return Path(model)


def open_model(path: Path) -> Convertible:
    if (path / _folder.GENAI_CONFIG).is_file():
        with needing_extra("onnx", f"{path}: reading ONNX"):
            from .sources.onnx.folder import read_onnx
        return read_onnx(path)
    whole = read_checkpoint(path)
    with naming(whole.config_file):
        source = text_model(whole)
        design = read_design(source.config)
        encoders: dict[str, ConvertibleEncoder] = {}
        if source is not whole:
            design, encoders = _with_encoders(whole, source, design)
    return Convertible(
        design.type,
        design.family.architectures[0],
        design.sizes,
        source.text,
        source.notes,
        source.quantization,
        source.tensors,
        partial(lower_decoder, design, source.tensors),
        encoders=encoders,
    )


def _with_encoders(
    whole: Source, text: Source, design: Design
) -> tuple[Design, dict[str, ConvertibleEncoder]]:
    """A text model still serves where its encoder of images is not supported."""
    kind, config, folder = whole.config["model_type"], whole.config, whole.config_file.parent
    found = {}
    try:
        if kind in _HEARING:
            extractor = _processor(folder, "audio_processor", "feature_extractor") or {}
            found["audio"] = _HEARING[kind](config, extractor)
        if kind != "whisper":
            if kind not in _SEEING:
                raise ValueError("its encoder is not supported")
            if (processor := _processor(folder, "image_processor")) is None:
                raise ValueError("it has no preprocessor_config.json")
            found["images"] = _SEEING[kind](config, processor, design)
        if kind.startswith("qwen"):
            rope = design.ropes[0]
            axes = seeing.rope_axes(text.config, len(rope.frequencies), kind == "qwen3_vl")
            design = dataclasses.replace(design, ropes=[dataclasses.replace(rope, axes=axes)])
    except ValueError as error:
        if kind == "whisper":
            raise
        text.notes.append(
            f"This is the text model of a vision-language checkpoint ({kind}). "
            f"It takes no images: {error}."
        )
        return design, {}
    return design, {media: _encoder(whole, media, each) for media, each in found.items()}


def _processor(folder: Path, *sections: str) -> dict[str, Any] | None:
    """transformers 5 keeps these settings in sections of processor_config.json."""
    combined, alone = folder / "processor_config.json", folder / "preprocessor_config.json"
    settings = Settings(_folder.read_object(combined) if combined.is_file() else {})
    for section in filter(settings.has, sections):
        return settings.section(section)
    return _folder.read_object(alone) if alone.is_file() else None


def _encoder(whole: Source, media: str, design: EncoderDesign) -> ConvertibleEncoder:
    named = {
        _OPTIONAL.sub("", name): tensor
        for name, tensor in whole.tensors.unused.items()
        if not text_name(name)
    }
    own = {
        name: each
        for name, each in named.items()
        if name.startswith(_OF_AUDIO) == (media == "audio")
    }
    tensors, kind = Tensors(whole.tensors.place, own), whole.config["model_type"]
    settings = {"type": _GENAI_TYPES.get(kind, kind), **dataclasses.asdict(design.tower)}
    return ConvertibleEncoder(settings, tensors, partial(lower_encoder, design, tensors))
