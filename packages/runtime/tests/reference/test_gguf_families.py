"""Each architecture's GGUF file gives the logits of the model that it was converted from.

Set LLAMA_CPP_SOURCE to a folder of llama.cpp's sources, and its own converter writes the files.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tiny
from comparing import PROMPT, logits_of, relative_error
from safetensors.numpy import load_file, save_file

from spoke_runtime import build

gguf = pytest.importorskip("gguf")
torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from gguf_editing import read_whole, write_whole  # noqa: E402
from gguf_writing import interleaved  # noqa: E402

SIZES = {
    "vocab_size": 262,
    "hidden_size": 64,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
ORIGINAL = {"original_max_position_embeddings": 16}
YARN = {"rope_type": "yarn", "factor": 4.0, "beta_fast": 2.0, **ORIGINAL}
LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1, "high_freq_factor": 4}
LONG = {"rope_type": "longrope", "short_factor": [1.0, 1.5] * 3, "long_factor": [2.0, 3.0] * 3}
GEMMA = {"head_dim": 32, "query_pre_attn_scalar": 32, "sliding_window": 8}
MULTIPLIERS = {"attention_multiplier": 0.1, "embedding_multiplier": 3.0, "residual_multiplier": 0.5}
# A case is GGUF's architecture, transformers' model_type, and settings.
CASES = {
    "llama": ("llama", "llama", {"attention_bias": True, "mlp_bias": True, "head_dim": 24}),
    "llama3": ("llama", "llama", {"rope_scaling": LLAMA3 | ORIGINAL, "rope_theta": 500.0}),
    "mistral": ("llama", "mistral", {"sliding_window": None}),
    "chatglm": ("chatglm", "glm", {"head_dim": 16, "rms_norm_eps": 1e-5}),
    "ernie": ("ernie4_5", "ernie4_5", {"head_dim": 32}),
    "gemma": ("gemma", "gemma", {"head_dim": 32}),
    "gemma2": ("gemma2", "gemma2", GEMMA | {"attn_logit_softcapping": 2.0}),
    "gemma3": (
        "gemma3",
        "gemma3_text",
        GEMMA | {"num_hidden_layers": 6, "rope_scaling": {"rope_type": "linear", "factor": 8.0}},
    ),
    "gpt-oss": (
        "gpt-oss",
        "gpt_oss",
        {"num_local_experts": 3, "num_experts_per_tok": 2, "sliding_window": 8}
        | {"max_position_embeddings": 131072},
    ),
    "granite": ("granite", "granite", MULTIPLIERS | {"logits_scaling": 2.0}),
    "internlm2": ("internlm2", "llama", {}),
    "mixtral": ("llama", "mixtral", {"num_local_experts": 3}),
    "nemotron": ("nemotron", "nemotron", {}),
    "olmo": ("olmo", "olmo", {"clip_qkv": 1.0}),
    "olmo2": ("olmo2", "olmo2", {}),
    "phi2": ("phi2", "phi", {"num_key_value_heads": 4}),
    "phi3": ("phi3", "phi3", {"sliding_window": 8, **ORIGINAL}),
    "phi3-long": (
        "phi3",
        "phi3",
        {"rope_scaling": LONG, "partial_rotary_factor": 0.75, **ORIGINAL},
    ),
    "qwen2": ("qwen2", "qwen2", {"rope_scaling": YARN, "tie_word_embeddings": True}),
    "qwen3": ("qwen3", "qwen3", {"head_dim": 32}),
    "qwen3moe": (
        "qwen3moe",
        "qwen3_moe",
        {
            "num_experts": 3,
            "num_experts_per_tok": 2,
            "moe_intermediate_size": 32,
            "norm_topk_prob": True,
        },
    ),
    "smollm3": ("smollm3", "smollm3", {"num_hidden_layers": 4}),
}
KEYS = {
    "max_position_embeddings": "context_length",
    "hidden_size": "embedding_length",
    "intermediate_size": "feed_forward_length",
    "num_hidden_layers": "block_count",
    "num_attention_heads": "attention.head_count",
    "num_key_value_heads": "attention.head_count_kv",
    "head_dim": "attention.key_length",
    "rms_norm_eps": "attention.layer_norm_rms_epsilon",
    "norm_eps": "attention.layer_norm_epsilon",
    "layer_norm_eps": "attention.layer_norm_epsilon",
    "sliding_window": "attention.sliding_window",
    "attn_logit_softcapping": "attn_logit_softcapping",
    "final_logit_softcapping": "final_logit_softcapping",
    "attention_multiplier": "attention.scale",
    "embedding_multiplier": "embedding_scale",
    "residual_multiplier": "residual_scale",
    "logits_scaling": "logit_scale",
    "clip_qkv": "attention.clamp_kqv",
    "num_local_experts": "expert_count",
    "num_experts_per_tok": "expert_used_count",
    "moe_intermediate_size": "expert_feed_forward_length",
    "rope_theta": "rope.freq_base",
    "original_max_position_embeddings": "rope.scaling.original_context_length",
}


def random_model(model_type, settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        model_type, **json.loads(json.dumps(SIZES | settings))
    )
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    for parameter in model.requires_grad_(False).parameters():
        parameter += torch.randn_like(parameter) / 8
    return model.eval()


def own_rope(model):
    """Return the settings and the tensors that hold a model's RoPE."""
    rope = model.config.rope_parameters
    rope, tensors = rope.get("full_attention", rope), {}
    head = model.model.layers[0].self_attn.head_dim
    settings = {KEYS[key]: rope[key] for key in KEYS if key in rope}
    settings["rope.dimension_count"] = int(head * rope.get("partial_rotary_factor", 1))
    if rope["rope_type"] in ("linear", "yarn"):
        settings["rope.scaling.type"] = rope["rope_type"]
        settings["rope.scaling.factor"] = rope["factor"]
        settings["rope.scaling.yarn_beta_fast"] = rope.get("beta_fast")
    if rope["rope_type"] == "llama3":
        plain = rope["rope_theta"] ** -(np.arange(0, head, 2) / head)
        tensors["rope_freqs.weight"] = plain / model.model.rotary_emb.inv_freq.numpy()
    if rope["rope_type"] == "longrope":
        settings["rope.scaling.attn_factor"] = model.model.rotary_emb.attention_scaling
        tensors = {f"rope_factors_{end}.weight": rope[f"{end}_factor"] for end in ("long", "short")}
    return settings, tensors


def own_tensors(model, architecture):
    config = model.config.to_dict()
    [known] = [key for key, name in gguf.MODEL_ARCH_NAMES.items() if name == architecture]
    names = gguf.get_tensor_name_map(known, config["num_hidden_layers"])
    for name, parameter in model.named_parameters():
        values = parameter.numpy()
        if architecture in ("llama", "granite", "internlm2", "olmo", "smollm3"):
            values = interleaved(name, values, config)
        if architecture.startswith(("gemma", "nemotron")) and name.endswith("norm.weight"):
            values = values + 1
        if ".experts." in name and architecture != "gpt-oss":
            parts = ("gate", "up") if "gate_up" in name else ("down",)
            for part, own in zip(parts, np.split(values, len(parts), axis=1), strict=True):
                yield f"blk.{name.split('.')[2]}.ffn_{part}_exps.weight", own
        elif ".experts." in name:
            role = "bias" if name.endswith("_bias") else "weight"
            values = values if role == "bias" else values.mT
            parts = ("gate", "up") if "gate_up" in name else ("down",)
            for at, part in enumerate(parts):
                yield (
                    f"blk.{name.split('.')[2]}.ffn_{part}_exps.{role}",
                    values[:, at :: len(parts)],
                )
        else:
            name += ".weight" * name.endswith("sinks")
            yield names.get_name(name, (".weight", ".bias")), values


def convert_here(model, architecture, folder):
    config = model.config.to_dict()
    settings, tensors = own_rope(model)
    settings |= {KEYS[key]: config[key] for key in KEYS if config.get(key) is not None}
    if architecture == "nemotron":
        settings["attention.layer_norm_rms_epsilon"] = config["norm_eps"]
    if architecture == "olmo":
        settings["attention.layer_norm_epsilon"] = 1e-5
    if architecture == "gpt-oss":
        settings["expert_feed_forward_length"] = config["intermediate_size"]
    metadata = {f"{architecture}.{key}": value for key, value in settings.items()}
    tensors |= dict(own_tensors(model, architecture))
    metadata["general.architecture"] = architecture
    return write_whole(folder / "model.gguf", metadata, tensors)


def convert_with_llama_cpp(model, architecture, folder):
    model.save_pretrained(folder)
    (folder / "tokenizer.json").write_text(json.dumps(tiny.tokenizer_json()), encoding="ascii")
    if architecture == "internlm2":
        save_as_internlm2(folder)
    script, out = Path(__file__).with_name("llama_cpp_converting.py"), folder / "model.gguf"
    subprocess.run(
        [sys.executable, script, os.environ["LLAMA_CPP_SOURCE"], folder, out], check=True
    )
    return out


def save_as_internlm2(folder):
    """transformers has no class for it. It is a Llama with its queries, keys and values packed."""
    config = json.loads((folder / "config.json").read_bytes())
    config["architectures"] = ["InternLM2ForCausalLM"]
    (folder / "config.json").write_text(json.dumps(config), encoding="ascii")
    tensors, width = load_file(folder / "model.safetensors"), config["hidden_size"]
    for layer in (f"model.layers.{index}" for index in range(config["num_hidden_layers"])):
        parts = [tensors.pop(f"{layer}.self_attn.{part}_proj.weight") for part in "qkv"]
        by_head = [each.reshape(config["num_key_value_heads"], -1, width) for each in parts]
        tensors[f"{layer}.attention.wqkv.weight"] = np.hstack(by_head).reshape(-1, width)
    save_file(tensors, folder / "model.safetensors")


convert = convert_with_llama_cpp if os.environ.get("LLAMA_CPP_SOURCE") else convert_here


@pytest.mark.parametrize("case", CASES)
def test_logits_are_those_of_transformers(case, tmp_path):
    architecture, model_type, settings = CASES[case]
    model = random_model(model_type, settings)
    expected = model(torch.tensor([PROMPT])).logits[0].numpy()
    assert expected.std() > 0.3
    found = logits_of(build(convert(model, architecture, tmp_path), tmp_path / "built", "fp32"))
    assert np.abs(found - expected).max() < 1e-3


def test_fused_queries_keys_and_values_are_split(tmp_path):
    model = random_model("phi", {"num_key_value_heads": 4})
    metadata, tensors = read_whole(convert_here(model, "phi2", tmp_path))
    for name in [name for name in tensors if ".attn_q." in name]:
        parts = [tensors.pop(name.replace("_q.", f"_{part}."))[0] for part in "qkv"]
        tensors[name.replace("_q.", "_qkv.")] = np.concatenate(parts)
    path = write_whole(tmp_path / "fused.gguf", metadata, tensors)
    expected = model(torch.tensor([PROMPT])).logits[0].numpy()
    assert np.abs(logits_of(build(path, tmp_path / "built", "fp32")) - expected).max() < 1e-3


def test_mxfp4_experts_keep_their_values(tmp_path):
    model = random_model("gpt_oss", CASES["gpt-oss"][2] | {"num_experts_per_tok": 3})
    metadata, tensors = read_whole(convert_here(model, "gpt-oss", tmp_path))
    kind, floats = gguf.GGMLQuantizationType.MXFP4, dict(tensors)
    for name in [name for name in tensors if name.endswith("_exps.weight")]:
        tensors[name] = gguf.quantize(tensors[name][0], kind), kind
        floats[name] = gguf.dequantize(*tensors[name])
    found, expected = (
        logits_of(
            build(write_whole(tmp_path / "again.gguf", metadata, each), tmp_path / "a", "fp32")
        )
        for each in (tensors, floats)
    )
    assert 0 < relative_error(found, expected) < 0.03
