"""Adapters that load, switch and unload give the logits of peft."""

import numpy as np
import pytest
from generating import started

from spoke_runtime import Adapters, ModelError

peft = pytest.importorskip("peft")
torch = pytest.importorskip("torch")
oracles = pytest.importorskip("oracles")

PROMPT = oracles.IDS[:30]
VARIANTS = {
    "everywhere": {"r": 4, "lora_alpha": 6, "target_modules": "all-linear"},
    "stabilized": {"r": 20, "use_rslora": True, "target_modules": ["o_proj", "down_proj"]},
    "patterned": {
        "target_modules": "all-linear",
        "rank_pattern": {"o_proj": 3, r"layers\.1\..*": 5},
        "alpha_pattern": {"^model.layers.0.mlp.down_proj": 2, "o_proj": 30},
    },
}


def adapted(base, variants, folder):
    """Save each variant, and return the peft model that holds them all."""
    (name, options), *others = variants.items()
    oracle = peft.get_peft_model(base, peft.LoraConfig(**options), name)
    for name, options in others:
        oracle.add_adapter(name, peft.LoraConfig(**options))
    for name, parameter in oracle.named_parameters():
        if "lora_" in name:
            parameter.data = torch.randn_like(parameter) / 8
    oracle.save_pretrained(folder)
    return oracle.eval()


def assert_same(generator, oracle):
    """The logits after the prompt, and after one more token from the cache."""
    for _ in range(2):
        expected = oracles.their_logits(oracle, generator.get_sequence(0).tolist())[-1]
        assert abs(generator.get_logits()[0, 0] - expected).max() < oracles.TOLERANCE
        generator.append_tokens([7])


@pytest.mark.parametrize("model_type", ["llama", "phi3"])
def test_adapters_load_switch_and_unload(model_type, tmp_path):
    base = oracles.random_model(model_type)
    base.save_pretrained(tmp_path / "base")
    model = oracles.built(tmp_path / "base", tmp_path / "built")
    oracle, adapters = adapted(base, VARIANTS, tmp_path), Adapters(model)
    generator = started(model, PROMPT)
    for name in VARIANTS:
        adapters.load(tmp_path / name, name)
    for name in *VARIANTS, "everywhere":
        before = generator.get_logits()
        oracle.set_adapter(name)
        generator.set_active_adapter(adapters, name)
        assert np.abs(generator.get_logits() - before).max() > 0.1
        assert_same(generator, oracle)
    generator.set_active_adapter(adapters, None)
    adapters.unload("everywhere")
    with oracle.disable_adapter():
        assert_same(generator, oracle)


def test_an_adapter_of_a_vision_language_model_adapts_its_text(tmp_path):
    base = oracles.random_wrapper("llava", {"model_type": "llama"})
    base.save_pretrained(tmp_path / "base")
    model = oracles.built(tmp_path / "base", tmp_path / "built")
    oracle = adapted(base, {"tuned": {"target_modules": ["q_proj", "v_proj"]}}, tmp_path)
    adapters, generator = Adapters(model), started(model, PROMPT)
    adapters.load(tmp_path / "tuned", "tuned")
    generator.set_active_adapter(adapters, "tuned")
    assert_same(generator, oracle)


@pytest.mark.filterwarnings("ignore:Setting `save_embedding_layers`")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"use_dora": True}, "use_dora"),
        ({"init_lora_weights": "pissa"}, "pissa"),
        ({"modules_to_save": ["norm"]}, "modules_to_save"),
        ({"target_modules": ["q_proj", "lm_head"]}, "lm_head"),
    ],
)
def test_what_peft_computes_otherwise_is_refused(options, cause, tmp_path):
    base = oracles.random_model("llama")
    base.save_pretrained(tmp_path / "base")
    model = oracles.built(tmp_path / "base", tmp_path / "built")
    adapted(base, {"tuned": {"target_modules": ["q_proj"]} | options}, tmp_path)
    with pytest.raises(ModelError, match=cause):
        Adapters(model).load(tmp_path / "tuned", "tuned")
