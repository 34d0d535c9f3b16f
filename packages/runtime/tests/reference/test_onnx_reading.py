"""A folder from onnxruntime-genai's builder gives the logits that onnxruntime-genai gives."""

import functools
import json
import os
import shutil

import numpy as np
import pytest
import tiny
from comparing import relative_error

from spoke_runtime import Model, ModelError, build
from spoke_runtime.convert.sources import hub

oracles = pytest.importorskip("oracles")
onnx = pytest.importorskip("onnx")
genai = pytest.importorskip("genai")

WINDOW = {"sliding_window": 21, "head_dim": 32}
LONGROPE = {"rope_type": "longrope", "type": "longrope", "rope_theta": 1e4}
LONGROPE |= {"short_factor": [1.5] * 16, "long_factor": [4.0] * 16}
FAMILIES = {
    "ernie4_5": {"head_dim": 32},
    "gemma": {"head_dim": 32},
    "gemma2": WINDOW | {"attn_logit_softcapping": 3.0, "final_logit_softcapping": 4.0},
    "gpt_oss": WINDOW | {"num_local_experts": 6, "intermediate_size": 128},
    "granite": {"embedding_multiplier": 3.0, "residual_multiplier": 0.4, "logits_scaling": 2.0},
    "llama": {"tie_word_embeddings": True, "attention_bias": True, "mlp_bias": True},
    "mistral": WINDOW,
    "nemotron": {},
    "olmo": {},
    "phi": {"num_key_value_heads": 4},
    "phi3": {"original_max_position_embeddings": 64, "rope_parameters": LONGROPE},
    "qwen2": {},
    "qwen3": {"head_dim": 32},
}
# What each version of the builder fails to write under transformers 5.
UNWRITTEN = (
    {("ernie4_5", precision) for precision in ("fp32", "int4")}
    if genai.IS_OLD
    else {("gpt_oss", "int4")}
)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    @functools.cache
    def write(name, precision, *options):
        folder = tmp_path_factory.mktemp(name)
        source = tiny.write_checkpoint(folder / "source")
        sizes = {"vocab_size": 272, "hidden_size": 128, "intermediate_size": 192}
        model = oracles.random_model(name, **sizes | FAMILIES[name])
        for parameter in model.parameters():
            # Sharper attention would turn the rounding of 8-bit inputs into large differences.
            parameter.data /= parameter.ndim
        model.save_pretrained(source)
        if name == "mistral" and not genai.IS_OLD:
            # onnxruntime-genai's own short cache fails on a prompt that is longer than the window.
            options += ("windowed_kv_cache=false",)
        return genai.write(source, folder / "onnx", precision, *options)

    return write


def both_logits(folder, out, ids=oracles.IDS, prefill=oracles.PREFILL):
    return oracles.our_logits(Model(build(folder, out), 1), ids, prefill), genai.logits(
        folder, ids, prefill
    )


@pytest.mark.parametrize("precision", ["fp32", "int4"])
@pytest.mark.parametrize("name", FAMILIES)
def test_each_family(name, precision, written, tmp_path):
    if (name, precision) in UNWRITTEN:
        pytest.skip("this version of the builder cannot write it")
    found, expected = both_logits(written(name, precision), tmp_path)
    if precision == "fp32":
        assert abs(found - expected).max() < oracles.TOLERANCE
    else:
        assert np.median([*map(relative_error, found, expected)]) < 0.03


def test_a_short_text_takes_the_short_tables(written, tmp_path):
    found, expected = both_logits(written("phi3", "fp32"), tmp_path, oracles.IDS[:64], 60)
    assert abs(found - expected).max() < oracles.TOLERANCE


@pytest.mark.parametrize("name", ["llama", "phi", "qwen3"])
def test_fp16_has_masks_and_repeated_heads(name, written, tmp_path):
    found = oracles.our_logits(Model(build(written(name, "fp16"), tmp_path), 1))
    # On a CPU, onnxruntime fails in the second pass of such a graph.
    expected = genai.logits(written(name, "fp16"), oracles.IDS, len(oracles.IDS))
    assert relative_error(found, expected) < 0.01


@pytest.mark.parametrize(
    "options",
    [
        ("block_size=16",),
        ("block_size=16", "is_symmetric=false"),
        ("block_size=64", "is_symmetric=false", "op_types_to_quantize=MatMul/Gather"),
        ("block_size=128", "op_types_to_quantize=MatMul/Gather"),
        ("block_size=256",),
        ("algo_config=k_quant_last",),
        ("use_qdq=true",),
    ],
    ids=" ".join,
)
def test_quantized_values_are_kept(options, written, tmp_path):
    """Rounding them again to 4 bits would be several times as far off."""
    assert relative_error(*both_logits(written("qwen2", "int4", *options), tmp_path)) < 0.03


def test_a_model_opens_the_folder_itself(written, tmp_path, monkeypatch):
    monkeypatch.setenv("SPOKE_RUNTIME_CACHE", str(tmp_path))
    model = Model(written("llama", "fp32"), 1)
    assert (model.type, model._loaded.card.precision) == ("llama", "fp32")
    assert "".join(model.generate("Hello", min_new_tokens=9, max_new_tokens=9))


def test_a_change_in_a_subfolder_is_noticed(written, tmp_path, monkeypatch):
    monkeypatch.setenv("SPOKE_RUNTIME_CACHE", str(tmp_path / "cache"))
    folder = shutil.copytree(written("llama", "fp32"), tmp_path / "model")
    (folder / "onnx").mkdir()
    for path in list(folder.glob("model.onnx*")):
        path.rename(folder / "onnx" / path.name)
    config = folder / "genai_config.json"
    config.write_text(config.read_text().replace('"model.onnx"', '"onnx/model.onnx"'))
    Model(folder, 1)
    (folder / "onnx/model.onnx.data").write_bytes(b"changed")
    with pytest.raises(ModelError, match=r"model\.onnx"):
        Model(folder, 1)


def edited(folder, out, change):
    shutil.copytree(folder, out)
    model = onnx.load(out / "model.onnx", load_external_data=False)
    change(model.graph)
    (out / "model.onnx").write_bytes(model.SerializeToString())
    return out


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_no_changed_node_is_passed_over(precision, written, tmp_path):
    folder = written("qwen3", precision)
    nodes = onnx.load(folder / "model.onnx", load_external_data=False).graph.node
    changed = [at for at, node in enumerate(nodes) if node.op_type != "Constant"]
    for at in changed[:: 1 if precision == "fp32" else 7]:
        copy = edited(
            folder,
            tmp_path / str(at),
            lambda graph, at=at: setattr(graph.node[at], "op_type", "Novel"),
        )
        with pytest.raises(ModelError, match=r"the node /\S+ \(\w+\) is not recognized"):
            build(copy, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_unknown_attribute_names_its_node(written, tmp_path):
    def change(graph):
        node = next(each for each in graph.node if each.op_type == "GroupQueryAttention")
        node.attribute.append(onnx.helper.make_attribute("smooth_softmax", 1))

    with pytest.raises(ModelError, match=r"layers\.0/attn/GroupQueryAttention .*smooth_softmax"):
        build(edited(written("qwen2", "fp32"), tmp_path / "in", change), tmp_path / "out")


@pytest.mark.parametrize("way", ["relative", "absolute", "link", "graph"])
def test_files_outside_the_folder_are_refused(way, written, tmp_path):
    def change(graph):
        tensor = next(each for each in graph.initializer if each.external_data)
        names = {"relative": "../data", "absolute": str(outside), "link": "link"}
        tensor.external_data[0].value = names.get(way, tensor.external_data[0].value)

    outside = shutil.copy(written("qwen2", "fp32") / "model.onnx.data", tmp_path / "data")
    folder = edited(written("qwen2", "fp32"), tmp_path / "in", change)
    (folder / "link").symlink_to(outside)
    if way == "graph":
        config = json.loads((folder / "genai_config.json").read_text())
        config["model"]["decoder"]["filename"] = "../in/model.onnx"
        (folder / "genai_config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match="outside its folder"):
        build(folder, tmp_path / "out")


def test_a_damaged_graph_gives_a_model_or_an_error(written, tmp_path):
    folder = shutil.copytree(written("gpt_oss", "fp32"), tmp_path / "in")
    content, random, refused = (folder / "model.onnx").read_bytes(), np.random.default_rng(0), 0
    for _ in range(150):
        damaged = bytearray(content)
        damaged[random.integers(len(content))] = random.integers(128)
        (folder / "model.onnx").write_bytes(damaged)
        try:
            Model(build(folder, tmp_path / "out"), 1)
        except ModelError:
            refused += 1
    assert refused > 30


@pytest.mark.skipif(not os.environ.get("SPOKE_ALL_TEXT"), reason="it needs SPOKE_ALL_TEXT=1")
def test_smollm2(smollm2, tmp_path):
    folder = genai.write(hub.download(smollm2, progress=False), tmp_path / "onnx", "fp32")
    found, expected = both_logits(folder, tmp_path / "out", list(range(1000, 1040)), 32)
    assert abs(found - expected).max() < oracles.TOLERANCE
