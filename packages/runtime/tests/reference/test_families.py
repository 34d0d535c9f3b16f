"""Each family gives the logits of transformers, and would not without what sets it apart."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np
import published
import pytest

from spoke_runtime.convert.families.decoders import FAMILIES
from spoke_runtime.convert.families.design import read_design
from spoke_runtime.convert.families.family import NORMS
from spoke_runtime.convert.quantization.mxfp4 import from_mxfp4
from spoke_runtime.convert.tensors import Tensors

transformers = pytest.importorskip("transformers")
torch = pytest.importorskip("torch")
oracles = pytest.importorskip("oracles")


@dataclasses.dataclass
class Case:
    """Each of the `differences` is a field of the family, with the value that switches it off."""

    oracle: str
    settings: dict
    differences: dict
    rewrite: Callable | None = None


WINDOW = {"sliding_window": 21}
BIASES = {"attention_bias": True, "mlp_bias": True}
NO_ATTENTION_BIASES = {"qkv_bias": False, "attention_out_bias": False}
NO_BIASES = NO_ATTENTION_BIASES | {"feed_forward_bias": False}
NO_LAYER_NORM = {"norms_centre": False, "norm_parameters": ("weight",)}
NO_ACTIVATION = {"synonyms": dict.fromkeys(["gelu_pytorch_tanh", "gelu_new", "relu2"], "silu")}
NO_GEMMA = {"norm_weight_offset": 0, "scales_embedding_by_width": False} | NO_ACTIVATION
LATER_GEMMA = WINDOW | {"head_dim": 24, "query_pre_attn_scalar": 10, "final_logit_softcapping": 4.0}
NO_LATER_GEMMA = NO_GEMMA | {
    "attention_scale_width": None,
    "logit_cap": None,
    "norms": NORMS,
    "window": None,
    "window_gap_period": None,
}
GLM = {"head_dim": 16, "rope_theta": 5e5}
NO_GLM = {"qkv_bias": False, "rope_interleaves": False, "rope_share": 1}
QWEN = WINDOW | {"use_sliding_window": True, "max_window_layers": 1}
RESTATED = {"rope_share": "partial_rotary_factor", "window": "layer_types"}

CASES = {
    "chatglm": Case(
        "glm",
        GLM,
        NO_GLM | {"rope_base_factor": 1, "interleaves_parts": True},
        published.as_chatglm,
    ),
    "ernie4_5": Case(
        "ernie4_5", {"use_bias": True, "head_dim": 32}, NO_BIASES | {"rope_interleaves": False}
    ),
    "gemma": Case("gemma", {"head_dim": 24}, NO_GEMMA),
    "gemma2": Case(
        "gemma2",
        LATER_GEMMA | {"attn_logit_softcapping": 3.0},
        NO_LATER_GEMMA | {"attention_cap": None},
    ),
    "gemma3_text": Case(
        "gemma3_text",
        LATER_GEMMA | {"num_hidden_layers": 6},
        NO_LATER_GEMMA | {"head_norms": {}, "window_rope_base": None},
    ),
    "glm": Case("glm", GLM, NO_GLM),
    "gpt_oss": Case(
        "gpt_oss",
        WINDOW | {"head_dim": 16, "num_local_experts": 6, "swiglu_limit": 2.0},
        NO_BIASES
        | {"interleaves_parts": False, "sinks": None, "swiglu_limit": 7.0, "swiglu_slope": 1}
        | {"window": None, "window_gap_period": None},
    ),
    "granite": Case(
        "granite",
        BIASES
        | {"embedding_multiplier": 3.0, "attention_multiplier": 0.1}
        | {"residual_multiplier": 0.4, "logits_scaling": 2.0},
        {"embedding_scale": 1, "attention_scale": None, "residual_scale": 1, "logit_divisor": 1},
    ),
    "internlm2": Case(
        "llama",
        {"attention_bias": True},
        NO_ATTENTION_BIASES | {"interleaves_parts": False},
        published.as_internlm2,
    ),
    "internlm3": Case("internlm3", BIASES | {"head_dim": 16}, NO_BIASES),
    "llama": Case("llama", BIASES | {"head_dim": 20}, NO_BIASES),
    "ministral": Case(
        "ministral",
        WINDOW | {"head_dim": 16, "layer_types": ["full_attention", "sliding_attention"]},
        {"window": None},
    ),
    "mistral": Case("mistral", WINDOW, {"window": None}),
    "mixtral": Case(
        "mixtral", WINDOW | {"num_local_experts": 5}, {"window": None, "normalizes_routing": False}
    ),
    "nemotron": Case(
        "nemotron",
        BIASES,
        NO_BIASES | NO_LAYER_NORM | NO_ACTIVATION | {"norm_weight_offset": 0, "rope_share": 1},
    ),
    "olmo": Case("olmo", {"clip_qkv": 1.5}, {"norms_centre": False, "qkv_limit": None}),
    "olmo2": Case("olmo2", {}, {"head_norms": {}, "norms": {}}),
    "phi": Case(
        "phi",
        {"qk_layernorm": True},
        NO_BIASES
        | NO_LAYER_NORM
        | NO_ACTIVATION
        | {"output_bias": False, "has_head_norms": False, "rope_share": 1},
    ),
    "phi3": Case(
        "phi3",
        WINDOW | {"partial_rotary_factor": 0.75},
        {"interleaves_parts": True, "rope_share": 1, "window": None},
    ),
    "phimoe": Case(
        "phimoe",
        WINDOW
        | {"num_local_experts": 5, "router_jitter_noise": 0.2}
        | {"attention_bias": True, "lm_head_bias": True},
        NO_ATTENTION_BIASES
        | NO_LAYER_NORM
        | {"output_bias": False, "router_jitter": None, "window": None},
    ),
    "qwen2": Case("qwen2", QWEN, {"qkv_bias": False, "window": None, "first_window_layer": 0}),
    "qwen3": Case("qwen3", QWEN | {"head_dim": 32}, {"head_norms": {}, "window": None}),
    "qwen3_moe": Case(
        "qwen3_moe",
        WINDOW
        | {
            "use_sliding_window": True,
            "num_experts": 6,
            "num_experts_per_tok": 3,
            "moe_intermediate_size": 32,
        },
        {"head_norms": {}, "normalizes_routing": True, "window": None},
    ),
    "smollm3": Case(
        "smollm3",
        WINDOW | {"num_hidden_layers": 4, "use_sliding_window": True},
        {"rope_gap_period": None, "window_needs_no_rope": False},
    ),
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    @functools.cache
    def save(name):
        case, folder = CASES[name], tmp_path_factory.mktemp(name)
        oracle = oracles.random_model(case.oracle, **case.settings)
        oracle.save_pretrained(folder)
        if case.rewrite:
            oracles.write_checkpoint(folder, *case.rewrite(*oracles.read_checkpoint(folder)))
        return folder, oracles.their_logits(oracle), oracle.num_parameters()

    return save


def errors(checkpoint, expected, out, precision="fp32"):
    """The largest error at each position."""
    return abs(oracles.our_logits(oracles.built(checkpoint, out, precision)) - expected).max(axis=1)


def in_older_words(name, config):
    """As published before transformers 5: no rope_parameters, and no list of the layers."""
    config = dict(config)
    rope = config.pop("rope_parameters", {})
    if "full_attention" in rope:
        config["rope_local_base_freq"] = rope["sliding_attention"]["rope_theta"]
        rope = rope["full_attention"]
    for key in {"rope_theta", "partial_rotary_factor"} & rope.keys():
        config[key] = rope[key]
    if rope.get("rope_type", "default") != "default":
        config["rope_scaling"] = {key: rope[key] for key in rope.keys() - config.keys()}
    if name == "internlm3":
        config |= {"qkv_bias": config.pop("attention_bias"), "bias": config.pop("mlp_bias")}
    if name != "ministral":
        config.pop("layer_types", None)
    config.pop("no_rope_layers", None)
    return config


def test_every_family_has_a_case():
    assert CASES.keys() == FAMILIES.keys() - {"phi3small", "whisper"}, (
        "those have files of their own"
    )


@pytest.mark.parametrize("name", CASES)
def test_fp32_is_exact_in_prefill_and_decode(name, saved, tmp_path):
    checkpoint, expected, parameters = saved(name)
    model = oracles.built(checkpoint, tmp_path)
    assert abs(oracles.our_logits(model) - expected).max() < oracles.TOLERANCE
    assert (model.type, model._loaded.card.parameters) == (name, parameters)


@pytest.mark.parametrize("name", CASES)
def test_older_spellings_give_the_same(name, saved, tmp_path):
    checkpoint, expected, _ = saved(name)
    config, tensors = oracles.read_checkpoint(checkpoint)
    older = oracles.write_checkpoint(tmp_path / "old", in_older_words(name, config), tensors)
    assert errors(older, expected, tmp_path / "out").max() < oracles.TOLERANCE


@pytest.mark.parametrize("name", CASES)
def test_int8_is_near(name, saved, tmp_path):
    checkpoint, expected, _ = saved(name)
    # A few tokens may go to another expert, so this is not the maximum.
    typical = np.median(errors(checkpoint, expected, tmp_path, "int8"))
    assert 0 < typical < 0.1 * np.median(abs(expected).max(axis=1))


@pytest.mark.parametrize(
    ("name", "field"), [(name, field) for name in CASES for field in CASES[name].differences]
)
def test_each_difference_matters(name, field, saved, tmp_path, monkeypatch):
    checkpoint, expected, _ = saved(name)
    config, tensors = oracles.read_checkpoint(checkpoint)
    config = in_older_words(name, config)
    # The builder would refuse a setting or a tensor that the family no longer accounts for.
    monkeypatch.setattr(Tensors, "check_all_taken", lambda self: None)
    if field in RESTATED:
        config[RESTATED[field]] = None
    change = {field: CASES[name].differences[field]}
    monkeypatch.setitem(FAMILIES, name, dataclasses.replace(FAMILIES[name], **change))
    older = oracles.write_checkpoint(tmp_path / "old", config, tensors)
    found = errors(older, expected, tmp_path / "out")
    assert found[: oracles.PREFILL].max() > 5 * oracles.TOLERANCE
    assert found[oracles.PREFILL :].max() > 5 * oracles.TOLERANCE


@pytest.mark.parametrize("name", [name for name in CASES if not CASES[name].rewrite])
def test_absent_keys_have_the_defaults_of_transformers(name):
    ours = read_design({"model_type": name})
    theirs = read_design(transformers.AutoConfig.for_model(name).to_dict())
    np.testing.assert_equal(dataclasses.asdict(ours), dataclasses.asdict(theirs))


@pytest.mark.parametrize("activation", ["gelu", "gelu_fast", "gelu_new", "relu2", "swish"])
def test_activations(activation, tmp_path):
    oracle = oracles.random_model("llama", hidden_act=activation)
    oracle.save_pretrained(tmp_path / "in")
    found = errors(tmp_path / "in", oracles.their_logits(oracle), tmp_path / "out")
    assert found.max() < oracles.TOLERANCE


def test_the_first_gemmas_mean_the_tanh_form_by_gelu(saved, tmp_path):
    checkpoint, expected, _ = saved("gemma")
    config, tensors = oracles.read_checkpoint(checkpoint)
    older = oracles.write_checkpoint(tmp_path / "old", config | {"hidden_act": "gelu"}, tensors)
    found = errors(older, expected, tmp_path / "a")
    assert (found == errors(checkpoint, expected, tmp_path / "b")).all()


def test_phi_would_differ_with_its_feed_forward_after_attention(saved, tmp_path, monkeypatch):
    checkpoint, expected, _ = saved("phi")
    config, tensors = oracles.read_checkpoint(checkpoint)
    second = published.renamed(tensors, {"input_layernorm": "post_attention_layernorm"})
    monkeypatch.setitem(FAMILIES, "phi", dataclasses.replace(FAMILIES["phi"], norms=NORMS))
    serial = oracles.write_checkpoint(tmp_path / "serial", config, tensors | second)
    assert errors(serial, expected, tmp_path / "out").min() > 5 * oracles.TOLERANCE


@pytest.mark.parametrize("name", ["mixtral", "phimoe", "qwen3_moe"])
def test_stacked_experts_are_read_too(name, tmp_path):
    oracle = oracles.random_model(name, **CASES[name].settings)
    oracle.save_pretrained(tmp_path / "in", save_original_format=False)
    assert "model.layers.0.mlp.experts.down_proj" in oracles.read_checkpoint(tmp_path / "in")[1]
    found = errors(tmp_path / "in", oracles.their_logits(oracle), tmp_path / "out")
    assert found.max() < oracles.TOLERANCE


@pytest.mark.parametrize("least_exponent", [120, 60])
def test_mxfp4_experts_keep_their_values(least_exponent, tmp_path):
    from transformers.integrations.mxfp4 import convert_moe_packed_tensors

    oracle = oracles.random_model("gpt_oss", **CASES["gpt_oss"].settings)
    oracle.save_pretrained(tmp_path / "in")
    config, tensors = oracles.read_checkpoint(tmp_path / "in")
    random = np.random.default_rng(0)
    for name in [name for name in tensors if name.endswith("_proj")]:
        experts, columns, rows = tensors.pop(name).shape
        codes = random.integers(0, 256, (experts, rows, columns // 32, 16), np.uint8)
        exponents = random.integers(122, 125, codes.shape[:3], np.uint8)
        exponents[:, ::5, 0] = least_exponent
        tensors |= {f"{name}_blocks": codes, f"{name}_scales": exponents}
        pair = torch.from_numpy(codes), torch.from_numpy(exponents)
        values = convert_moe_packed_tensors(*pair, dtype=torch.float32)
        oracle.get_parameter(name).data = values
        blocks = from_mxfp4(codes[0], exponents[0])
        exact = blocks.values * blocks.scales.astype(np.float32).repeat(32, axis=1)
        assert (exact == values[0].T.numpy()).all()
    config["quantization_config"] = {"quant_method": "mxfp4", "modules_to_not_convert": ["lm_head"]}
    oracles.write_checkpoint(tmp_path / "in", config, tensors)
    model = oracles.built(tmp_path / "in", tmp_path / "out")
    assert (model._loaded.card.precision, model._loaded.card.parameters) == (
        "int8+fp32",
        oracle.num_parameters(),
    )
    # The inputs of a quantized matrix are rounded to 8 bits.
    assert np.median(abs(oracles.our_logits(model) - oracles.their_logits(oracle)).max(1)) < 0.1
