"""Which files are asked of the hub, here a folder that stands in for it."""

import fnmatch
import json
import shutil

import pytest
import tiny
from packed_writing import change_config, write_packed

from spoke_runtime import ModelError, build
from spoke_runtime.convert.sources import hub

NAME = "owner/model"


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Return a function that publishes a folder, and gives the folder that downloads go to."""

    def serve(published):
        def snapshot_download(name, revision, allow_patterns):
            for file in published.iterdir():
                if any(fnmatch.fnmatchcase(file.name, each) for each in allow_patterns):
                    shutil.copy(file, snapshot)
            return str(snapshot)

        (snapshot := tmp_path / "revision").mkdir()
        monkeypatch.setattr(hub, "snapshot_download", snapshot_download)
        return snapshot

    return serve


def names_in(folder):
    return {file.name for file in folder.iterdir()}


def test_only_what_is_read_is_downloaded(serve, tmp_path):
    published = tiny.write_checkpoint(tmp_path / "published")
    needed = names_in(published)
    for name in "consolidated.safetensors", "pytorch_model.bin", "tokenizer.model", "modeling.py":
        (published / name).touch()
    snapshot = serve(published)
    build(NAME, tmp_path / "built")
    assert names_in(snapshot) == needed


def test_a_quantizers_own_file_names_are_found(serve, tmp_path):
    settings = {"quant_method": "gptq", "bits": 4, "group_size": 32}
    published, _ = write_packed(tmp_path, settings)
    change_config(published, quantization_config=None)
    (published / "quantize_config.json").write_text(json.dumps(settings), encoding="ascii")
    (published / "model.safetensors").rename(published / "gptq_model-4bit-32g.safetensors")
    snapshot = serve(published)
    build(NAME, tmp_path / "built")
    assert names_in(snapshot) == names_in(published)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "mamba"}, "mamba"),
        ({"quantization_config": {"quant_method": "fp8"}}, "fp8"),
    ],
)
def test_a_model_that_cannot_be_built_is_refused_before_its_weights(serve, tmp_path, change, cause):
    snapshot = serve(tiny.write_checkpoint(tmp_path / "published", **change))
    with pytest.raises(ModelError, match=cause):
        build(NAME, tmp_path / "built")
    assert "model.safetensors" not in names_in(snapshot)


def test_pickled_weights_are_not_downloaded(serve, tmp_path):
    published = tiny.write_checkpoint(tmp_path / "published")
    (published / "model.safetensors").rename(published / "pytorch_model.bin")
    snapshot = serve(published)
    with pytest.raises(ModelError, match=f"{NAME} has no safetensors weights"):
        build(NAME, tmp_path / "built")
    assert "pytorch_model.bin" not in names_in(snapshot)
