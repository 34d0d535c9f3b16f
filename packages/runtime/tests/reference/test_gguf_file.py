"""GGUF files that cannot be built: each stops the build with its name and the cause."""

import re
import struct
import sys

import numpy as np
import pytest
import tiny

from spoke_runtime import ModelError, build

gguf = pytest.importorskip("gguf")

from gguf_editing import read_whole, write_whole  # noqa: E402
from gguf_writing import write_gguf  # noqa: E402

Q8_0 = gguf.GGMLQuantizationType.Q8_0


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    sizes = {"vocab_size": 262, "num_hidden_layers": 1}
    folder = tiny.write_checkpoint(tmp_path_factory.mktemp("good"), **sizes)
    return write_gguf(folder, folder / "good.gguf", "Q8_0")


@pytest.fixture(scope="module")
def contents(good):
    return read_whole(good)


def check_refused(path, cause):
    with pytest.raises(ModelError, match=f"^{re.escape(str(path))}: .*{cause}"):
        build(path, path.with_name("built"))
    assert not path.with_name("built").exists()


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("general.architecture", "mamba", "is 'mamba'. Only these"),
        ("general.type", "adapter", "is 'adapter'"),
        ("llama.expert_shared_count", 8, "is 8, which is not supported"),
        ("llama.attention.causal", False, "is False, which is not supported"),
        ("llama.attention.something_new", 0.5, "is 0.5, which is not supported"),
        ("llama.attention.head_count", [4, 2], "holds list, not int"),
        ("llama.attention.head_count", 0, "is 0, not a size"),
        ("llama.attention.value_length", 8, "is not that of keys"),
        ("llama.block_count", None, "is missing"),
        ("llama.block_count", 2**30, "is 1073741824, but"),
        ("llama.rope.scaling.type", "cubic", "is 'cubic'"),
        ("llama.rope.scaling.attn_factor", 2.0, "is 2.0, which is not supported"),
        ("tokenizer.ggml.tokens", ["a"], "has 1 items, not 262"),
        ("tokenizer.ggml.token_type", [9] * 262, "has an unknown type"),
    ],
)
def test_a_setting_is_named(contents, tmp_path, key, value, cause):
    metadata, tensors = contents
    path = write_whole(tmp_path / "bad.gguf", metadata | {key: value}, tensors)
    check_refused(path, f"{key} {cause}")


@pytest.mark.parametrize(
    ("name", "tensor", "cause"),
    [
        ("token_embd.weight", None, "token_embd.weight is missing"),
        ("blk.0.ffn_up.weight", None, "up_proj.weight is missing"),
        ("blk.0.ffn_up.weight", np.ones((96, 32)), r"ffn_up.weight has the shape \[96, 32\]"),
        ("blk.0.attn_q.weight", np.ones((60, 64)), "attn_q.weight does not hold heads"),
        ("blk.0.attn_gate.weight", np.ones(4), "blk.0.attn_gate.weight has no place"),
        ("rope_freqs.weight", np.ones(3), r"rope_freqs.weight has the shape \[3\], not \[8\]"),
        ("output.weight", (np.full((262, 68), 124, np.uint8), Q8_0), "output.weight .* not finite"),
        ("output.weight", (np.ones((262, 64), np.int32), None), "output.weight .* holds I32"),
    ],
)
def test_a_tensor_is_named(contents, tmp_path, name, tensor, cause):
    metadata, tensors = contents
    check_refused(write_whole(tmp_path / "bad.gguf", metadata, tensors | {name: tensor}), cause)


def test_a_split_file_is_read_whole_or_not_at_all(good, contents, tmp_path):
    metadata, tensors = contents
    parts = [tmp_path / f"my é-{number:05}-of-00003.gguf" for number in (1, 2, 3)]
    for index, part in enumerate(parts):
        own = metadata if index == 0 else {"general.architecture": "llama"}
        split = {"split.no": index, "split.count": 3, "split.tensors.count": len(tensors)}
        write_whole(part, own | split, dict(list(tensors.items())[index::3]))
    expected = (build(good, tmp_path / "whole") / "weights.bin").read_bytes()
    for part in parts[:2]:
        assert (build(part, tmp_path / "joined") / "weights.bin").read_bytes() == expected
    parts[2].write_bytes(parts[1].read_bytes())
    check_refused(parts[2], "it is not part 3 of 3")
    check_refused(parts[2].rename(tmp_path / "renamed.gguf"), "one of 3 parts")
    with pytest.raises(ModelError, match=r"00003-of-00003\.gguf is missing"):
        build(parts[0], tmp_path / "built")


def test_a_file_cut_anywhere_is_truncated(good, tmp_path):
    content = good.read_bytes()
    for size in *range(4, 200, 7), *range(200, len(content), 997), len(content) - 32:
        (path := tmp_path / f"{size}.gguf").write_bytes(content[:size])
        check_refused(path, "truncated")


def test_a_list_longer_than_the_file_is_not_read(good, tmp_path):
    content = good.read_bytes()
    for key in b"tokenizer.ggml.tokens", b"tokenizer.ggml.token_type":
        at = content.index(key) + len(key) + 8
        path = tmp_path / f"{at}.gguf"
        path.write_bytes(content[:at] + struct.pack("<Q", 2**63) + content[at + 8 :])
        check_refused(path, "truncated or damaged")


@pytest.mark.filterwarnings("error")
def test_damage_to_the_header_raises_nothing_but_a_model_error(good, tmp_path):
    content, random, refused = good.read_bytes(), np.random.default_rng(0), 0
    settings = range(content.index(b"tokenizer.ggml.tokens"))
    listing = range(content.index(b"tokenizer.ggml.merges"), gguf.GGUFReader(good).data_offset)
    for at in random.choice([*settings, *listing], 100, replace=False):
        damaged = bytearray(content)
        damaged[at] ^= 1 << random.integers(8)
        (path := tmp_path / f"{at}.gguf").write_bytes(damaged)
        try:
            build(path, tmp_path / "built")
        except ModelError as error:
            refused += path.name in str(error)
    assert refused > 60


def test_without_the_gguf_package_the_command_to_install_it_is_given(good, monkeypatch):
    monkeypatch.setitem(sys.modules, "gguf", None)
    check_refused(good, re.escape("pip install 'spoke-runtime[gguf]'"))


def test_another_kind_of_file_is_refused(good):
    check_refused(good.with_name("model.safetensors"), "not a GGUF file")
