"""The models that the tests share."""

import json

import pytest
import tiny
import tiny_media

import spoke_runtime
from spoke_runtime.decoding.loaded import LoadedModel


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory):
    return tiny.write_checkpoint(tmp_path_factory.mktemp("checkpoint"))


@pytest.fixture(scope="session")
def tiny_folder(tiny_checkpoint, tmp_path_factory):
    return spoke_runtime.build(tiny_checkpoint, tmp_path_factory.mktemp("built") / "a é", "fp32")


@pytest.fixture(scope="session")
def tiny_model(tiny_folder):
    return spoke_runtime.Model(tiny_folder, threads=1)


@pytest.fixture(scope="session")
def tiny_whisper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    return spoke_runtime.build(
        tiny_media.write_whisper(folder / "source"), folder / "built", "fp32"
    )


@pytest.fixture(scope="session")
def tiny_smolvlm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smolvlm")
    return spoke_runtime.build(
        tiny_media.write_smolvlm(folder / "source"), folder / "built", "fp32"
    )


@pytest.fixture(scope="session")
def endless_folder(tmp_path_factory):
    """A model that says "a" until its context of 1,100 tokens is full."""
    folder = tmp_path_factory.mktemp("endless")
    sizes = {"max_position_embeddings": 1100, "num_hidden_layers": 1}
    source = tiny.write_checkpoint(folder / "source", **sizes)
    (source / "generation_config.json").write_text(json.dumps({"sequence_bias": [[[97], 99]]}))
    return spoke_runtime.build(source, folder / "built")


@pytest.fixture(scope="session")
def smollm2():
    """The name of a real model, for the tests in reference/."""
    from spoke_runtime.convert.sources import hub

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    try:
        hub.latest_revision(name)
    except spoke_runtime.ModelError as error:
        pytest.skip(f"the Hub cannot be reached: {error}")
    return name


@pytest.fixture
def passes(monkeypatch):
    """The number of tokens that each sequence brought to each forward pass."""
    seen, run = [], LoadedModel.run

    def record(model, steps):
        seen.append([len(step.ids) for step in steps])
        return run(model, steps)

    monkeypatch.setattr(LoadedModel, "run", record)
    return seen
