"""Phi-3-small in plain NumPy, written from its publisher's definition. transformers lacks it."""

import numpy as np
import tiny
from safetensors.numpy import save_file
from tiny_media import noise, weighted, write_json

CONFIG = {
    "architectures": ["Phi3SmallForCausalLM"],
    "model_type": "phi3small",
    "vocab_size": 259,
    "hidden_size": 64,
    "ff_intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "blocksparse_block_size": 16,
    "blocksparse_num_local_blocks": 2,
    "blocksparse_vert_stride": 3,
    "blocksparse_homo_head_pattern": False,
    "dense_attention_every_n_layers": 2,
    "gegelu_limit": 1.5,
    "layer_norm_epsilon": 1e-5,
    "mup_attn_multiplier": 3.0,
    "mup_embedding_multiplier": 2.0,
    "mup_width_multiplier": 4.0,
    "rope_embedding_base": 500,
    "eos_token_id": tiny.EOS,
}
SHAPES = {
    "input_layernorm": (64,),
    "self_attn.query_key_value": (128, 64),
    "self_attn.dense": (64, 64),
    "post_attention_layernorm": (64,),
    "mlp.up_proj": (192, 64),
    "mlp.down_proj": (64, 96),
}
TENSORS = {"model.embed_tokens.weight": noise("tokens", 259, 64)} | weighted(
    "model.final_layernorm", 64
)
for layer in range(2):
    for module, shape in SHAPES.items():
        TENSORS |= weighted(f"model.layers.{layer}.{module}", *shape)


def write(folder, config=CONFIG):
    folder.mkdir()
    write_json(folder / "config.json", config)
    save_file(TENSORS, folder / "model.safetensors")
    return folder


def logits(ids, config=CONFIG):
    table = TENSORS["model.embed_tokens.weight"].astype(np.float64)
    stream, limit = table[ids] * config["mup_embedding_multiplier"], config["gegelu_limit"]
    for index in range(config["num_hidden_layers"]):
        layer = f"model.layers.{index}"
        packed = linear(
            f"{layer}.self_attn.query_key_value", norm(f"{layer}.input_layernorm", stream)
        )
        is_dense = (index + 1) % config["dense_attention_every_n_layers"] == 0
        stream = stream + linear(f"{layer}.self_attn.dense", attention(packed, config, is_dense))
        both = linear(f"{layer}.mlp.up_proj", norm(f"{layer}.post_attention_layernorm", stream))
        gate, up = both[:, ::2].clip(None, limit), both[:, 1::2].clip(-limit, limit)
        stream = stream + linear(
            f"{layer}.mlp.down_proj", gate / (1 + np.exp(-1.702 * gate)) * (up + 1)
        )
    return norm("model.final_layernorm", stream) @ table.T / config["mup_width_multiplier"]


def attention(packed, config, is_dense):
    """Each head of keys has its two queries, its key and its value side by side."""
    groups, mixed, at = packed.reshape(len(packed), 2, 4, 16), [], np.arange(len(packed))
    block, stride = at // config["blocksparse_block_size"], config["blocksparse_vert_stride"]
    for head in range(4):
        own = groups[:, head // 2]
        scores = turned(own[:, head % 2], config) @ turned(own[:, 2], config).T
        offset = 0 if config["blocksparse_homo_head_pattern"] else head * max(1, stride // 4)
        is_local = block[:, None] - block < config["blocksparse_num_local_blocks"]
        is_seen = (at[:, None] >= at) & (is_dense | is_local | ((block + offset + 1) % stride == 0))
        weights = np.exp(scores * config["mup_attn_multiplier"] / 16) * is_seen
        mixed.append(weights @ own[:, 3] / weights.sum(axis=1, keepdims=True))
    return np.hstack(mixed)


def turned(rows, config):
    angles = np.arange(len(rows))[:, None] / config["rope_embedding_base"] ** (np.arange(8) / 8)
    pairs = (rows[:, :8] + 1j * rows[:, 8:]) * np.exp(1j * angles)
    return np.hstack([pairs.real, pairs.imag])


def linear(module, rows):
    return rows @ TENSORS[f"{module}.weight"].T + TENSORS[f"{module}.bias"]


def norm(module, rows):
    rows = (rows - rows.mean(axis=1, keepdims=True)) / np.sqrt(
        rows.var(axis=1, keepdims=True) + 1e-5
    )
    return rows * TENSORS[f"{module}.weight"] + TENSORS[f"{module}.bias"]
