"""The encoders of images. Each takes a checkpoint's config.json and its processor's settings."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...media.gemma import GemmaTower
from ...media.idefics import IdeficsTower
from ...media.phi_images import PhiImageTower
from ...media.qwen import QwenTower
from ..settings import Settings
from .decoders import FAMILIES, WHISPER
from .design import Design
from .encoders import GELU, EncoderDesign, Stage, Weight, alike, linear, stack_of
from .family import Family
from .rope import Rope

_Config = dict[str, Any]
# Pillow's numbers.
_LANCZOS, _BILINEAR, _BICUBIC = 1, 2, 3
_HALVES = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
_CLIP_COLOURS = {
    "image_mean": [0.48145466, 0.4578275, 0.40821073],
    "image_std": [0.26862954, 0.26130258, 0.27577711],
}

_SIGLIP = Family(
    defaults={
        "hidden_act": "gelu_pytorch_tanh",
        "hidden_size": 768,
        "image_size": 224,
        "intermediate_size": 3072,
        "layer_norm_eps": 1e-6,
        "num_attention_heads": 12,
        "num_hidden_layers": 12,
        "patch_size": 16,
    },
    attention=WHISPER.attention,
    feed_forward={"mlp.fc1": ("up",), "mlp.fc2": ("down",)},
    qkv_bias=True,
    attention_out_bias=True,
    feed_forward_bias=True,
    norms={"attention_norm": "layer_norm1", "feed_forward_norm": "layer_norm2"},
    norm_epsilon="layer_norm_eps",
    norm_parameters=("weight", "bias"),
    norms_centre=True,
)

_QWEN_DEFAULTS = {
    "num_heads": 16,
    "out_hidden_size": 3584,
    "spatial_merge_size": 2,
    "temporal_patch_size": 2,
}
_QWEN2_5 = Family(
    defaults=_QWEN_DEFAULTS
    | {"depth": 32, "hidden_act": "silu", "hidden_size": 3584, "intermediate_size": 3420}
    | {"fullatt_block_indexes": [7, 15, 23, 31], "patch_size": 14, "window_size": 112},
    attention={"attn.qkv": ("query", "key", "value"), "attn.proj": ("attention_out",)},
    qkv_bias=True,
    attention_out_bias=True,
    feed_forward_bias=True,
    norms={"attention_norm": "norm1", "feed_forward_norm": "norm2"},
    norm_epsilon=1e-6,
)
_QWEN3 = replace(
    _QWEN2_5,
    defaults=_QWEN_DEFAULTS
    | {"depth": 27, "hidden_act": "gelu_pytorch_tanh", "hidden_size": 1152, "patch_size": 16}
    | {"deepstack_visual_indexes": [8, 16, 24], "intermediate_size": 4304}
    | {"num_position_embeddings": 2304},
    feed_forward={"mlp.linear_fc1": ("up",), "mlp.linear_fc2": ("down",)},
    norm_parameters=("weight", "bias"),
    norms_centre=True,
)


def idefics(config: _Config, processor: _Config, text: Design) -> EncoderDesign:
    outer = Settings(config, {"image_token_id": 128257, "scale_factor": 2})
    vision = _siglip_settings(config, hidden_size=1152, num_attention_heads=16, patch_size=32)
    usual = {"resample": _LANCZOS, "do_image_splitting": True, "size": {"longest_edge": 1456}}
    given = Settings(processor, _HALVES | usual)
    tile, merged = vision.whole("image_size", 4096), outer.whole("scale_factor")
    given.require({"max_image_size": {"longest_edge": tile}})
    _require_squares(vision, merged)
    tower = IdeficsTower(
        *_image_settings(outer, "image_token_id", given, vision),
        tile=tile,
        longest=Settings(given.section("size")).whole("longest_edge", 4096),
        splits=given.flag("do_image_splitting"),
        merged=merged,
    )
    shape = text.sizes["width"], vision.whole("hidden_size") * merged**2
    stages = {
        "norm": Stage(norm="vision_model.post_layernorm"),
        "projection": Stage(Weight("connector.modality_projection.proj.weight", shape)),
    }
    return _siglip(tower, vision, "vision_model", stages)


def gemma(config: _Config, processor: _Config, text: Design) -> EncoderDesign:
    outer = Settings(config, {"image_token_index": 262144, "mm_tokens_per_image": 256})
    vision, given = _siglip_settings(config), Settings(processor, _HALVES | {"resample": _BILINEAR})
    tile = vision.whole("image_size", 4096)
    given.require({"do_pan_and_scan": False, "size": {"height": tile, "width": tile}})
    pooled = tile // vision.whole("patch_size") // math.isqrt(outer.whole("mm_tokens_per_image"))
    _require_squares(vision, pooled)
    tower = GemmaTower(*_image_settings(outer, "image_token_index", given, vision), tile, pooled)
    shape = vision.whole("hidden_size"), text.sizes["width"]
    projection = Stage(
        Weight("multi_modal_projector.mm_input_projection_weight", shape, np.transpose),
        norm="multi_modal_projector.mm_soft_emb_norm",
        norm_style=FAMILIES["gemma3_text"],
    )
    stages = {"norm": Stage(norm="vision_tower.post_layernorm"), "projection": projection}
    return replace(_siglip(tower, vision, "vision_tower", stages), unused=r"vision_tower\.head\..*")


def phi(config: _Config, processor: _Config, text: Design) -> EncoderDesign:
    usual = {"hidden_size": 1152, "intermediate_size": 4304, "num_attention_heads": 16}
    usual |= {
        "image_size": 448,
        "image_token_id": 200010,
        "num_hidden_layers": 27,
        "patch_size": 14,
    }
    vision = _siglip_settings(config, **usual)
    given = Settings(processor, _HALVES | {"dynamic_hd": 36, "resample": _BICUBIC})
    tile, count = vision.whole("image_size", 4096), vision.whole("num_hidden_layers", 4096, least=2)
    vision.require({"crop_size": tile, "feature_layer": -2})
    given.require({"resample": _BICUBIC, "size": {"height": tile, "width": tile}})
    _require_squares(vision, 2)
    settings = _image_settings(vision, "image_token_id", given, vision)
    tower = PhiImageTower(*settings, tile, given.whole("dynamic_hd", 256))
    module, width, out = (
        "embed_tokens_extend.image_embed",
        vision.whole("hidden_size"),
        text.sizes["width"],
    )
    stages = {
        "up": linear(f"{module}.img_projection_up", out, width, activation=GELU),
        "down": linear(f"{module}.img_projection_down", out, out),
    }
    design = _siglip(tower, vision, f"{module}.img_processor", stages, layers=count - 1)
    tables = {
        "tables.separator": Weight(f"{module}.global_img_feature_extensor", (1, 1, width)),
        "tables.line_end": Weight(f"{module}.sub_img_feature_extensor", (1, 1, 1, width)),
    }
    unused = rf".*\.img_processor\.(head|post_layernorm|encoder\.layers\.{count - 1})\..*"
    return replace(design, tables={**design.tables, **tables}, unused=unused)


def qwen2_5(config: _Config, processor: _Config, text: Design) -> EncoderDesign:
    vision = Settings(Settings(config).section("vision_config"), _QWEN2_5.defaults)
    tower = _qwen_tower(config, processor, vision)
    window = (
        vision.whole("window_size", least=tower.patch * tower.merged) // tower.merged // tower.patch
    )
    tower = replace(tower, window=window, full_layers=_indices(vision, "fullatt_block_indexes"))
    stages = _merger(tower, vision, "", "visual.merger.mlp.0", "visual.merger.mlp.2")
    design = _qwen(tower, vision, _QWEN2_5, stages | {"norm": Stage(norm="visual.merger.ln_q")})
    return replace(
        design, stages={**design.stages, "patches": replace(design.stages["patches"], bias=None)}
    )


def qwen3(config: _Config, processor: _Config, text: Design) -> EncoderDesign:
    vision = Settings(Settings(config).section("vision_config"), _QWEN3.defaults)
    side = math.isqrt(vision.whole("num_position_embeddings"))
    tapped = _indices(vision, "deepstack_visual_indexes")
    tower = replace(
        _qwen_tower(config, processor, vision), position_side=side, tapped_layers=tapped
    )
    stages = _merger(tower, vision, "", "visual.merger.linear_fc1", "visual.merger.linear_fc2")
    for index in range(len(tapped)):
        module = f"visual.deepstack_merger_list.{index}"
        names = f"{module}.linear_fc1", f"{module}.linear_fc2", f"{module}.norm"
        stages |= _merger(tower, vision, f"taps.{index}.", *names)
    design = _qwen(tower, vision, _QWEN3, stages | {"norm": Stage(norm="visual.merger.norm")})
    positions = Weight("visual.pos_embed.weight", (side * side, vision.whole("hidden_size")))
    return replace(design, tables={"tables.positions": positions})


def rope_axes(config: _Config, pairs: int, takes_turns: bool) -> NDArray[np.intp]:
    """Return which of time, height and width turns each pair of a Qwen's text model."""
    outer = Settings(config)
    rope = outer.section("rope_parameters") | outer.section("rope_scaling")
    usual = {"mrope_section": [24, 20, 20] if takes_turns else [16, 24, 24]}
    counts = np.array(Settings(rope, usual).numbers("mrope_section", 3), np.intp)
    if takes_turns:
        turns, axes = np.divmod(np.arange(pairs), 3)
        return np.where(turns < counts[axes], axes, 0)
    if counts.sum() != pairs:
        raise ValueError(f"mrope_section does not add up to the {pairs} pairs of a head")
    return np.arange(3).repeat(counts)


def _image_settings(
    outer: Settings, token: str, given: Settings, vision: Settings
) -> tuple[int, list[float], list[float], int, int]:
    steps = dict.fromkeys(["do_normalize", "do_rescale", "do_resize"], True)
    given.require(steps | {"rescale_factor": 1 / 255})
    colours = given.numbers("image_mean", 3), given.numbers("image_std", 3)
    resample = given.whole("resample", 5, least=0)
    return outer.whole(token, least=0), *colours, resample, vision.whole("patch_size", 256)


def _indices(settings: Settings, key: str) -> list[int]:
    values = settings.get(key)
    if not isinstance(values, list) or not all(type(each) is int for each in values):
        raise settings.fault(key, "which is not a list of layers")
    return values


def _require_squares(vision: Settings, side: int) -> None:
    if not side or vision.whole("image_size") // vision.whole("patch_size") % side:
        raise vision.fault("image_size", f"whose patches do not make squares of {side}")


def _siglip_settings(config: _Config, **defaults: int) -> Settings:
    return Settings(Settings(config).section("vision_config"), {**_SIGLIP.defaults, **defaults})


def _siglip(
    tower: Any, vision: Settings, module: str, stages: dict[str, Stage], layers: int | None = None
) -> EncoderDesign:
    count = layers or vision.whole("num_hidden_layers", 4096)
    stack = stack_of(
        vision,
        alike(_SIGLIP, f"{module}.encoder.layers", count),
        "hidden_size",
        "num_attention_heads",
    )
    width, patch, embeddings = stack.sizes["width"], tower.patch, f"{module}.embeddings"
    patches = linear(f"{embeddings}.patch_embedding", width, 3, patch, patch)
    positions = Weight(
        f"{embeddings}.position_embedding.weight", ((tower.tile // patch) ** 2, width)
    )
    return EncoderDesign(
        tower, stack, stages | {"patches": patches}, {"tables.positions": positions}
    )


def _qwen_tower(config: _Config, processor: _Config, vision: Settings) -> QwenTower:
    given = Settings(processor, _CLIP_COLOURS | {"resample": _BICUBIC})
    size = Settings(given.section("size"), {"shortest_edge": 56**2, "longest_edge": 1280 * 28**2})
    return QwenTower(
        *_image_settings(
            Settings(config, {"image_token_id": 151655}), "image_token_id", given, vision
        ),
        merged=vision.whole("spatial_merge_size", 16),
        frames=vision.whole("temporal_patch_size", 16),
        least_pixels=given.whole(given.get("min_pixels") or size.whole("shortest_edge")),
        most_pixels=given.whole(
            given.get("max_pixels") or size.whole("longest_edge", 1 << 30), 1 << 30
        ),
        window=0,
        full_layers=[],
        position_side=0,
        tapped_layers=[],
    )


def _merger(
    tower: QwenTower, vision: Settings, name: str, up: str, down: str, norm: str | None = None
) -> dict[str, Stage]:
    width = vision.whole("hidden_size") * tower.merged**2
    return {
        f"{name}up": linear(up, width, width, activation=GELU, norm=norm),
        f"{name}down": linear(down, vision.whole("out_hidden_size"), width),
    }


def _qwen(
    tower: QwenTower, vision: Settings, family: Family, stages: dict[str, Stage]
) -> EncoderDesign:
    layers = alike(family, "visual.blocks", vision.whole("depth", 4096), rope=0)
    stack = stack_of(vision, layers, "hidden_size", "num_heads")
    # Half of a head's pairs turn with a patch's row, and half with its column.
    base = Settings(vision.section("rope_parameters"), {"rope_theta": 1e4}).number("rope_theta")
    half = stack.sizes["head_width"] // 2
    frequencies = 1 / np.float32(base) ** (np.arange(0, half, 2, dtype=np.float32) / half)
    axes = np.repeat([1, 2], len(frequencies))
    rope = Rope(base, np.tile(frequencies, 2), stack.sizes["context"], axes=axes)
    shape = stack.sizes["width"], 3, tower.frames, tower.patch, tower.patch
    patches = linear("visual.patch_embed.proj", *shape)
    return EncoderDesign(tower, replace(stack, ropes=[rope]), stages | {"patches": patches})
