"""Writes a Hugging Face Llama as a GGUF file, and has llama.cpp quantize it."""

import ctypes
import importlib.util
import json
import shutil
import subprocess
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (It teaches NumPy bfloat16.)
import numpy as np
from safetensors import safe_open


def write_gguf(folder, out, kind="F16"):
    """The tokenizer must be byte-level BPE that splits as SmolLM's does. Return `out`."""
    folder = Path(folder)
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(out, "llama")
    writer.add_file_type(gguf.LlamaFileType["ALL_F32" if kind == "F32" else f"MOSTLY_{kind}"])
    add_sizes(writer, config)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in read_tensors(folder):
        values = interleaved(name, values, config)
        add_tensor(writer, names.get_name(name, (".weight", ".bias")), values, kind)
    finish(writer)
    return Path(out)


def read_tensors(folder):
    for path in sorted(folder.glob("*.safetensors")):
        with safe_open(path, "np") as file:
            names = file.keys()
            for name in names:
                yield name, file.get_tensor(name).astype(np.float32)


def interleaved(name, values, config):
    """llama.cpp turns neighbouring rows of a Llama's head, where transformers turns its halves."""
    for part, key in ("q_proj", "num_attention_heads"), ("k_proj", "num_key_value_heads"):
        if part in name:
            halves = values.reshape(config[key], 2, -1, *values.shape[1:])
            return halves.swapaxes(1, 2).reshape(values.shape)
    return values


def add_sizes(writer, config):
    head = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(head)
    writer.add_value_length(head)


def add_tokenizer(writer, folder, config):
    document = json.loads((folder / "tokenizer.json").read_bytes())
    special = {each["content"] for each in document["added_tokens"]}
    tokens = sorted(document["model"]["vocab"], key=document["model"]["vocab"].get)
    merges = document["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    options = json.loads((folder / "tokenizer_config.json").read_bytes())
    writer.add_chat_template(options["chat_template"])


def add_tensor(writer, name, values, kind):
    stored = gguf.GGMLQuantizationType[kind if values.ndim > 1 else "F32"]
    writer.add_tensor(name, gguf.quantize(np.ascontiguousarray(values), stored), raw_dtype=stored)


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def can_quantize():
    return bool(importlib.util.find_spec("llama_cpp") or shutil.which("llama-quantize"))


def quantize_gguf(source, out, kind):
    """`kind` is one of llama.cpp's mixes, such as Q4_0 or Q4_K_M. Return `out`."""
    if not importlib.util.find_spec("llama_cpp"):
        subprocess.run(["llama-quantize", source, out, kind], check=True, capture_output=True)
        return Path(out)
    import llama_cpp

    options = llama_cpp.llama_model_quantize_default_params()
    options.ftype = gguf.LlamaFileType[f"MOSTLY_{kind}"]
    paths = str(source).encode(), str(out).encode()
    if llama_cpp.llama_model_quantize(*paths, ctypes.byref(options)) != 0:
        raise RuntimeError(f"llama.cpp cannot quantize {source} to {kind}")
    return Path(out)
