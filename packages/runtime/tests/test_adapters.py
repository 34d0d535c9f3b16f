"""LoRA adapters, beside models that have the same change merged into their weights."""

import json

import numpy as np
import pytest
import tiny
from generating import started
from safetensors.numpy import save_file

from spoke_runtime import Adapters, Model, ModelError, build

TENSORS = tiny.random_tensors(tiny.CONFIG)
MODULES = "model.layers.0.self_attn.k_proj", "model.layers.1.mlp.down_proj"
FIRST = f"base_model.model.{MODULES[0]}"


def random_pairs(rank=4):
    random, pairs = np.random.default_rng(1), {}
    for module in MODULES:
        rows, columns = TENSORS[f"{module}.weight"].shape
        for half, shape in ("A", (rank, columns)), ("B", (rows, rank)):
            name = f"base_model.model.{module}.lora_{half}.weight"
            pairs[name] = random.standard_normal(shape, np.float32) / 8
    return pairs


def write_adapter(folder, tensors, **config):
    folder.mkdir()
    config = {"peft_type": "LORA", "r": 4, "lora_alpha": 12} | config
    (folder / "adapter_config.json").write_text(json.dumps(config))
    kept = {name: values for name, values in tensors.items() if values is not None}
    save_file(kept, folder / "adapter_model.safetensors")
    return folder


@pytest.mark.parametrize(
    ("config", "scales"),
    [
        ({}, (3, 3)),
        ({"use_rslora": True}, (6, 6)),
        (
            {"r": 9, "rank_pattern": {".*_proj": 4}, "alpha_pattern": {"proj": 1, "k_proj": 2}},
            (0.5, 3),
        ),
    ],
)
def test_an_adapter_acts_as_if_merged(config, scales, tiny_model, tmp_path):
    pairs, merged = random_pairs(), dict(TENSORS)
    for module, scale in zip(MODULES, scales, strict=True):
        down, up = (pairs[f"base_model.model.{module}.lora_{half}.weight"] for half in "AB")
        merged[f"{module}.weight"] = TENSORS[f"{module}.weight"] + scale * up @ down
    save_file(merged, tiny.write_checkpoint(tmp_path / "merged") / "model.safetensors")
    oracle = Model(build(tmp_path / "merged", tmp_path / "built", "fp32"), threads=1)
    expected = started(oracle, tiny.PROMPT).get_logits()

    folder = write_adapter(tmp_path / "adapter", pairs, **config)
    adapters, generator = Adapters(tiny_model), started(tiny_model, tiny.PROMPT)
    plain = generator.get_logits()
    assert abs(plain - expected).max() > 0.1
    for path in folder, folder / "adapter_model.safetensors":
        adapters.load(path, "tuned")
        generator.set_active_adapter(adapters, "tuned")
        assert abs(generator.get_logits() - expected).max() < 1e-3
        generator.set_active_adapter(adapters, None)
        adapters.unload("tuned")
        assert (generator.get_logits() == plain).all()


@pytest.mark.parametrize(
    ("tensors", "config", "cause"),
    [
        ({}, {"use_dora": True}, r"config\.json: use_dora is true"),
        ({}, {"peft_type": "IA3"}, r'config\.json: peft_type is "IA3"'),
        ({}, {"bias": "all"}, r'config\.json: bias is "all"'),
        ({}, {"init_lora_weights": "olora"}, r"config\.json: .*olora"),
        ({}, {"lora_alpha": "12"}, r'config\.json: lora_alpha is "12"'),
        ({}, {"rank_pattern": {"(": 4}}, r"config\.json: .*'\('"),
        ({}, {"r": 8}, r"safetensors: .*lora_A.weight has the shape \[4, 64\], not \[8, 64\]"),
        ({f"{FIRST}.lora_B.weight": None}, {}, "safetensors: .*lora_B.weight is missing"),
        ({f"{FIRST}.lora_magnitude_vector": np.ones(32)}, {}, "magnitude_vector is not supported"),
        ({f"{FIRST}.lora_B.weight": np.full((32, 4), np.nan)}, {}, "lora_B.weight .*not finite"),
        (dict.fromkeys(random_pairs()), {}, "adapts no matrix"),
    ],
)
def test_what_is_unsupported_is_named(tensors, config, cause, tiny_model, tmp_path):
    folder = write_adapter(tmp_path / "adapter", random_pairs() | tensors, **config)
    with pytest.raises(ModelError, match=cause):
        Adapters(tiny_model).load(folder, "tuned")


@pytest.mark.parametrize("name", ["adapter_config.json", "adapter_model.safetensors"])
def test_a_damaged_or_missing_file_is_named(name, tiny_model, tmp_path):
    folder = write_adapter(tmp_path / "adapter", random_pairs())
    (folder / name).write_bytes((folder / name).read_bytes()[:-1])
    with pytest.raises(ModelError, match=f"{name}: "):
        Adapters(tiny_model).load(folder, "tuned")
    (folder / name).unlink()
    with pytest.raises(ModelError, match=f"has no {name}"):
        Adapters(tiny_model).load(folder, "tuned")
