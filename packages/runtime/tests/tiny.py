"""Writes a tiny seeded Llama in Hugging Face's layout."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import save, save_file

SPECIAL_TOKENS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
# The id of a byte is its value.
PAD, BOS, EOS = 256, 257, 258
CHAT_TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\n' + message.content + eos_token + '\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
CONFIG = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "vocab_size": 259,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "hidden_act": "silu",
    "rms_norm_eps": 1e-5,
    "rope_theta": 10000.0,
    "tie_word_embeddings": False,
    "bos_token_id": BOS,
    "eos_token_id": EOS,
    "pad_token_id": PAD,
}
# What transformers' greedy search makes of the default checkpoint. No choice is nearer than 0.05.
PROMPT = list(b"Once upon a time")
ANSWER = [247, 99, 40, 249, 99, 40, 206, 100, 7, 106, 79, 218, 68, 9, 33, 47]


def write_checkpoint(folder, seed=0, **config):
    """Return the folder. `config` overrides config.json; `vocab_size` is 259 or more."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    config = CONFIG | config
    documents = {
        "config.json": config,
        "tokenizer.json": tokenizer_json(config["vocab_size"]),
        "tokenizer_config.json": {
            "pad_token": "<|endoftext|>",
            "bos_token": "<|im_start|>",
            "eos_token": "<|im_end|>",
            "chat_template": CHAT_TEMPLATE,
        },
    }
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document), encoding="ascii")
    save_file(random_tensors(config, seed), folder / "model.safetensors", {"format": "pt"})
    return folder


def random_tensors(config, seed=0):
    random = np.random.default_rng(seed)
    width, inner = config["hidden_size"], config["intermediate_size"]
    head = config.get("head_dim") or width // config["num_attention_heads"]
    queries, keys = head * config["num_attention_heads"], head * config["num_key_value_heads"]

    def matrix(rows, columns, gain=1.0):
        return random.standard_normal((rows, columns), np.float32) * (gain / columns**0.5)

    def norm():
        return 1 + random.standard_normal(width, np.float32) / 8

    # Small embeddings and sharp attention make the next token depend on the whole context.
    tensors = {"model.embed_tokens.weight": matrix(config["vocab_size"], width, 3)}
    for index in range(config["num_hidden_layers"]):
        layer = {
            "input_layernorm": norm(),
            "self_attn.q_proj": matrix(queries, width, 1.5),
            "self_attn.k_proj": matrix(keys, width, 1.5),
            "self_attn.v_proj": matrix(keys, width),
            "self_attn.o_proj": matrix(width, queries),
            "post_attention_layernorm": norm(),
            "mlp.gate_proj": matrix(inner, width),
            "mlp.up_proj": matrix(inner, width),
            "mlp.down_proj": matrix(width, inner),
        }
        tensors |= {f"model.layers.{index}.{name}.weight": each for name, each in layer.items()}
    tensors["model.norm.weight"] = norm()
    if not config["tie_word_embeddings"]:
        tensors["lm_head.weight"] = matrix(config["vocab_size"], width, 3)
    return tensors


def tokenizer_json(size=259):
    """Byte-level BPE. Ids past the special tokens are merges of two printable characters."""
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    moved = [byte for byte in range(256) if byte not in plain]
    tokens = [chr(byte if byte in plain else 256 + moved.index(byte)) for byte in range(256)]
    merges = [[chr(plain[at // 188]), chr(plain[at % 188])] for at in range(size - 259)]
    tokens += SPECIAL_TOKENS + [left + right for left, right in merges]
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    step = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": PAD + at, "content": token, "special": True, **flags}
            for at, token in enumerate(SPECIAL_TOKENS)
        ],
        "pre_tokenizer": step,
        "decoder": step,
        "model": {
            "type": "BPE",
            "vocab": {token: at for at, token in enumerate(tokens)},
            "merges": merges,
        },
    }


def as_bfloat16(values):
    """Return the floats that bfloat16 holds, which are the upper halves of these."""
    return (values.astype(np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)


def save_as_bfloat16(tensors, path, names):
    """Write a safetensors file in which the tensors of these names are bfloat16."""
    halves = {name: (tensors[name].view(np.uint32) >> 16).astype(np.uint16) for name in names}
    content = save(tensors | halves)
    end = 8 + int.from_bytes(content[:8], "little")
    header = content[8:end].replace(b'"U16"', b'"BF16"')
    path.write_bytes(len(header).to_bytes(8, "little") + header + content[end:])
