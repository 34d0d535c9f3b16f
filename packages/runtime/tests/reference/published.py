"""Rewrites a checkpoint of transformers in the layout of a publisher who has code of its own.

The names and the packing are those of modeling_chatglm.py and modeling_internlm2.py, which come
with the published weights.
"""

import numpy as np


def as_chatglm(config, tensors):
    """From Glm."""
    config = {
        "architectures": ["ChatGLMModel"],
        "model_type": "chatglm",
        "add_qkv_bias": True,
        "ffn_hidden_size": config["intermediate_size"],
        "hidden_size": config["hidden_size"],
        "kv_channels": config["head_dim"],
        "layernorm_epsilon": config["rms_norm_eps"],
        "multi_query_attention": True,
        "multi_query_group_num": config["num_key_value_heads"],
        "num_attention_heads": config["num_attention_heads"],
        "num_layers": config["num_hidden_layers"],
        "padded_vocab_size": config["vocab_size"],
        "rope_ratio": config["rope_parameters"]["rope_theta"] / 10000,
        "seq_length": config["max_position_embeddings"],
    }
    names = {
        "model.embed_tokens": "transformer.embedding.word_embeddings",
        "model.layers": "transformer.encoder.layers",
        "model.norm": "transformer.encoder.final_layernorm",
        "lm_head": "transformer.output_layer",
        "self_attn.q_proj": "self_attention.query_key_value",
        "self_attn.o_proj": "self_attention.dense",
        "gate_up_proj": "dense_h_to_4h",
        "down_proj": "dense_4h_to_h",
    }
    frequencies = {"transformer.rotary_pos_emb.inv_freq": np.ones(4, np.float32)}
    return config, renamed(packed(tensors, groups=1), names) | frequencies


def as_internlm2(config, tensors):
    """From Llama."""
    own = {"bias": config["attention_bias"], "rope_theta": config["rope_parameters"]["rope_theta"]}
    dropped = "attention_bias", "head_dim", "mlp_bias", "rope_parameters"
    config = {key: value for key, value in config.items() if key not in dropped} | own
    names = {
        "embed_tokens": "tok_embeddings",
        "lm_head": "output",
        "self_attn.q_proj": "attention.wqkv",
        "self_attn.o_proj": "attention.wo",
        "mlp.gate_proj": "feed_forward.w1",
        "mlp.down_proj": "feed_forward.w2",
        "mlp.up_proj": "feed_forward.w3",
        "input_layernorm": "attention_norm",
        "post_attention_layernorm": "ffn_norm",
    }
    tensors = renamed(packed(tensors, config["num_key_value_heads"]), names)
    return config | {"architectures": ["InternLM2ForCausalLM"], "model_type": "internlm2"}, tensors


def packed(tensors, groups):
    """Each q_proj gets its layer's keys and values. A group is queries, then keys, then values."""
    tensors = dict(tensors)
    for name in [name for name in tensors if "q_proj" in name]:
        parts = [tensors.pop(name.replace("q_proj", f"{each}_proj")) for each in "qkv"]
        by_group = zip(*(np.split(part, groups) for part in parts), strict=True)
        tensors[name] = np.concatenate([rows for group in by_group for rows in group])
    return tensors


def renamed(tensors, names):
    for old, new in names.items():
        tensors = {name.replace(old, new): values for name, values in tensors.items()}
    return tensors
