"""The families that can be built, by the model_type in their config.json."""

from dataclasses import replace
from typing import Any

from .family import ATTENTION, NORMS, Experts, Family, Modules

_SIZE_KEYS = (
    "vocab_size",
    "max_position_embeddings",
    "num_hidden_layers",
    "hidden_size",
    "intermediate_size",
    "num_attention_heads",
    "num_key_value_heads",
)


def _defaults(*sizes: int | None, **others: Any) -> dict[str, Any]:
    """Those of the family's class in transformers, or else in its publisher's code."""
    usual = {"hidden_act": "silu", "rms_norm_eps": 1e-6, "rope_theta": 1e4}
    return usual | dict(zip(_SIZE_KEYS, sizes, strict=True)) | others


_QKV = "query", "key", "value"
_PACKED_FEED_FORWARD: Modules = {"mlp.gate_up_proj": ("gate", "up"), "mlp.down_proj": ("down",)}
_STACKED_EXPERTS: Modules = {
    "mlp.experts.gate_up_proj": ("gate", "up"),
    "mlp.experts.down_proj": ("down",),
}
_MISTRAL_EXPERTS = Experts(
    "block_sparse_moe.gate",
    {
        "block_sparse_moe.experts.{}.w1": ("gate",),
        "block_sparse_moe.experts.{}.w3": ("up",),
        "block_sparse_moe.experts.{}.w2": ("down",),
    },
)
_NUMBERED_EXPERTS: Modules = {
    f"mlp.experts.{{}}.{part}_proj": (part,) for part in ("gate", "up", "down")
}
_HEAD_NORMS = {"query_norm": "self_attn.q_norm", "key_norm": "self_attn.k_norm"}

_LLAMA = Family(
    architectures=("LlamaForCausalLM",),
    defaults=_defaults(32000, 2048, 32, 4096, 11008, 32, None),
    feed_forward_bias="mlp_bias",
)

_MISTRAL = Family(
    architectures=("MistralForCausalLM",),
    defaults=_defaults(32000, 131072, 32, 4096, 14336, 32, 8, sliding_window=4096),
    qkv_bias=False,
    attention_out_bias=False,
    window="sliding_window",
)

_MIXTRAL = replace(
    _MISTRAL,
    architectures=("MixtralForCausalLM",),
    defaults=_defaults(32000, 131072, 32, 4096, 14336, 32, 8, rms_norm_eps=1e-5, rope_theta=1e6)
    | {"num_experts_per_tok": 2, "num_local_experts": 8},
    feed_forward={},
    experts=(_MISTRAL_EXPERTS, Experts("mlp.gate", _STACKED_EXPERTS)),
)

_CHATGLM = Family(
    architectures=("ChatGLMModel", "ChatGLMForConditionalGeneration"),
    defaults={
        "padded_vocab_size": 65024,
        "seq_length": 2048,
        "num_layers": 28,
        "hidden_size": 4096,
        "ffn_hidden_size": 13696,
        "num_attention_heads": 32,
        "multi_query_attention": False,
        "multi_query_group_num": 1,
        "kv_channels": 128,
        "hidden_act": "silu",
        "layernorm_epsilon": 1e-5,
        "rope_theta": 1e4,
    },
    requires={
        "multi_query_attention": True,
        "rmsnorm": True,
        "post_layer_norm": True,
        "apply_residual_connection_post_layernorm": False,
        "add_bias_linear": False,
        "pre_seq_len": False,
        "quantization_bit": False,
    },
    # It marks ChatGLM2-6B-32K, whose code applies the ratio to positions and not to the base.
    refuses={"rope_ratio": 16},
    vocabulary="padded_vocab_size",
    context="seq_length",
    layers="num_layers",
    inner_width="ffn_hidden_size",
    kv_heads="multi_query_group_num",
    head_width="kv_channels",
    embedding="transformer.embedding.word_embeddings",
    layer_list="transformer.encoder.layers",
    output_norm="transformer.encoder.final_layernorm",
    output="transformer.output_layer",
    attention={"self_attention.query_key_value": _QKV, "self_attention.dense": ("attention_out",)},
    feed_forward={"mlp.dense_h_to_4h": ("gate", "up"), "mlp.dense_4h_to_h": ("down",)},
    qkv_bias="add_qkv_bias",
    attention_out_bias=False,
    norm_epsilon="layernorm_epsilon",
    rope_base_factor="rope_ratio",
    rope_share=0.5,
    rope_interleaves=True,
)

_GLM = Family(
    architectures=("GlmForCausalLM",),
    defaults=_defaults(151552, 131072, 40, 4096, 13696, 32, 2, head_dim=128)
    | {"rms_norm_eps": 1.5625e-07, "attention_bias": True, "partial_rotary_factor": 0.5},
    feed_forward=_PACKED_FEED_FORWARD,
    attention_out_bias=False,
    rope_share="partial_rotary_factor",
    rope_interleaves=True,
)

_ERNIE = Family(
    architectures=("Ernie4_5ForCausalLM", "Ernie4_5_ForCausalLM"),
    defaults=_defaults(103424, 131072, 18, 1024, 3072, 16, 2, head_dim=128)
    | {"rms_norm_eps": 1e-5, "rope_theta": 5e5, "tie_word_embeddings": True},
    qkv_bias="use_bias",
    attention_out_bias="use_bias",
    feed_forward_bias="use_bias",
    rope_interleaves=True,
)

_GEMMA = Family(
    architectures=("GemmaForCausalLM",),
    defaults=_defaults(256000, 8192, 28, 3072, 24576, 16, 16, head_dim=256)
    | {"hidden_act": "gelu_pytorch_tanh", "tie_word_embeddings": True},
    synonyms={"gelu": "gelu_pytorch_tanh"},
    norm_weight_offset=1,
    scales_embedding_by_width=True,
)

_LATER_GEMMAS = {
    "head_dim": 256,
    "hidden_activation": "gelu_pytorch_tanh",
    "query_pre_attn_scalar": 256,
    "sliding_window": 4096,
    "tie_word_embeddings": True,
}

_GEMMA2 = replace(
    _GEMMA,
    architectures=("Gemma2ForCausalLM",),
    defaults=_defaults(256000, 8192, 26, 2304, 9216, 8, 4, **_LATER_GEMMAS)
    | {"attn_logit_softcapping": 50.0, "final_logit_softcapping": 30.0},
    synonyms={},
    norms={
        "attention_norm": "input_layernorm",
        "attention_out_norm": "post_attention_layernorm",
        "feed_forward_norm": "pre_feedforward_layernorm",
        "feed_forward_out_norm": "post_feedforward_layernorm",
    },
    window="sliding_window",
    window_gap_period=2,
    attention_scale_width="query_pre_attn_scalar",
    attention_cap="attn_logit_softcapping",
    logit_cap="final_logit_softcapping",
    activation="hidden_activation",
)

_GEMMA3 = replace(
    _GEMMA2,
    architectures=("Gemma3ForCausalLM",),
    defaults=_defaults(262208, 131072, 26, 2304, 9216, 8, 4, **_LATER_GEMMAS)
    | {"rope_theta": 1e6, "rope_local_base_freq": 1e4, "sliding_window_pattern": 6},
    requires={"attn_logit_softcapping": False},
    head_norms=_HEAD_NORMS,
    window_rope_base="rope_local_base_freq",
    window_gap_period="sliding_window_pattern",
)

_GPT_OSS = Family(
    architectures=("GptOssForCausalLM",),
    defaults=_defaults(201088, 131072, 36, 2880, 2880, 64, 8, head_dim=64)
    | {
        "attention_bias": True,
        "num_experts_per_tok": 4,
        "num_local_experts": 128,
        "rms_norm_eps": 1e-5,
        "rope_parameters": {
            "rope_type": "yarn",
            "factor": 32.0,
            "truncate": False,
            "original_max_position_embeddings": 4096,
        },
        "rope_theta": 1.5e5,
        "sliding_window": 128,
        "swiglu_alpha": 1.702,
        "swiglu_limit": 7.0,
    },
    feed_forward={},
    interleaves_parts=True,
    feed_forward_bias=True,
    window="sliding_window",
    window_gap_period=2,
    sinks="self_attn.sinks",
    swiglu_limit="swiglu_limit",
    swiglu_slope="swiglu_alpha",
    experts=(Experts("mlp.router", _STACKED_EXPERTS, is_transposed=True),),
)

_GRANITE = replace(
    _LLAMA,
    architectures=("GraniteForCausalLM",),
    defaults={**_LLAMA.defaults, "attention_multiplier": 1.0},
    embedding_scale="embedding_multiplier",
    attention_scale="attention_multiplier",
    residual_scale="residual_multiplier",
    logit_divisor="logits_scaling",
)

_INTERNLM2 = Family(
    architectures=("InternLM2ForCausalLM",),
    defaults=_defaults(103168, 2048, 32, 4096, 11008, 32, None, bias=True),
    embedding="model.tok_embeddings",
    output="output",
    attention={"attention.wqkv": _QKV, "attention.wo": ("attention_out",)},
    feed_forward={
        "feed_forward.w1": ("gate",),
        "feed_forward.w3": ("up",),
        "feed_forward.w2": ("down",),
    },
    interleaves_parts=True,
    qkv_bias="bias",
    attention_out_bias="bias",
    norms={"attention_norm": "attention_norm", "feed_forward_norm": "ffn_norm"},
)

_INTERNLM3 = Family(
    architectures=("InternLM3ForCausalLM",),
    defaults=_defaults(128512, 32768, 48, 4096, 10240, 32, 2, head_dim=128, rms_norm_eps=1e-5),
    aliases={"attention_bias": "qkv_bias", "mlp_bias": "bias"},
    qkv_bias="qkv_bias",
    attention_out_bias="bias",
    feed_forward_bias="bias",
)

_NEMOTRON = Family(
    architectures=("NemotronForCausalLM",),
    defaults=_defaults(256000, 4096, 32, 6144, 24576, 48, None)
    | {"hidden_act": "relu2", "norm_eps": 1e-5, "partial_rotary_factor": 0.5},
    feed_forward={"mlp.up_proj": ("up",), "mlp.down_proj": ("down",)},
    feed_forward_bias="mlp_bias",
    norm_epsilon="norm_eps",
    norm_parameters=("weight", "bias"),
    norm_weight_offset=1,
    norms_centre=True,
    rope_share="partial_rotary_factor",
)

_OLMO = Family(
    architectures=("OlmoForCausalLM",),
    defaults=_defaults(50304, 2048, 32, 4096, 11008, 32, None),
    norm_epsilon=1e-5,
    norm_parameters=(),
    norms_centre=True,
    qkv_limit="clip_qkv",
)

_OLMO2 = Family(
    architectures=("Olmo2ForCausalLM",),
    defaults=_defaults(50304, 2048, 32, 4096, 11008, 32, None, rms_norm_eps=1e-5),
    norms={
        "attention_out_norm": "post_attention_layernorm",
        "feed_forward_out_norm": "post_feedforward_layernorm",
    },
    head_norms=_HEAD_NORMS,
    norms_span_heads=True,
)

_PHI = Family(
    architectures=("PhiForCausalLM",),
    defaults=_defaults(51200, 2048, 24, 2048, 8192, 32, None)
    | {"hidden_act": "gelu_new", "layer_norm_eps": 1e-5, "partial_rotary_factor": 0.5},
    output_norm="model.final_layernorm",
    attention={name.replace("o_proj", "dense"): parts for name, parts in ATTENTION.items()},
    feed_forward={"mlp.fc1": ("up",), "mlp.fc2": ("down",)},
    qkv_bias=True,
    attention_out_bias=True,
    feed_forward_bias=True,
    output_bias=True,
    norms={"attention_norm": NORMS["attention_norm"]},
    head_norms={"query_norm": "self_attn.q_layernorm", "key_norm": "self_attn.k_layernorm"},
    has_head_norms="qk_layernorm",
    norm_epsilon="layer_norm_eps",
    norm_parameters=("weight", "bias"),
    norms_centre=True,
    rope_share="partial_rotary_factor",
)

_PHI3 = Family(
    architectures=("Phi3ForCausalLM",),
    defaults=_defaults(32064, 4096, 32, 3072, 8192, 32, None)
    | {"original_max_position_embeddings": 4096, "rms_norm_eps": 1e-5},
    synonyms={"su": "longrope", "yarn": "longrope"},
    attention={"self_attn.qkv_proj": _QKV, "self_attn.o_proj": ("attention_out",)},
    feed_forward=_PACKED_FEED_FORWARD,
    qkv_bias=False,
    attention_out_bias=False,
    rope_share="partial_rotary_factor",
    window="sliding_window",
)

_PHI3_SMALL = Family(
    architectures=("Phi3SmallForCausalLM",),
    defaults=_defaults(100352, 8192, 32, 4096, None, 32, 8, rope_theta=1e6)
    | {
        "blocksparse_block_size": 64,
        "blocksparse_num_local_blocks": 16,
        "blocksparse_vert_stride": 8,
        "dense_attention_every_n_layers": 2,
        "ff_intermediate_size": 14336,
        "gegelu_limit": 20.0,
        "layer_norm_epsilon": 1e-5,
        "mup_attn_multiplier": 1.0,
        "mup_embedding_multiplier": 10.0,
        "mup_width_multiplier": 8.0,
        "tie_word_embeddings": True,
    },
    aliases={"rope_embedding_base": "rope_theta"},
    requires={"ff_dim_multiplier": False, "mup_use_scaling": True, "rope_position_scale": 1},
    synonyms={"su": "longrope"},
    inner_width="ff_intermediate_size",
    output_norm="model.final_layernorm",
    attention={"self_attn.query_key_value": _QKV, "self_attn.dense": ("attention_out",)},
    feed_forward={"mlp.up_proj": ("gate", "up"), "mlp.down_proj": ("down",)},
    interleaves_parts=True,
    qkv_bias=True,
    attention_out_bias=True,
    feed_forward_bias=True,
    norm_epsilon="layer_norm_epsilon",
    norm_parameters=("weight", "bias"),
    norms_centre=True,
    dense_layer_period="dense_attention_every_n_layers",
    embedding_scale="mup_embedding_multiplier",
    attention_scale="mup_attn_multiplier",
    attention_scale_is_per_width=True,
    logit_divisor="mup_width_multiplier",
    swiglu_limit="gegelu_limit",
    swiglu_slope=1.702,
)

_PHIMOE = Family(
    architectures=("PhimoeForCausalLM",),
    defaults=_defaults(32064, 131072, 32, 4096, 6400, 32, 8, rms_norm_eps=1e-5, rope_theta=1e6)
    | {"num_experts_per_tok": 2, "num_local_experts": 16, "router_jitter_noise": 0.01},
    requires={"num_experts_per_tok": 2},
    feed_forward={},
    output_bias="lm_head_bias",
    norm_parameters=("weight", "bias"),
    norms_centre=True,
    window="sliding_window",
    experts=(
        _MISTRAL_EXPERTS,
        Experts("mlp.router", _STACKED_EXPERTS),
    ),
    router_jitter="router_jitter_noise",
)

_QWEN2 = Family(
    architectures=("Qwen2ForCausalLM",),
    defaults=_defaults(151936, 32768, 32, 4096, 22016, 32, 32)
    | {"max_window_layers": 28, "sliding_window": 4096},
    qkv_bias=True,
    attention_out_bias=False,
    window="sliding_window",
    has_window="use_sliding_window",
    first_window_layer="max_window_layers",
)

_QWEN3 = replace(
    _QWEN2,
    architectures=("Qwen3ForCausalLM",),
    defaults={**_QWEN2.defaults, "head_dim": 128},
    qkv_bias="attention_bias",
    attention_out_bias="attention_bias",
    head_norms=_HEAD_NORMS,
)

_QWEN3_MOE = replace(
    _QWEN3,
    architectures=("Qwen3MoeForCausalLM",),
    defaults=_defaults(151936, 32768, 24, 2048, None, 32, 4, sliding_window=4096)
    | {"moe_intermediate_size": 768, "num_experts_per_tok": 8, "num_local_experts": 128},
    aliases={"num_experts": "num_local_experts"},
    requires={"decoder_sparse_step": 1, "mlp_only_layers": False},
    inner_width="moe_intermediate_size",
    feed_forward={},
    first_window_layer=0,
    experts=(Experts("mlp.gate", _NUMBERED_EXPERTS), Experts("mlp.gate", _STACKED_EXPERTS)),
    normalizes_routing="norm_topk_prob",
)

_SMOLLM3 = Family(
    architectures=("SmolLM3ForCausalLM",),
    defaults=_defaults(128256, 32768, 36, 2048, 11008, 16, 4)
    | {"no_rope_layer_interval": 4, "rope_theta": 2e6, "tie_word_embeddings": True},
    feed_forward_bias="mlp_bias",
    # Whatever its name says, this key has a 1 for each layer with RoPE.
    rope_layers="no_rope_layers",
    rope_gap_period="no_rope_layer_interval",
    window="sliding_window",
    has_window="use_sliding_window",
    window_needs_no_rope=True,
)


def _whisper_attention(module: str) -> Modules:
    return {
        name.replace("self_attn", module).replace("o_proj", "out_proj"): parts
        for name, parts in ATTENTION.items()
    }


WHISPER = Family(
    architectures=("WhisperForConditionalGeneration",),
    defaults=_defaults(51865, None, None, 384, None, 6, None, activation_function="gelu")
    | {"decoder_ffn_dim": 1536, "decoder_layers": 4, "max_target_positions": 448}
    | {"tie_word_embeddings": True},
    aliases={"d_model": "hidden_size", "decoder_attention_heads": "num_attention_heads"},
    requires={"scale_embedding": False},
    context="max_target_positions",
    layers="decoder_layers",
    inner_width="decoder_ffn_dim",
    embedding="model.decoder.embed_tokens",
    positions="model.decoder.embed_positions",
    layer_list="model.decoder.layers",
    output_norm="model.decoder.layer_norm",
    output="proj_out",
    attention=_whisper_attention("self_attn"),
    cross_attention=_whisper_attention("encoder_attn"),
    feed_forward={"fc1": ("up",), "fc2": ("down",)},
    qkv_bias=True,
    keys_have_bias=False,
    attention_out_bias=True,
    feed_forward_bias=True,
    norms={
        "attention_norm": "self_attn_layer_norm",
        "cross.attention_norm": "encoder_attn_layer_norm",
        "feed_forward_norm": "final_layer_norm",
    },
    norm_epsilon=1e-5,
    norm_parameters=("weight", "bias"),
    norms_centre=True,
    activation="activation_function",
)

FAMILIES = {
    "chatglm": _CHATGLM,
    "ernie4_5": _ERNIE,
    "gemma": _GEMMA,
    "gemma2": _GEMMA2,
    "gemma3_text": _GEMMA3,
    "glm": _GLM,
    "gpt_oss": _GPT_OSS,
    "granite": _GRANITE,
    "internlm2": _INTERNLM2,
    "internlm3": _INTERNLM3,
    "llama": _LLAMA,
    "ministral": replace(_MISTRAL, architectures=("MinistralForCausalLM",)),
    "mistral": _MISTRAL,
    "mixtral": _MIXTRAL,
    "nemotron": _NEMOTRON,
    "olmo": _OLMO,
    "olmo2": _OLMO2,
    "phi": _PHI,
    "phi3": _PHI3,
    "phi3small": _PHI3_SMALL,
    "phimoe": _PHIMOE,
    "qwen2": _QWEN2,
    "qwen3": _QWEN3,
    "qwen3_moe": _QWEN3_MOE,
    "smollm3": _SMOLLM3,
    "whisper": WHISPER,
}
