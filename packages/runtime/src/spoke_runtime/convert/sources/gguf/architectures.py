"""What llama.cpp's converter does to each architecture, so that it can be undone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .file import Metadata

Config = dict[str, Any]


@dataclass(frozen=True)
class Architecture:
    """`model_type`, `name` and the values of `modules` are those of transformers.

    `settings` gives what is to be added to the config that every architecture has. `modules` lists
    those that are not named as a Llama's. `interleaves` says that the two halves of each query and
    key head were interleaved, and `raises_norms` that one was added to the weights of norms.
    """

    model_type: str
    name: str
    settings: Callable[[Metadata, Config], Config]
    modules: dict[str, str] = field(default_factory=dict)
    interleaves: bool = False
    raises_norms: bool = False


def _llama(given: Metadata, config: Config) -> Config:
    return {"rms_norm_eps": given.get("attention.layer_norm_rms_epsilon", float)}


def _experts(given: Metadata, config: Config) -> Config:
    return _llama(given, config) | {
        "num_local_experts": given.size("expert_count"),
        "num_experts_per_tok": given.size("expert_used_count"),
    }


def _qwen3_moe(given: Metadata, config: Config) -> Config:
    width = given.size("expert_feed_forward_length")
    # The file does not hold this switch, and every published model has it on.
    return _experts(given, config) | {"moe_intermediate_size": width, "norm_topk_prob": True}


def _ernie(given: Metadata, config: Config) -> Config:
    return _llama(given, config) | {"use_bias": config["attention_bias"]}


def _gemma(given: Metadata, config: Config) -> Config:
    return _llama(given, config) | {"hidden_act": "gelu_pytorch_tanh"}


def _gemma2(given: Metadata, config: Config) -> Config:
    return _windowed_gemma(given, config, period=2, layers_of_27b=46) | {
        "sliding_window": given.size("attention.sliding_window", 4096),
        "attn_logit_softcapping": given.get("attn_logit_softcapping", float, 50.0),
        "final_logit_softcapping": given.get("final_logit_softcapping", float, 30.0),
    }


def _gemma3(given: Metadata, config: Config) -> Config:
    window = given.optional("attention.sliding_window", int)
    settings = _windowed_gemma(given, config, period=6 if window else 1, layers_of_27b=62)
    return settings | {
        "sliding_window": window or config["max_position_embeddings"],
        "rope_local_base_freq": given.get("rope.freq_base_swa", float, 10000.0),
        "final_logit_softcapping": given.optional("final_logit_softcapping", float) or None,
    }


def _windowed_gemma(given: Metadata, config: Config, period: int, layers_of_27b: int) -> Config:
    # The file does not hold this scalar, so llama.cpp too tells the largest model by its depth.
    is_27b = config["num_hidden_layers"] == layers_of_27b
    share = config["hidden_size"] // config["num_attention_heads"]
    return _llama(given, config) | {
        "hidden_activation": "gelu_pytorch_tanh",
        "query_pre_attn_scalar": share if is_27b else config["head_dim"],
        "layer_types": _layer_types(given, config, period),
    }


def _layer_types(given: Metadata, config: Config, period: int) -> list[str]:
    layers, key = config["num_hidden_layers"], "attention.sliding_window_pattern"
    if given.is_list(key):
        slides = given.items(key, bool, layers)
    else:
        period = given.size(key, period)
        slides = [(index + 1) % period > 0 for index in range(layers)]
    return ["sliding_attention" if each else "full_attention" for each in slides]


def _gpt_oss(given: Metadata, config: Config) -> Config:
    scaling = config["rope_scaling"] or {"rope_type": "default"}
    if scaling["rope_type"] == "yarn":
        # Older files do not say so.
        scaling = {"truncate": False} | scaling
    return _experts(given, config) | {
        "intermediate_size": given.size("expert_feed_forward_length"),
        "sliding_window": given.size("attention.sliding_window"),
        "layer_types": _layer_types(given, config, period=2),
        "rope_scaling": scaling,
    }


def _granite(given: Metadata, config: Config) -> Config:
    if not given.get("rope.scaling.finetuned", bool, True):
        raise given.fault("rope.scaling.finetuned", "turns RoPE off, which is not supported")
    usual_scale = config["head_dim"] ** -0.5
    return _llama(given, config) | {
        "attention_multiplier": given.optional("attention.scale", float) or usual_scale,
        "embedding_multiplier": given.optional("embedding_scale", float) or 1.0,
        "residual_multiplier": given.optional("residual_scale", float) or 1.0,
        "logits_scaling": given.get("logit_scale", float),
    }


def _nemotron(given: Metadata, config: Config) -> Config:
    return {"norm_eps": given.get("attention.layer_norm_epsilon", float), "hidden_act": "relu2"}


def _olmo(given: Metadata, config: Config) -> Config:
    key = "attention.layer_norm_epsilon"
    if abs(given.get(key, float) - 1e-5) > 1e-9:
        raise given.fault(key, "is not OLMo's 1e-5")
    return {"clip_qkv": given.optional("attention.clamp_kqv", float) or None}


def _phi2(given: Metadata, config: Config) -> Config:
    epsilon = given.get("attention.layer_norm_epsilon", float)
    return {"layer_norm_eps": epsilon, "hidden_act": "gelu_new"}


def _phi3(given: Metadata, config: Config) -> Config:
    context = config["max_position_embeddings"]
    return _llama(given, config) | {
        "sliding_window": given.optional("attention.sliding_window", int) or None,
        "original_max_position_embeddings": given.size(
            "rope.scaling.original_context_length", context
        ),
    }


def _smollm3(given: Metadata, config: Config) -> Config:
    layers, key = config["num_hidden_layers"], "attention.rope_pattern"
    if given.is_list(key):
        turns = given.items(key, bool, layers)
    else:
        turns = [index % 4 < 3 for index in range(layers)]
    return _llama(given, config) | {"no_rope_layers": [int(each) for each in turns]}


_FOUR_NORMS = {
    "post_attention_norm": "post_attention_layernorm",
    "ffn_norm": "pre_feedforward_layernorm",
    "post_ffw_norm": "post_feedforward_layernorm",
}
_GPT_OSS = {
    "attn_sinks": "self_attn.sinks",
    "post_attention_norm": "post_attention_layernorm",
    "ffn_gate_inp": "mlp.router",
}
_PHI2 = {
    "attn_output": "self_attn.dense",
    "ffn_up": "mlp.fc1",
    "ffn_down": "mlp.fc2",
    "output_norm": "model.final_layernorm",
}
_PHI3 = {"attn_qkv": "self_attn.qkv_proj", "ffn_up": "mlp.gate_up_proj"}

ARCHITECTURES = {
    "chatglm": Architecture("glm", "GlmForCausalLM", _llama, {"ffn_up": "mlp.gate_up_proj"}),
    "ernie4_5": Architecture("ernie4_5", "Ernie4_5ForCausalLM", _ernie),
    "gemma": Architecture("gemma", "GemmaForCausalLM", _gemma, raises_norms=True),
    "gemma2": Architecture("gemma2", "Gemma2ForCausalLM", _gemma2, _FOUR_NORMS, raises_norms=True),
    "gemma3": Architecture(
        "gemma3_text", "Gemma3ForCausalLM", _gemma3, _FOUR_NORMS, raises_norms=True
    ),
    "granite": Architecture("granite", "GraniteForCausalLM", _granite, interleaves=True),
    "gpt-oss": Architecture("gpt_oss", "GptOssForCausalLM", _gpt_oss, _GPT_OSS),
    "internlm2": Architecture("llama", "LlamaForCausalLM", _llama, interleaves=True),
    "llama": Architecture("llama", "LlamaForCausalLM", _llama, interleaves=True),
    "nemotron": Architecture("nemotron", "NemotronForCausalLM", _nemotron, raises_norms=True),
    "olmo": Architecture("olmo", "OlmoForCausalLM", _olmo, interleaves=True),
    "olmo2": Architecture("olmo2", "Olmo2ForCausalLM", _llama, _FOUR_NORMS),
    "phi2": Architecture("phi", "PhiForCausalLM", _phi2, _PHI2),
    "phi3": Architecture("phi3", "Phi3ForCausalLM", _phi3, _PHI3),
    "qwen2": Architecture("qwen2", "Qwen2ForCausalLM", _llama),
    "qwen3": Architecture("qwen3", "Qwen3ForCausalLM", _llama),
    "qwen3moe": Architecture(
        "qwen3_moe", "Qwen3MoeForCausalLM", _qwen3_moe, {"ffn_gate_inp": "mlp.gate"}
    ),
    "smollm3": Architecture("smollm3", "SmolLM3ForCausalLM", _smollm3, interleaves=True),
}
# Its file has Llama's architecture, and experts.
MIXTRAL = Architecture(
    "mixtral",
    "MixtralForCausalLM",
    _experts,
    {"ffn_gate_inp": "block_sparse_moe.gate"},
    interleaves=True,
)
