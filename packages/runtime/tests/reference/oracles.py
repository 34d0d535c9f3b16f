"""Tiny random models of transformers, and the logits that they and ours give."""

import copy
import json

import comparing
import numpy as np
import torch
import transformers
from safetensors.numpy import load_file, save_file

from spoke_runtime import Model, build

SIZES = {
    "vocab_size": 150,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "pad_token_id": None,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
# The prompt is longer than one pass of the core, and decoding starts a new page of its cache.
IDS = np.random.default_rng(0).integers(3, 140, 134).tolist()
PREFILL = 122
TOLERANCE = 1e-3

transformers.logging.disable_progress_bar()


def random_model(model_type, **settings):
    config = transformers.AutoConfig.for_model(model_type, **SIZES | settings)
    return randomized(transformers.AutoModelForCausalLM, config)


def random_wrapper(model_type, text, tower=None):
    """A vision-language model. `text` and `tower` are the settings of its two parts."""
    usual = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        model_type,
        text_config=SIZES | copy.deepcopy(text),
        vision_config=dict(tower or usual | {"num_hidden_layers": 1}),
    )
    return randomized(transformers.AutoModelForImageTextToText, config)


def randomized(kind, config):
    """Norms and biases are random too, and every layer has a large share in the result."""
    model = kind.from_config(config, attn_implementation="eager", dtype=torch.float32)
    torch.manual_seed(0)
    for name, parameter in model.named_parameters():
        noise = torch.randn_like(parameter)
        if parameter.ndim == 1 or name.endswith("bias"):
            parameter.data += noise if name.endswith("sinks") else noise / 4
        else:
            parameter.data = noise / 6
    return model.eval()


def their_logits(model, ids=IDS):
    with torch.no_grad():
        return model(input_ids=torch.tensor([ids])).logits[0].numpy()


def our_logits(model, ids=IDS, prefill=PREFILL):
    return comparing.logits_in_steps(model, ids, prefill)


def built(checkpoint, out, precision="fp32"):
    return Model(build(checkpoint, out, precision), threads=1)


def read_checkpoint(folder):
    return json.loads((folder / "config.json").read_text()), load_file(folder / "model.safetensors")


def write_checkpoint(folder, config, tensors):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    save_file(tensors, folder / "model.safetensors")
    return folder
