"""The text model of a vision-language checkpoint gives its logits for text."""

import pytest

transformers = pytest.importorskip("transformers")
oracles = pytest.importorskip("oracles")

QWEN_TOWER = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2}
MROPE = {"rope_parameters": {"rope_type": "default", "mrope_section": [2, 3, 3]}}
TEXT_MODELS = {
    "gemma3": {"head_dim": 16, "sliding_window": 21, "sliding_window_pattern": 2},
    "idefics3": {"model_type": "llama"},
    "internvl": {"model_type": "qwen2"},
    "llava": {"model_type": "mistral", "sliding_window": 21},
    "llava_next": {"model_type": "llama"},
    "llava_onevision": {"model_type": "qwen2"},
    "mistral3": {"model_type": "mistral"},
    "qwen2_5_vl": MROPE,
    "qwen2_vl": MROPE,
    "qwen3_vl": MROPE | {"head_dim": 16},
    "smolvlm": {"model_type": "llama"},
}
TOWERS = {
    "qwen2_5_vl": QWEN_TOWER,
    "qwen2_vl": QWEN_TOWER | {"embed_dim": 16},
    "qwen3_vl": QWEN_TOWER | {"deepstack_visual_indexes": [0]},
}


def check(oracle, checkpoint, out):
    model = oracles.built(checkpoint, out)
    assert abs(oracles.our_logits(model) - oracles.their_logits(oracle)).max() < oracles.TOLERANCE
    assert any("vision-language" in note for note in model._loaded.card.notes)


@pytest.mark.parametrize("name", TEXT_MODELS)
def test_both_namings_of_the_tensors(name, tmp_path):
    oracle = oracles.random_wrapper(name, TEXT_MODELS[name], TOWERS.get(name))
    for is_original in True, False:
        oracle.save_pretrained(tmp_path / "in", save_original_format=is_original)
        check(oracle, tmp_path / "in", tmp_path / f"out-{is_original}")


def test_qwen2_vl_as_it_was_published_has_no_text_config(tmp_path):
    oracle = oracles.random_wrapper("qwen2_5_vl", MROPE, QWEN_TOWER)
    oracle.save_pretrained(tmp_path / "in")
    config, tensors = oracles.read_checkpoint(tmp_path / "in")
    config = config.pop("text_config") | config
    del config["rope_parameters"]
    config["rope_scaling"] = {"type": "mrope", "mrope_section": [2, 3, 3]}
    check(oracle, oracles.write_checkpoint(tmp_path / "in", config, tensors), tmp_path / "out")


def test_phi3_vision_is_phi3_with_more_tensors(tmp_path):
    oracle = oracles.random_model("phi3")
    oracle.save_pretrained(tmp_path / "in")
    config, tensors = oracles.read_checkpoint(tmp_path / "in")
    config |= {"model_type": "phi3_v", "architectures": ["Phi3VForCausalLM"]}
    tensors["model.vision_embed_tokens.glb_GN"] = tensors["model.norm.weight"].copy()
    check(oracle, oracles.write_checkpoint(tmp_path / "in", config, tensors), tmp_path / "out")
