"""Each type of GGUF tensor, beside the weights that the gguf package finds in it."""

import json
import shutil
from pydoc_data.topics import topics

import huggingface_hub
import numpy as np
import pytest
import tiny
from comparing import logits_of, relative_error, weights_of
from generating import answer_alone

from spoke_runtime import Model, Tokenizer, build, supported_isas

gguf = pytest.importorskip("gguf")

from gguf_editing import read_whole, write_whole  # noqa: E402
from gguf_writing import can_quantize, quantize_gguf, write_gguf  # noqa: E402

from spoke_runtime.convert.quantization import row_runs  # noqa: E402
from spoke_runtime.convert.sources.gguf.blocks import decode  # noqa: E402
from spoke_runtime.convert.sources.gguf.file import list_gguf  # noqa: E402

BITS = dict.fromkeys(["Q4_0", "Q4_1", "Q4_K"], 4)
BITS |= dict.fromkeys(["Q8_0", "Q5_0", "Q5_1", "Q5_K", "IQ4_NL", "IQ4_XS"], 8)
AGAIN = "Q2_K", "Q3_K", "Q6_K"
WIDE = {"vocab_size": 262, "hidden_size": 256, "intermediate_size": 256, "num_hidden_layers": 1}
needs_llama_cpp = pytest.mark.skipif(not can_quantize(), reason="llama-quantize is not on PATH")


def random_bytes(kind, rows, columns):
    """Any bits, in blocks whose weights are near one in size."""
    stored = gguf.GGMLQuantizationType[kind]
    size, block_bytes = gguf.GGML_QUANT_SIZES[stored]
    random = np.random.default_rng(0)
    blocks = random.integers(0, 256, (2**18 // size, block_bytes), np.uint8)
    with np.errstate(all="ignore"):
        largest = np.abs(gguf.dequantize(blocks, stored)).max(axis=1)
    fitting = blocks[(largest > 0.1) & (largest < 10)]
    return random.choice(fitting, rows * columns // size).reshape(rows, -1), stored


def dequantized(path, out):
    values = list_gguf(path).metadata._values
    metadata = {key: value for key, value in values.items() if key.startswith("llama.")}
    tensors = gguf.GGUFReader(path).tensors
    floats = {each.name: gguf.dequantize(each.data, each.tensor_type) for each in tensors}
    return write_whole(out, metadata | {"general.architecture": "llama"}, floats)


def notes_of(folder):
    return " ".join(json.loads((folder / "model.json").read_bytes())["notes"])


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    folder = tiny.write_checkpoint(tmp_path_factory.mktemp("wide"), **WIDE)
    return write_gguf(folder, folder / "F32.gguf", "F32")


@pytest.mark.parametrize("kind", BITS)
def test_blocks_hold_the_same_weights(kind, monkeypatch):
    monkeypatch.setattr(row_runs, "_VALUES_AT_ONCE", 1)
    data, stored = random_bytes(kind, 40, 512)
    blocks = decode(kind, data.ravel(), (40, 512))
    assert blocks.bits == BITS[kind]
    # Each side rounds one sum to single precision.
    rounding = 0 if blocks.shifts is None else 2e-6
    assert np.abs(weights_of(blocks) - gguf.dequantize(data, stored)).max() <= rounding


@pytest.mark.parametrize("kind", ["F16", "BF16"])
def test_floats_are_exact(kind, wide, tmp_path):
    path = write_gguf(wide.parent, tmp_path / "model.gguf", kind)
    expected = build(dequantized(path, tmp_path / "floats.gguf"), tmp_path / "expected", "fp32")
    assert np.array_equal(logits_of(build(path, tmp_path / "built", "fp32")), logits_of(expected))


@pytest.mark.parametrize("kind", [*BITS, *AGAIN])
def test_every_kernel_gives_the_logits_of_the_weights(kind, wide, tmp_path, monkeypatch):
    metadata, tensors = read_whole(wide)
    # With a random query too, attention would be so sharp as to magnify any rounding.
    for name in "token_embd", "blk.0.attn_v", "blk.0.ffn_up", "output":
        tensors[f"{name}.weight"] = random_bytes(kind, *tensors[f"{name}.weight"][0].shape)
    path = write_whole(tmp_path / "model.gguf", metadata, tensors)
    expected = build(dequantized(path, tmp_path / "floats.gguf"), tmp_path / "expected", "fp32")
    expected, folder = logits_of(expected), build(path, tmp_path / "built", "fp32")
    for isa in supported_isas():
        monkeypatch.setenv("SPOKE_ISA", isa)
        assert relative_error(logits_of(folder), expected) < 0.03
    notes = notes_of(folder)
    assert ("quantized again, to 8 bits" in notes) == ("1 attn_v" in notes) == (kind in AGAIN)


@needs_llama_cpp
@pytest.mark.parametrize("mix", ["Q2_K", "Q3_K_M", "Q4_K_M", "Q5_K_M", "Q6_K", "IQ4_XS"])
def test_a_wide_model_as_llama_cpp_quantizes_it(mix, wide, tmp_path):
    path = quantize_gguf(wide, tmp_path / "model.gguf", mix)
    assert mix.removesuffix("_M") in list_gguf(path).kinds.values()
    expected = build(dequantized(path, tmp_path / "floats.gguf"), tmp_path / "expected", "fp32")
    assert relative_error(logits_of(build(path, tmp_path / "built")), logits_of(expected)) < 0.04


@pytest.fixture(scope="module")
def smollm2_gguf(smollm2, tmp_path_factory):
    source = huggingface_hub.snapshot_download(smollm2, allow_patterns=["*.json", "*.safetensors"])
    path = write_gguf(source, tmp_path_factory.mktemp("smollm2") / "F16.gguf")
    yield path
    path.unlink()


def log_probabilities(folder, ids):
    logits = logits_of(folder, ids)
    return logits - np.logaddexp.reduce(logits.astype(np.float64), axis=1, keepdims=True)


@needs_llama_cpp
@pytest.mark.parametrize(
    "mix", ["Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q4_K_M", "Q3_K_M", "Q6_K"]
)
def test_smollm2_as_llama_cpp_quantizes_it(mix, smollm2_gguf, tmp_path):
    path = quantize_gguf(smollm2_gguf, tmp_path / "model.gguf", mix)
    folder = build(path, tmp_path / "built")
    model = Model(folder, threads=1)
    tokenizer = Tokenizer(model)
    question = [{"role": "user", "content": "What is the capital of France?"}]
    # At 4 bits, so small a model is torn between several ways to begin.
    prompt = tokenizer.apply_chat_template(question) + "The capital of France is"
    prompt = tokenizer.encode(prompt).tolist()
    assert "Paris" in tokenizer.decode(answer_alone(model, prompt, max_new_tokens=2))

    ids = tokenizer.encode(topics["assignment"])[:128].tolist()
    floats = build(dequantized(path, tmp_path / "floats.gguf"), tmp_path / "expected", "fp32")
    expected, found = log_probabilities(floats, ids), log_probabilities(folder, ids)
    divergence = (np.exp(expected) * (expected - found)).sum(axis=1).mean()
    print(f"{mix}: KL {divergence:.4f}. {notes_of(folder)}")
    shutil.rmtree(tmp_path, ignore_errors=True)
    assert 0 < divergence < 0.006
