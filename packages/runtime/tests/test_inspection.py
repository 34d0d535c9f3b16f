"""What `spoke-runtime inspect` says of a model."""

import json

import tiny

from spoke_runtime import build
from spoke_runtime.cli.main import main


def test_inspect_counts_what_the_model_holds(tmp_path, capsys):
    config = {"model_type": "mistral", "sliding_window": 8, "tie_word_embeddings": True}
    folder = build(tiny.write_checkpoint(tmp_path / "source", **config), tmp_path / "out", "int4")
    assert main(["inspect", str(folder), "--format", "json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    tensors = tiny.random_tensors(tiny.CONFIG | config)
    in_layers = sum(each.size for name, each in tensors.items() if "_proj" in name)
    assert facts["parameters"] == sum(each.size for each in tensors.values())
    assert (facts["type"], facts["precision"], facts["tied_output"]) == ("mistral", "int4", True)
    assert facts["matrices"] == {"int4": 14, "int8": 1}
    # A block of 32 weights takes 16 bytes and a scale.
    assert facts["bytes"]["int4"] == in_layers // 32 * 18
    assert facts["bytes"]["file"] == (folder / "weights.bin").stat().st_size
    assert (facts["tokenizer"], facts["chat_template"]) == (True, True)

    assert main(["inspect", str(folder)]) == 0
    assert "windows:\n  8 tokens in 2 layers\n" in capsys.readouterr().out


def test_inspect_reports_a_damaged_model(tiny_checkpoint, tmp_path, capsys):
    weights = build(tiny_checkpoint, tmp_path / "out") / "weights.bin"
    weights.write_bytes(weights.read_bytes()[:-64])
    assert main(["inspect", str(weights.parent)]) == 2
    assert "weights.bin: the file is truncated" in capsys.readouterr().err
