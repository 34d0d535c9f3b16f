"""Lowers a source's settings and tensors to the entries of weights.bin."""

from typing import IO

import numpy as np

from .._errors import ModelError
from .precision import store, store_draft
from .source import Source
from .weights_file import WeightsWriter


def write_weights(source: Source, file: IO[bytes], precision: str) -> dict[str, int]:
    config, tensors, writer = source.config, source.tensors, WeightsWriter(file)
    if config.get("model_type") != "llama" or config.get("rope_scaling"):
        raise ModelError(f"{source.config_file}: it is not a plain Llama")
    width, inner, heads = (
        config[key] for key in ("hidden_size", "intermediate_size", "num_attention_heads")
    )
    head, kv_heads = config.get("head_dim") or width // heads, config["num_key_value_heads"]
    sizes = {
        "vocabulary": config["vocab_size"],
        "context": config["max_position_embeddings"],
        "layers": config["num_hidden_layers"],
        "width": width,
        "inner_width": inner,
        "heads": heads,
        "kv_heads": kv_heads,
        "head_width": head,
    }
    numbers = {
        "float_cache": precision == "fp32",
        "norm_epsilon": config["rms_norm_eps"],
        "attention_scale": head**-0.5,
        "activation": 0,
    }
    for name, value in (sizes | numbers).items():
        writer.number(name, value)
    steps = np.arange(0, head, 2, dtype=np.float32) / head
    writer.vector("ropes.0", 1 / np.float32(config["rope_theta"]) ** steps)

    def norm(name: str, module: str) -> None:
        writer.number(name, 1)
        writer.vector(f"{name}.weight", tensors.take(f"{module}.weight", width).floats())

    for index in range(sizes["layers"]):
        prefix, layer = f"layers.{index}.", f"model.layers.{index}."
        writer.number(prefix + "rope", 0)
        norm(prefix + "attention_norm", layer + "input_layernorm")
        norm(prefix + "feed_forward_norm", layer + "post_attention_layernorm")
        for name, module, *shape in (
            ("query", "self_attn.q", heads * head, width),
            ("key", "self_attn.k", kv_heads * head, width),
            ("value", "self_attn.v", kv_heads * head, width),
            ("attention_out", "self_attn.o", width, heads * head),
            ("gate", "mlp.gate", inner, width),
            ("up", "mlp.up", inner, width),
            ("down", "mlp.down", width, inner),
        ):
            matrix = tensors.take(f"{layer}{module}_proj.weight", *shape).load()
            store(writer, prefix + name, matrix, precision)
    norm("output_norm", "model.norm")
    matrix = tensors.take("model.embed_tokens.weight", sizes["vocabulary"], width).load()
    name = "embedding"
    if "lm_head.weight" in tensors:
        store(writer, name, matrix, precision)
        name, matrix = "output", tensors.take("lm_head.weight", *matrix.shape).load()
    store_draft(writer, matrix, precision)
    store(writer, name, matrix, precision)
    tensors.check_all_taken()
    writer.finish()
    return sizes
