"""Each scaling of RoPE gives the logits of transformers, however config.json spells it."""

import copy

import numpy as np
import pytest

from spoke_runtime.convert.families.design import read_design

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")
oracles = pytest.importorskip("oracles")

ORIGINAL = "original_max_position_embeddings"
LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
YARN = {"rope_type": "yarn", "factor": 4.0, ORIGINAL: 64}
SHORT, LONG = np.linspace(1, 1.5, 8).tolist(), np.linspace(1.2, 9, 8).tolist()
LONGROPE = {"rope_type": "longrope", "short_factor": SHORT, "long_factor": LONG}
# Decoding crosses it.
SWITCH = 126


def logits_of(tmp_path, config, tensors):
    checkpoint = oracles.write_checkpoint(tmp_path / "edited", config, tensors)
    return oracles.our_logits(oracles.built(checkpoint, tmp_path / "out"))


def check(oracle, expected, tmp_path, older):
    """`older` is how a checkpoint from before transformers 5 has the same scaling."""
    oracle.save_pretrained(tmp_path / "saved")
    config, tensors = oracles.read_checkpoint(tmp_path / "saved")
    assert abs(logits_of(tmp_path, config, tensors) - expected).max() < oracles.TOLERANCE
    del config["rope_parameters"]
    assert abs(logits_of(tmp_path, config | older, tensors) - expected).max() < oracles.TOLERANCE
    config["max_position_embeddings"] = 256
    unscaled = logits_of(tmp_path, config | older | {"rope_scaling": None}, tensors)
    assert abs(unscaled - expected).max() > 10 * oracles.TOLERANCE


def older_words(scaling, **changes):
    scaling = dict(scaling)
    return {
        "rope_theta": 500.0,
        "rope_scaling": {"type": scaling.pop("rope_type"), **scaling} | changes,
    }


def scaled_model(model_type, scaling, **settings):
    parameters = copy.deepcopy(scaling) | {"rope_theta": 500.0}
    return oracles.random_model(model_type, rope_parameters=parameters, **settings)


def each_from_the_start(oracle):
    """Once a text is long, transformers' `generate` drops its cache, as the core does."""
    short = oracles.their_logits(oracle, oracles.IDS[:SWITCH])
    return np.concatenate([short, oracles.their_logits(oracle)[SWITCH:]])


@pytest.mark.parametrize(
    "scaling",
    [
        {"rope_type": "linear", "factor": 3.0},
        LLAMA3 | {ORIGINAL: 64},
        YARN,
        YARN | {"truncate": False, "beta_fast": 4.0, "beta_slow": 2.0},
        YARN | {"attention_factor": 0.8},
        YARN | {"mscale": 2.0, "mscale_all_dim": 0.5},
    ],
    ids=str,
)
def test_fixed_scalings(scaling, tmp_path):
    oracle = scaled_model("llama", scaling)
    check(oracle, oracles.their_logits(oracle), tmp_path, older_words(scaling))


def test_gemma3_scales_only_its_layers_without_a_window(tmp_path):
    older = {"rope_scaling": {"rope_type": "linear", "factor": 8.0}, "rope_local_base_freq": 300.0}
    settings = {"head_dim": 16, "sliding_window": 21, "sliding_window_pattern": 2}
    oracle = oracles.random_model("gemma3_text", **settings, **copy.deepcopy(older))
    check(oracle, oracles.their_logits(oracle), tmp_path, older)


@pytest.mark.parametrize("trained", [80, SWITCH])
def test_dynamic_scaling_grows_with_the_text(trained, tmp_path):
    scaling = {"rope_type": "dynamic", "factor": 4.0}
    oracle = scaled_model("llama", scaling, max_position_embeddings=trained)
    ids, cache, rows = torch.tensor([oracles.IDS]), None, []
    for step in ids[:, : oracles.PREFILL], *ids[:, oracles.PREFILL :].split(1, dim=1):
        with torch.no_grad():
            output = oracle(step, cache=cache, use_cache=True)
        cache = output.cache
        rows.append(output.logits[0].numpy())
    check(oracle, np.concatenate(rows), tmp_path, older_words(scaling))


@pytest.mark.parametrize("older_name", ["longrope", "su", "yarn"])
def test_phi3_changes_to_its_long_factors(older_name, tmp_path):
    oracle = scaled_model("phi3", LONGROPE, **{ORIGINAL: SWITCH})
    check(oracle, each_from_the_start(oracle), tmp_path, older_words(LONGROPE, type=older_name))


def test_phimoe_changes_its_factors_and_its_scale(tmp_path):
    scaling = LONGROPE | {ORIGINAL: SWITCH, "short_mscale": 1.1, "long_mscale": 1.3}
    oracle = scaled_model("phimoe", scaling, num_local_experts=3)
    # The Phimoe of transformers 5.27.1 never reads long_factor, so it gets those as short ones.
    long = scaled_model("phimoe", scaling | {"short_factor": LONG}, num_local_experts=3)
    parts = each_from_the_start(oracle)[:SWITCH], oracles.their_logits(long)[SWITCH:]
    check(oracle, np.concatenate(parts), tmp_path, older_words(scaling))


def test_a_scaling_that_is_added_to_a_new_config_keeps_its_base(tmp_path):
    oracle = scaled_model("llama", YARN)
    oracle.save_pretrained(tmp_path / "saved")
    config, tensors = oracles.read_checkpoint(tmp_path / "saved")
    config |= {"rope_parameters": {"rope_theta": 500.0}, "rope_scaling": YARN}
    found = logits_of(tmp_path, config, tensors)
    assert abs(found - oracles.their_logits(oracle)).max() < oracles.TOLERANCE


def test_factors_divide_the_frequencies_as_in_a_gguf_of_llama3():
    plain, scaled = scaled_model("llama", {}), scaled_model("llama", LLAMA3 | {ORIGINAL: 64})
    expected = scaled.model.rotary_emb.inv_freq
    factors = (plain.model.rotary_emb.inv_freq / expected).tolist()
    scaling = {"rope_scaling": {"rope_type": "factors", "factors": factors}, "rope_theta": 500.0}
    design = read_design(oracles.SIZES | {"model_type": "llama"} | scaling)
    np.testing.assert_allclose(design.ropes[0].frequencies, expected, rtol=1e-6)
