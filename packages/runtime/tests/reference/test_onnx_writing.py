"""onnxruntime-genai runs each exported family, and gives the logits of transformers."""

import numpy as np
import phi3_small
import pytest
import tiny
from comparing import relative_error

from spoke_runtime import Model, ModelError, build, export
from spoke_runtime.cli.main import main

oracles = pytest.importorskip("oracles")
genai = pytest.importorskip("genai")

from test_families import CASES  # noqa: E402
from test_onnx_reading import LONGROPE  # noqa: E402

# onnxruntime turns a multiple of 16 values of a head.
FITTING = {
    **{name: {"head_dim": 32} for name in ("gemma", "gemma2", "gemma3_text", "glm", "llama")},
    **{name: {"num_attention_heads": 2} for name in ("nemotron", "phi")},
    "phi3": {"num_attention_heads": 2, "partial_rotary_factor": 1.0, "rope_parameters": LONGROPE}
    | {"original_max_position_embeddings": 64},
}


@pytest.mark.parametrize(
    "name", [*(name for name in CASES if not CASES[name].rewrite), "phi3small"]
)
def test_each_family(name, tmp_path):
    source = tmp_path / "in"
    if name == "phi3small":
        phi3_small.write(source)
        expected = phi3_small.logits(oracles.IDS)
    else:
        oracle = oracles.random_model(name, **CASES[name].settings | FITTING.get(name, {}))
        oracle.save_pretrained(source)
        expected = oracles.their_logits(oracle)
    exact, rounded = (export(source, tmp_path / each, each) for each in ("fp32", "int4"))
    assert (
        abs(genai.logits(exact, oracles.IDS, oracles.PREFILL) - expected).max() < oracles.TOLERANCE
    )
    found = genai.logits(rounded, oracles.IDS, oracles.PREFILL)
    own = oracles.our_logits(oracles.built(source, tmp_path / "own", "int4"))
    assert 0 < relative_error(found, expected) < 1.5 * relative_error(own, expected)
    # The reader knows the builder's graphs, which have no such attention or routing.
    if name not in ("phi3small", "phimoe"):
        again = oracles.our_logits(Model(build(exact, tmp_path / "again"), 1))
        assert abs(again - expected).max() < oracles.TOLERANCE


def test_the_command_writes_a_folder_that_chats(tiny_checkpoint, tmp_path):
    for _ in range(2):
        assert (
            main(["export", str(tiny_checkpoint), "--out", str(tmp_path), "--precision", "fp32"])
            == 0
        )
    tokenizer = genai.og.Tokenizer(genai.og.Model(str(tmp_path)))
    text = tokenizer.apply_chat_template('[{"role": "user", "content": "Hi"}]')
    assert tokenizer.encode(text).tolist()[:9] == [tiny.BOS, *b"user\nHi", tiny.EOS]
    found = genai.logits(tmp_path, tiny.PROMPT + tiny.ANSWER[:-1], len(tiny.PROMPT))
    assert np.argmax(found[len(tiny.PROMPT) - 1 :], axis=1).tolist() == tiny.ANSWER


def test_what_cannot_be_written_leaves_nothing(tiny_whisper, tmp_path):
    with pytest.raises(ModelError, match="heads of width 20"):
        export(tiny.write_checkpoint(tmp_path / "in", head_dim=20), tmp_path / "out")
    with pytest.raises(ModelError, match="only text models"):
        export(tiny_whisper.with_name("source"), tmp_path / "out")
    with pytest.raises(ModelError, match="holds other files"):
        export(tmp_path / "in", tmp_path / "in")
    assert not (tmp_path / "out").exists()
