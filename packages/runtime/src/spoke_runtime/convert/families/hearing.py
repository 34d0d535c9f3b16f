"""The encoders of sound. Each takes a checkpoint's config.json and its extractor's settings."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...media.phi_audio import FOURIER_SIZE, HALVINGS, PhiAudioTower
from ...media.spectrum import FRAME, HOP, RATE
from ...media.whisper import WhisperTower
from ..settings import Settings
from .decoders import WHISPER
from .design import Layer
from .encoders import GELU, EncoderDesign, Stage, Weight, activation_of, alike, linear, stack_of
from .family import Family
from .mel import kaldi_filters, slaney_filters

_WHISPER_LAYER = replace(
    WHISPER,
    inner_width="encoder_ffn_dim",
    cross_attention={},
    norms={name: module for name, module in WHISPER.norms.items() if "cross" not in name},
)
# The English models have one token fewer.
_LEAST_MULTILINGUAL = 51865

_CONFORMER_DEFAULTS = {
    "activation": "swish",
    "audio_token_id": 200011,
    "bias_max_distance": 1000,
    "conv_activation": "swish",
    "hidden_size": 1024,
    "input_size": 80,
    "intermediate_size": 1536,
    "kernel_size": 3,
    "nemo_activation": "relu",
    "nemo_conv_channels": 1024,
    "num_attention_heads": 16,
    "num_blocks": 24,
}
_CONFORMER_ATTENTION = Family(
    feed_forward={},
    qkv_bias=True,
    attention_out_bias=True,
    feed_forward_bias=True,
    norms={"attention_norm": "layer_norm_att"},
    norm_epsilon=1e-5,
    norm_parameters=("weight", "bias"),
    norms_centre=True,
    activation="activation",
)
_CONFORMER_FEED_FORWARD = replace(
    _CONFORMER_ATTENTION,
    attention={},
    feed_forward={"gate_up_proj": ("up", "gate"), "down_proj": ("down",)},
    norms={"feed_forward_norm": "layer_norm"},
)


def whisper(config: dict[str, Any], extractor: dict[str, Any]) -> EncoderDesign:
    settings = Settings(config, WHISPER.defaults)
    Settings(extractor).require({"hop_length": HOP, "n_fft": FRAME, "sampling_rate": RATE})
    layers = alike(_WHISPER_LAYER, "encoder.layers", settings.whole("encoder_layers", 4096))
    stack = stack_of(settings, layers, "d_model", "encoder_attention_heads")
    width, mels = stack.sizes["width"], settings.whole("num_mel_bins", 1024)
    positions = settings.whole("max_source_positions")

    def convolution(module: str, inputs: int) -> Stage:
        weight = Weight(f"{module}.weight", (width, inputs, 3), lambda kernel: kernel.mT)
        return Stage(weight, f"{module}.bias", GELU)

    return EncoderDesign(
        WhisperTower(mels, 2 * positions, settings.whole("vocab_size") >= _LEAST_MULTILINGUAL),
        stack,
        {
            "first": convolution("encoder.conv1", mels),
            "second": convolution("encoder.conv2", width),
            "norm": Stage(norm="encoder.layer_norm"),
        },
        {"tables.positions": Weight("encoder.embed_positions.weight", (positions, width))},
        slaney_filters(mels, FRAME),
    )


def phi(config: dict[str, Any], extractor: dict[str, Any]) -> EncoderDesign:
    settings = Settings(Settings(config).section("audio_config"), _CONFORMER_DEFAULTS)
    width, mels = settings.whole("hidden_size"), settings.whole("input_size", 1024)
    settings.require(
        {"chunk_size": -1, "conv_glu_type": "swish", "time_reduction": 2**HALVINGS}
        | {"depthwise_multiplier": 1, "downsample_rate": 1}
        | {"depthwise_separable_out_channel": width, "ext_pw_out_channel": width}
    )
    features = Settings(extractor, {"mel_max_frequency": 7690})
    features.require(
        {"hop_length": HOP, "n_fft": FOURIER_SIZE, "sampling_rate": RATE, "win_length": FRAME}
        | {"audio_feat_stride": 1, "mel_min_frequency": False, "preemphasis": 0.97}
    )
    module = "embed_tokens_extend.audio_embed"
    stages, tables = _subsampling(settings, f"{module}.encoder")
    layers = []
    for index in range(settings.whole("num_blocks", 1024)):
        block, half = f"{module}.encoder.encoders.{index}", {"feed_forward_scale": 0.5}
        layers += [
            Layer(_CONFORMER_FEED_FORWARD, f"{block}.feed_forward_in", half),
            Layer(_CONFORMER_ATTENTION, block, {}),
            Layer(_CONFORMER_FEED_FORWARD, f"{block}.feed_forward_out", half),
        ]
        own_stages, own_tables = _convolution(settings, f"{block}.conv", f"blocks.{index}")
        stages |= own_stages | {f"blocks.{index}.norm": Stage(norm=f"{block}.layer_norm")}
        tables |= own_tables
    text_width = Settings(config, {"hidden_size": 3072}).whole("hidden_size")
    for name, use in ("alone", "speech"), ("with_images", "vision_speech"):
        stages[f"{name}.up"] = linear(
            f"{module}.up_proj_for_{use}", text_width, width, activation=GELU
        )
        stages[f"{name}.down"] = linear(f"{module}.down_proj_for_{use}", text_width, text_width)
    tables["distance_bias"] = _distance_bias(settings, f"{module}.encoder")
    return EncoderDesign(
        PhiAudioTower(settings.whole("audio_token_id", least=0), mels),
        stack_of(settings, layers, "hidden_size", "num_attention_heads"),
        stages,
        tables,
        kaldi_filters(mels, FOURIER_SIZE, features.number("mel_max_frequency")),
    )


def _subsampling(settings: Settings, module: str) -> tuple[dict[str, Stage], dict[str, Weight]]:
    channels, mels = settings.whole("nemo_conv_channels"), settings.whole("input_size")
    activation, convolutions = activation_of(settings, "nemo_activation"), f"{module}.embed.conv"
    inputs = channels * math.ceil(mels / 2**HALVINGS)
    stages = {
        "halving.0": linear(f"{convolutions}.0", channels, 1, 3, 3, activation=activation),
        "subsampled": linear(f"{module}.embed.out", settings.whole("hidden_size"), inputs),
    }
    tables = {
        "tables.mean": Weight(f"{module}.encoder_embedding.global_mean", (mels,)),
        "tables.inverse_deviation": Weight(f"{module}.encoder_embedding.global_invstd", (mels,)),
    }
    for index in range(1, HALVINGS):
        name, around, across = (
            f"halving.{index}",
            *(f"{convolutions}.{3 * index - back}" for back in (1, 0)),
        )
        tables[f"tables.{name}"] = Weight(f"{around}.weight", (channels, 1, 3, 3))
        tables[f"tables.{name}.bias"] = Weight(f"{around}.bias", (channels,))
        stages[name] = linear(across, channels, channels, 1, 1, activation=activation)
    return stages, tables


def _convolution(
    settings: Settings, module: str, name: str
) -> tuple[dict[str, Stage], dict[str, Weight]]:
    width, activation = settings.whole("hidden_size"), activation_of(settings, "conv_activation")
    separable, norm = f"{module}.dw_sep_conv_1d", f"{module}.layer_norm"
    stages = {
        f"{name}.gated": linear(f"{module}.glu.ext_pw_conv_1d", 2 * width, width, 1, norm=norm),
        f"{name}.mixed": linear(f"{separable}.pw_conv", width, width, 1, activation=activation),
        f"{name}.out": linear(f"{module}.ext_pw_conv_1d", width, width, 1),
    }
    tables = {
        "value_bias": Weight(f"{module}.glu.b1", (1, width, 1)),
        "gate_bias": Weight(f"{module}.glu.b2", (1, width, 1)),
        "kernel": Weight(f"{separable}.dw_conv.weight", (width, 1, settings.whole("kernel_size"))),
        "kernel.bias": Weight(f"{separable}.dw_conv.bias", (width,)),
    }
    return stages, {f"tables.{name}.{part}": table for part, table in tables.items()}


def _distance_bias(settings: Settings, module: str) -> Weight:
    reach, is_symmetric = settings.whole("bias_max_distance"), settings.flag("bias_symmetric")

    def by_head(biases: NDArray[Any]) -> NDArray[Any]:
        distances = np.arange(-reach, reach)
        return biases.take(
            np.abs(distances) if is_symmetric else distances + reach, 0, mode="clip"
        ).T

    shape = reach if is_symmetric else 2 * reach, settings.whole("num_attention_heads")
    return Weight(f"{module}.relative_attention_bias_layer.bias_values.weight", shape, by_head)
