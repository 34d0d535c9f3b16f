"""GPTQ and AWQ checkpoints, beside checkpoints of floats with the same weights."""

import json

import numpy as np
import pytest
from comparing import logits_of, relative_error, weights_of
from packed_writing import change_config, change_tensors, write_packed
from safetensors.numpy import load_file

from spoke_runtime import ModelError, build, supported_isas
from spoke_runtime.convert.quantization import row_runs
from spoke_runtime.convert.sources.checkpoint import read_checkpoint

GPTQ = {"quant_method": "gptq", "bits": 4, "group_size": 32}
AWQ = {"quant_method": "awq", "bits": 4, "group_size": 32, "version": "GEMM", "zero_point": True}
ACT_ORDER = GPTQ | {"desc_act": True}
DOWN = "model.layers.0.mlp.down_proj"
# Only the rounding of a matrix's inputs to 8 bits is left.
INPUT_ERROR = 0.025


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    """Even a tiny matrix is then unpacked in several."""
    monkeypatch.setattr(row_runs, "_VALUES_AT_ONCE", 1)


def check_exact(packed, plain):
    source, expected = read_checkpoint(packed), load_file(plain / "model.safetensors")
    assert set(source.tensors.unused) == set(expected)
    assert not source.notes
    blocks = {name: source.tensors.unused[name].load() for name in expected if "_proj" in name}
    for name, matrix in blocks.items():
        assert np.array_equal(weights_of(matrix), expected[name]), name
    return blocks[f"{DOWN}.weight"]


@pytest.mark.parametrize(
    ("settings", "bits", "has_shifts"),
    [
        (GPTQ, 4, True),
        (GPTQ | {"sym": True}, 4, False),
        (GPTQ | {"checkpoint_format": "gptq_v2"}, 4, True),
        (GPTQ | {"group_size": -1}, 4, True),
        (ACT_ORDER | {"group_size": 96}, 4, True),
        (ACT_ORDER | {"bits": 2}, 4, False),
        (ACT_ORDER | {"bits": 3}, 4, False),
        (ACT_ORDER | {"bits": 8}, 8, True),
        (AWQ, 4, True),
        (AWQ | {"group_size": 64}, 4, True),
    ],
    ids=lambda each: "-".join(map(str, each.values())) if isinstance(each, dict) else "",
)
def test_weights_are_exact_and_take_no_more_than_they_need(tmp_path, settings, bits, has_shifts):
    blocks = check_exact(*write_packed(tmp_path, settings))
    assert (blocks.bits, blocks.shifts is not None) == (bits, has_shifts)
    assert (blocks.order is not None) == settings.get("desc_act", False)


def test_each_matrix_may_have_its_own_bits(tmp_path):
    settings = GPTQ | {"dynamic": {r"+:.*\.down_proj": {"bits": 8}}}
    assert check_exact(*write_packed(tmp_path, settings, {"down_proj": 8})).bits == 8


def test_the_quantizers_own_settings_file_is_read(tmp_path):
    packed, plain = write_packed(tmp_path / "gptq", GPTQ)
    change_config(packed, quantization_config=None)
    (packed / "quantize_config.json").write_text(json.dumps({"bits": 4, "group_size": 32}))
    change_tensors(packed, lambda tensors: tensors.pop(f"{DOWN}.g_idx"))
    (packed / "model.safetensors").rename(packed / "gptq_model-4bit-32g.safetensors")
    check_exact(packed, plain)

    packed, plain = write_packed(tmp_path / "awq", AWQ)
    change_config(packed, quantization_config=None)
    (packed / "quant_config.json").write_text(json.dumps({"w_bit": 4, "q_group_size": 32}))
    check_exact(packed, plain)


def widen_scales(tensors):
    for name in [name for name in tensors if name.endswith(".scales")]:
        tensors[name] = tensors[name].astype(np.float32)


@pytest.mark.parametrize(
    ("settings", "sizes", "change"),
    [
        (ACT_ORDER, {"intermediate_size": 104}, None),
        (ACT_ORDER | {"bits": 8}, {}, widen_scales),
        (AWQ, {}, widen_scales),
    ],
    ids=["ragged", "8-bit-wide", "awq-wide"],
)
def test_every_kernel_gives_the_logits_of_the_floats(
    tmp_path, monkeypatch, settings, sizes, change
):
    packed, plain = write_packed(tmp_path, settings, **sizes)
    if change:
        change_tensors(packed, change)
    expected = logits_of(build(plain, tmp_path / "expected", "fp32"))
    folder = build(packed, tmp_path / "built", "fp32")
    for isa in supported_isas():
        monkeypatch.setenv("SPOKE_ISA", isa)
        logits = logits_of(folder)
        assert relative_error(logits, expected) < INPUT_ERROR
    assert np.array_equal(logits_of(folder, threads=3), logits)


def test_groups_of_16_are_quantized_again_and_it_is_said(tmp_path):
    packed, plain = write_packed(tmp_path, ACT_ORDER | {"group_size": 16})
    folder = build(packed, tmp_path / "built", "fp32")
    note, origin = json.loads((folder / "model.json").read_bytes())["notes"]
    assert origin == "Matrices came quantized as GPTQ 4-bit, so the layers are int8."
    assert "quantized again, to 8 bits" in note
    assert "1 down_proj" in note
    expected = logits_of(build(plain, tmp_path / "expected", "fp32"))
    assert relative_error(logits_of(folder), expected) < 2 * INPUT_ERROR


@pytest.fixture
def packed(tmp_path):
    return write_packed(tmp_path, ACT_ORDER, hidden_size=32, intermediate_size=64, head_dim=8)[0]


def test_other_quantizations_are_refused_by_name(packed, tmp_path):
    for settings, cause in (
        ({"quant_method": "bitsandbytes"}, "quant_method is 'bitsandbytes'"),
        (GPTQ | {"bits": 5}, "bits is 5"),
        (GPTQ | {"checkpoint_format": "marlin"}, "checkpoint_format is 'marlin'"),
        (GPTQ | {"is_marlin_format": True}, "is_marlin_format"),
        (GPTQ | {"pack_dtype": "int16"}, "pack_dtype is 'int16'"),
        (GPTQ | {"group_size": 0}, "group_size is 0"),
        (AWQ | {"version": "gemv"}, "version is 'gemv'"),
        (AWQ | {"zero_point": False}, "zero_point is False"),
        (GPTQ | {"bits": 8}, r"safetensors: the tensor \S+qzeros has the shape"),
        (AWQ, r"safetensors: the tensor \S+qweight has the shape"),
    ):
        change_config(packed, quantization_config=settings)
        with pytest.raises(ModelError, match=cause):
            build(packed, tmp_path / "built")


@pytest.mark.parametrize(
    ("part", "damage", "cause"),
    [
        ("qzeros", None, "qzeros is missing"),
        ("g_idx", None, "g_idx is missing"),
        ("g_idx", lambda each: each + 1, "g_idx names a group that is not among the 2"),
        ("g_idx", lambda each: each[1:], r"g_idx has the shape \[63\]"),
        ("scales", lambda each: each[0], r"scales has the shape \[32\]"),
        (
            "scales",
            lambda each: each * np.inf,
            "qweight cannot be read: .* scale that is not finite",
        ),
        ("qweight", lambda each: each.astype(np.float32), "qweight holds float32"),
    ],
)
def test_a_damaged_matrix_is_named(packed, tmp_path, part, damage, cause):
    def change(tensors):
        tensor = tensors.pop(f"{DOWN}.{part}")
        if damage:
            tensors[f"{DOWN}.{part}"] = damage(tensor)

    change_tensors(packed, change)
    with pytest.raises(ModelError, match=rf"model\.safetensors: the tensor {DOWN}\.{cause}"):
        build(packed, tmp_path / "built")
