"""What the builder reads, what it refuses, and what it leaves behind."""

import json
import os
import weakref
from pathlib import Path

import numpy as np
import pytest
import tiny
from generating import started
from safetensors.numpy import save_file

from spoke_runtime import Model, ModelError, Tokenizer, build
from spoke_runtime.convert import cache
from spoke_runtime.convert.families.decoders import FAMILIES
from spoke_runtime.convert.families.design import read_design
from spoke_runtime.convert.tensors import Tensor

TENSORS = tiny.random_tensors(tiny.CONFIG)
UP = "model.layers.1.mlp.up_proj.weight"


@pytest.fixture
def write(tmp_path):
    """Write the tiny checkpoint with other settings, and with tensors changed or dropped."""

    def write(tensors=None, name="source", **config):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        (folder / "config.json").write_text(json.dumps(tiny.CONFIG | config))
        changed = (TENSORS | (tensors or {})).items()
        kept = {name: values for name, values in changed if values is not None}
        save_file(kept, folder / "model.safetensors")
        return folder

    return write


def logits(folder):
    return started(Model(folder, threads=1), tiny.PROMPT).get_logits()


def weights(folder):
    return (folder / "weights.bin").read_bytes()


def card(folder):
    return json.loads((folder / "model.json").read_text())


@pytest.mark.parametrize(
    ("precision", "error", "size"),
    [("fp16", 0.01, 0.55), ("int8", 0.05, 0.35), ("int4", 0.5, 0.27)],
)
def test_a_lower_precision_is_smaller_and_near(
    precision, error, size, write, tiny_folder, tmp_path
):
    folder = build(write(), tmp_path / "out", precision)
    exact = logits(tiny_folder)
    assert 0 < (logits(folder) - exact).std() < error * exact.std()
    assert len(weights(folder)) < size * len(weights(tiny_folder))
    assert (card(folder)["precision"], card(tiny_folder)["precision"]) == (precision, "fp32")


@pytest.mark.parametrize("kind", ["float16", "bfloat16"])
@pytest.mark.parametrize("precision", ["fp32", "int4"])
def test_half_precision_sources_are_read_exactly(kind, precision, write, tmp_path):
    narrowed = np.float16 if kind == "float16" else tiny.as_bfloat16
    narrow = {name: narrowed(values) for name, values in TENSORS.items()}
    widened = {name: values.astype(np.float32) for name, values in narrow.items()}
    expected, source = build(write(widened, "wide"), tmp_path / "a", precision), write(narrow)
    if kind == "bfloat16":
        tiny.save_as_bfloat16(narrow, source / "model.safetensors", narrow)
    assert weights(build(source, tmp_path / "b", precision)) == weights(expected)


def test_shards_give_the_model_of_one_file(write, tiny_folder, tmp_path):
    source = write()
    (source / "model.safetensors").unlink()
    places = {name: f"part-{index % 3}.safetensors" for index, name in enumerate(TENSORS)}
    for shard in set(places.values()):
        save_file({name: TENSORS[name] for name in places if places[name] == shard}, source / shard)
    (source / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    assert weights(build(source, tmp_path / "out", "fp32")) == weights(tiny_folder)
    (source / "part-1.safetensors").unlink()
    with pytest.raises(ModelError, match=r"part-1\.safetensors"):
        build(source, tmp_path / "out")


def test_one_matrix_is_in_memory_at_a_time(write, tmp_path, monkeypatch):
    loaded, alive, load = [], [], Tensor.load

    def watch(tensor):
        values = load(tensor)
        if values.ndim == 2:
            loaded.append(weakref.ref(values))
            alive.append(sum(each() is not None for each in loaded))
        return values

    monkeypatch.setattr(Tensor, "load", watch)
    build(write(), tmp_path / "out")
    assert alive == [1] * sum(values.ndim == 2 for values in TENSORS.values())


def test_a_tied_output_is_stored_once(write, tmp_path):
    copy = {"lm_head.weight": TENSORS["model.embed_tokens.weight"].copy()}
    absent = build(write({"lm_head.weight": None}, tie_word_embeddings=True), tmp_path / "a")
    repeated = build(write(copy, tie_word_embeddings=True), tmp_path / "b")
    untied = build(write(copy), tmp_path / "c")
    assert (weights(absent), card(absent)) == (weights(repeated), card(repeated))
    assert len(weights(absent)) < len(weights(untied))
    assert (logits(absent) == logits(untied)).all()


def test_tensors_that_change_nothing_are_passed_over(write, tiny_folder, tmp_path):
    idle = {
        "model.layers.0.self_attn.rotary_emb.inv_freq": np.ones(8, np.float32),
        "model.layers.0.mlp.up_proj.bias": np.zeros(96, np.float32),
    }
    assert weights(build(write(idle), tmp_path / "out", "fp32")) == weights(tiny_folder)


def test_progress_and_notes_go_to_stderr_if_asked_for(write, tmp_path, capsys):
    build(write(), tmp_path / "out")
    assert capsys.readouterr() == ("", "")
    build(write(), tmp_path / "out", progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "Building:   0%|" in err
    assert "note: The source has no tokenizer" in err


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "mamba"}, 'model_type is "mamba", which is not supported'),
        ({"architectures": ["OwnForCausalLM"]}, "OwnForCausalLM"),
        ({"hidden_act": "xielu"}, 'hidden_act is "xielu"'),
        ({"rope_scaling": {"rope_type": "axial"}}, 'rope_type is "axial"'),
        ({"rope_scaling": {"type": "linear"}}, "factor is missing"),
        ({"rope_scaling": {"type": "yarn", "factor": 2, "stretch": 3}}, "yarn RoPE has stretch"),
        ({"rope_scaling": {"type": "factors", "factors": [1, 2]}}, "not a list of 8 numbers"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor is 0.5"),
        ({"layer_types": ["full_attention", "linear_attention"]}, "linear_attention"),
        ({"layer_types": ["sliding_attention"] * 2}, "the model has no window"),
        ({"use_bidirectional_attention": True}, "use_bidirectional_attention is true"),
        ({"quantization_config": {"quant_method": "bitsandbytes"}}, "bitsandbytes"),
        ({"num_key_value_heads": 3}, "does not divide the 4 heads"),
        ({"head_dim": 15}, "cannot turn 15 values"),
        ({"hidden_size": "64"}, 'hidden_size is "64", which is not a whole number'),
        ({"rms_norm_eps": None}, "rms_norm_eps is null"),
        ({"tie_word_embeddings": "false"}, "not true or false"),
        ({"model_type": "llava", "text_config": []}, "text_config is .., which is not an object"),
        ({"model_type": "llava", "text_config": {"model_type": "opt"}}, 'model_type is "opt"'),
        ({"model_type": "phimoe", "num_experts_per_tok": 3}, "num_experts_per_tok is 3"),
        ({"model_type": "chatglm"}, "multi_query_attention is false"),
        ({"model_type": "chatglm", "multi_query_attention": True, "rope_ratio": 16}, "rope_ratio"),
    ],
)
def test_an_unsupported_setting_is_named(config, cause, write, tmp_path):
    with pytest.raises(ModelError, match=rf"config\.json: .*{cause}"):
        build(write(**config), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", FAMILIES)
def test_no_setting_of_a_wrong_type_is_taken(name):
    family = FAMILIES[name]
    config = {"model_type": name, family.layers: 2, "multi_query_attention": True}
    config |= {"use_sliding_window": True, "sliding_window": 8}
    named = {value for value in vars(family).values() if isinstance(value, str)}
    always = {"rope_scaling", "rope_parameters", "layer_types", "tie_word_embeddings", "model_type"}
    usual = repr(read_design(config))
    for key in named | always | family.defaults.keys():
        for value in "text", [[]], {"rope_type": []}, -1, float("nan"), 10**400:
            try:
                design = read_design(config | {key: value})
            except ValueError:
                continue
            assert repr(design) == usual, (key, value)


@pytest.mark.parametrize(
    ("tensors", "config", "cause"),
    [
        ({UP: None}, {}, f"{UP} is missing"),
        ({"lm_head.weight": None}, {}, "lm_head.weight is missing"),
        ({}, {"attention_bias": True}, "q_proj.bias is missing"),
        ({}, {"num_hidden_layers": 1}, r"safetensors: the tensor model\.layers\.1.* has no place"),
        ({"lm_head.bias": np.ones(259, np.float32)}, {}, "lm_head.bias has no place"),
        (
            {UP: TENSORS[UP][:95]},
            {},
            rf"safetensors: the tensor {UP} .* \[95, 64\], not \[96, 64\]",
        ),
        ({UP: TENSORS[UP].astype(np.int32)}, {}, f"{UP} holds int32"),
        ({UP: TENSORS[UP] * np.nan}, {}, f"{UP} .*not finite"),
        ({"model.norm.weight": np.full(64, np.inf, np.float32)}, {}, "norm.weight .*not finite"),
    ],
)
def test_a_faulty_tensor_is_named(tensors, config, cause, write, tmp_path):
    with pytest.raises(ModelError, match=f"source.*{cause}"):
        build(write(tensors, **config), tmp_path / "out")


def test_a_weight_that_fp16_cannot_hold_is_named(write, tmp_path):
    with pytest.raises(ModelError, match=f"{UP} .*not finite as float16"):
        build(write({UP: TENSORS[UP] * 1e6}), tmp_path / "out", "fp16")


def test_a_failed_build_leaves_the_older_model_whole(write, tmp_path):
    out = build(write(), tmp_path / "models" / "out")
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(ModelError):
        build(write({UP: None}), out, "int4")
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before
    assert list(out.parent.iterdir()) == [out]
    assert card(build(write(), out, "int4"))["precision"] == "int4"


def test_the_working_folder_is_filled_where_it_is(write, tmp_path, monkeypatch):
    out = tmp_path / "out"
    out.mkdir()
    monkeypatch.chdir(out)
    build(tiny.write_checkpoint(tmp_path / "with text"), ".")
    with pytest.raises(ModelError):
        build(write({UP: None}), ".", "int4")
    assert card(Path())["precision"] == "int8"
    build(write(), ".", "int4")
    assert card(Path())["precision"] == "int4"
    assert sorted(path.name for path in Path().iterdir()) == ["model.json", "weights.bin"]


@pytest.mark.parametrize(
    ("given", "kept", "left"),
    [
        ({"top_k": -1, "top_p": 1.5, "min_p": None}, {"top_k": 0}, "top_p"),
        ({"num_beams": 4, "do_sample": True}, {"do_sample": True}, "num_beams"),
        ({"num_beams": 4, "bad_words_ids": [1]}, {"num_beams": 4}, "bad_words_ids"),
    ],
)
def test_a_search_default_that_cannot_be_used_is_left_out(given, kept, left, write, tmp_path):
    source = write()
    (source / "generation_config.json").write_text(json.dumps(given))
    built = card(build(source, tmp_path / "out"))
    assert built["search"] == kept
    assert f"These search options are left out: {left}." in built["notes"]


def test_a_token_that_only_tokenizer_config_lists_is_added(tmp_path):
    source = tiny.write_checkpoint(tmp_path / "source", vocab_size=260)
    (source / "tokenizer.json").write_text(json.dumps(tiny.tokenizer_json()))
    added = {"259": {"content": "<|eot|>", "special": True}}
    options = {"added_tokens_decoder": added, "eos_token": "<|eot|>"}
    (source / "tokenizer_config.json").write_text(json.dumps(options))
    tokenizer = Tokenizer(Model(build(source, tmp_path / "out"), 1))
    assert tokenizer.encode("a<|eot|>").tolist() == [97, 259]
    assert tokenizer.decode([97, 259]) == "a"
    assert tokenizer.eos_token_ids.tolist() == [tiny.EOS, 259]


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "model.gguf"])
def test_a_git_lfs_pointer_is_named(name, write, tmp_path):
    path = write() / name
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    with pytest.raises(ModelError, match=f"{name} is only a Git LFS pointer"):
        build(path if path.suffix == ".gguf" else path.parent, tmp_path / "out")


def test_a_folder_of_other_files_is_not_replaced(write):
    source = write()
    with pytest.raises(ModelError, match="holds other files"):
        build(source, source)
    assert (source / "model.safetensors").is_file()


def test_another_programs_model_is_not_replaced(write, tmp_path):
    (own := tmp_path / "own").mkdir()
    (own / "model.json").write_text('{"modelTopology": {}}')
    (own / "weights.bin").write_text("theirs")
    with pytest.raises(ModelError, match="holds other files"):
        build(write(), own)
    assert (own / "weights.bin").read_text() == "theirs"


def test_the_cache_builds_once_for_each_precision_and_source(write, tmp_path, monkeypatch):
    monkeypatch.setenv("SPOKE_RUNTIME_CACHE", str(tmp_path / "cache"))
    source = write()
    first = cache.built(source)
    with monkeypatch.context() as patch:
        patch.delattr(Tensor, "load")
        assert cache.built(source) == first == cache.built(first)
    assert card(cache.built(source, "int4"))["precision"] == "int4"
    before = weights(first)
    write({UP: TENSORS[UP] * 2})
    os.utime(source / "model.safetensors", (1e9, 1e9))
    assert weights(cache.built(source)) != before
    assert not first.exists()
