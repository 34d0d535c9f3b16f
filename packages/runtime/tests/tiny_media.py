"""Writes a tiny seeded Whisper and a tiny seeded SmolVLM, and inputs for them."""

import json
import zlib

import numpy as np
import tiny
from safetensors.numpy import load_file, save_file

WIDTH = 32
WHISPER_TOKENS = (
    "endoftext startoftranscript en de translate transcribe nospeech notimestamps".split()
)
WHISPER_PROMPT = [260, 261, 264, 266]
WHISPER_CONFIG = {
    "architectures": ["WhisperForConditionalGeneration"],
    "model_type": "whisper",
    "vocab_size": 368,
    "d_model": WIDTH,
    "num_mel_bins": 16,
    "max_source_positions": 100,
    "max_target_positions": 40,
    **{
        f"{side}_{key}": value
        for side in ("encoder", "decoder")
        for key, value in (("layers", 2), ("attention_heads", 2), ("ffn_dim", 48))
    },
    **dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"], 259),
    "decoder_start_token_id": 260,
    "begin_suppress_tokens": None,
}
IMAGE = 259
VISION = {
    "hidden_size": WIDTH,
    "intermediate_size": 48,
    "num_attention_heads": 2,
    "num_hidden_layers": 2,
    "image_size": 32,
    "patch_size": 4,
}
VISION_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{% if message.content is string %}"
    "{{ message.content }}{% else %}{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}{% endif %}<|im_end|>"
    "{% endfor %}<|im_start|>"
)
IMAGE_PROMPT = [1, *[IMAGE] * 16, 2, 3]
FEATURES = np.random.default_rng(1).standard_normal((1, 16, 200), np.float32)
PIXELS = np.random.default_rng(2).standard_normal((1, 3, 32, 32), np.float32)
# What transformers' greedy search makes of those. No choice is nearer than 0.01.
HEARD = [244, 256, 256, 92, 92, 92, 92, 92, 92, 227, 92, 92]
SEEN = [142, 35, 36, 7, 237, 11, 109, 196, 35, 23, 194, 240]


def write_whisper(folder):
    tensors = weighted("model.encoder.conv1", WIDTH, 16, 3) | weighted(
        "model.encoder.conv2", WIDTH, WIDTH, 3
    )
    tensors["model.decoder.embed_tokens.weight"] = noise("tokens", 368, WIDTH) / 2
    for side, positions in ("encoder", 100), ("decoder", 40):
        tensors[f"model.{side}.embed_positions.weight"] = noise(side, positions, WIDTH)
        tensors |= weighted(f"model.{side}.layer_norm", WIDTH)
        for layer in f"model.{side}.layers.0", f"model.{side}.layers.1":
            for module in ["self_attn", "encoder_attn"][: 1 + (side == "decoder")]:
                tensors |= attention(f"{layer}.{module}") | weighted(
                    f"{layer}.{module}_layer_norm", WIDTH
                )
                del tensors[f"{layer}.{module}.k_proj.bias"]
            tensors |= feed_forward(layer) | weighted(f"{layer}.final_layer_norm", WIDTH)
    folder.mkdir(parents=True)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    write_json(folder / "config.json", WHISPER_CONFIG)
    write_tokenizer(folder, [f"<|{name}|>" for name in WHISPER_TOKENS], renamed="<|unused|>")
    return folder


def write_smolvlm(folder):
    tiny.write_checkpoint(folder, vocab_size=262)
    tensors = {
        name.replace("model.", "model.text_model."): each
        for name, each in load_file(folder / "model.safetensors").items()
    }
    tower = "model.vision_model"
    tensors |= weighted(f"{tower}.embeddings.patch_embedding", WIDTH, 3, 4, 4) | weighted(
        f"{tower}.post_layernorm", WIDTH
    )
    tensors[f"{tower}.embeddings.position_embedding.weight"] = noise("positions", 64, WIDTH)
    tensors["model.connector.modality_projection.proj.weight"] = (
        noise("projection", 64, 4 * WIDTH) / 16
    )
    for layer in f"{tower}.encoder.layers.0", f"{tower}.encoder.layers.1":
        tensors |= attention(f"{layer}.self_attn") | feed_forward(f"{layer}.mlp")
        tensors |= weighted(f"{layer}.layer_norm1", WIDTH) | weighted(f"{layer}.layer_norm2", WIDTH)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    config = {
        "model_type": "idefics3",
        "image_token_id": IMAGE,
        "scale_factor": 2,
        "pad_token_id": tiny.PAD,
    }
    write_json(
        folder / "config.json",
        config | {"vision_config": VISION, "text_config": tiny.CONFIG | {"vocab_size": 262}},
    )
    write_json(
        folder / "preprocessor_config.json",
        {"size": {"longest_edge": 32}, "max_image_size": {"longest_edge": 32}},
    )
    write_tokenizer(folder, ["<image>", "<fake_token_around_image>", "<global-img>"])
    (folder / "chat_template.jinja").write_text(VISION_TEMPLATE)
    return folder


def write_tokenizer(folder, special, renamed="<|endoftext|>"):
    """The tiny tokenizer, with more special tokens from the id 259 on."""
    document = json.loads(json.dumps(tiny.tokenizer_json()).replace("<|endoftext|>", renamed))
    for id, token in enumerate(special, 259):
        document["added_tokens"].append(document["added_tokens"][0] | {"id": id, "content": token})
        document["model"]["vocab"][token] = id
    write_json(folder / "tokenizer.json", document)


def write_json(path, document):
    path.write_text(json.dumps(document), encoding="ascii")


def noise(name, *shape):
    return np.random.default_rng(zlib.crc32(name.encode())).standard_normal(shape, np.float32)


def weighted(module, *shape):
    values = noise(module, *shape)
    weight = 1 + values / 8 if len(shape) == 1 else values * (1.5 / values[0].size ** 0.5)
    return {f"{module}.weight": weight, f"{module}.bias": noise(f"{module}.bias", shape[0]) / 8}


def attention(module):
    parts = (weighted(f"{module}.{name}_proj", WIDTH, WIDTH) for name in ("q", "k", "v", "out"))
    return {name: tensor for part in parts for name, tensor in part.items()}


def feed_forward(module):
    return weighted(f"{module}.fc1", 48, WIDTH) | weighted(f"{module}.fc2", WIDTH, 48)
