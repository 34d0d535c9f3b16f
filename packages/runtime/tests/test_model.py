"""Loading a model, its settings, and the errors of both."""

import errno
import mmap
import shutil
from pathlib import Path

import pytest
from generating import finish, params_for, request_for, started

import spoke_runtime
from spoke_runtime import Config, GeneratorParams, Model, ModelError, Tokenizer
from spoke_runtime.decoding import limits


@pytest.fixture
def copied(tiny_folder, tmp_path):
    return shutil.copytree(tiny_folder, tmp_path / "copy")


def test_an_overlay_sets_the_defaults(tiny_folder):
    config = Config(tiny_folder)
    config.clear_providers()
    config.append_provider("cpu")
    config.overlay('{"search": {"top_k": 7}}')
    model = Model(config, 1)
    options = GeneratorParams(model).get_search_options()
    assert (options["top_k"], options["max_length"]) == (7, 512)
    assert (model.type, model.device_type, model.vocab_size) == ("llama", "CPU", 259)
    assert params_for(model, **options).get_search_options() == options


def test_what_a_cpu_cannot_do_is_refused(tiny_folder):
    with pytest.raises(ValueError, match="no provider 'cuda'"):
        Config(tiny_folder).append_provider("cuda")
    with pytest.raises(ValueError, match="can only have the form"):
        Config(tiny_folder).overlay('{"model": {}}')
    with pytest.raises(ValueError, match="threads must be"):
        Model(tiny_folder, 0)


@pytest.mark.parametrize("name", ["weights.bin", "model.json", "tokenizer.spoke"])
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_a_missing_or_truncated_file_is_named(copied, name, kept):
    content = (copied / name).read_bytes()
    (copied / name).unlink()
    if kept is not None:
        (copied / name).write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(ModelError, match=name):
        Tokenizer(Model(copied, 1))


def test_ids_need_no_tokenizer(copied, tiny_model):
    (copied / "tokenizer.spoke").unlink()
    answers = [finish(started(each, [1], max_length=5)) for each in (Model(copied, 1), tiny_model)]
    assert answers[0] == answers[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"temprature": 1}, "try temperature"),
        ({"top_p": 1.5}, "top_p must be a number from 0 to 1"),
        ({"temperature": float("nan")}, "temperature must be"),
        ({"top_k": 1.5}, "whole number"),
        ({"do_sample": "no"}, "True or False"),
        ({"stop_strings": [""]}, "not empty"),
        ({"max_length": 513}, "context of 512"),
        ({"num_beams": 2, "do_sample": True}, "does not sample"),
        ({"num_return_sequences": 2}, "as many beams"),
        ({"diversity_penalty": 1}, "needs num_beams"),
        ({"num_beams": 2, "temperature": 0.7}, "does not sample"),
        ({"suppress_tokens": [259]}, "suppress_tokens has the id 259"),
        ({"bad_words_ids": [[]]}, "lists of ids"),
        ({"sequence_bias": [[1, 2.0]]}, "lists of ids"),
        ({"exponential_decay_length_penalty": 2}, "a start and a factor"),
    ],
)
def test_a_bad_option_is_named(tiny_model, options, cause):
    with pytest.raises(ValueError, match=cause):
        started(tiny_model, [1], **options)


def test_a_cache_that_cannot_fit_is_refused(tiny_folder, monkeypatch, passes):
    # A token takes 2 layers of 2 heads of 16 keys and 16 values, in fp32.
    monkeypatch.setattr(limits, "usable_memory", lambda: 60_000_000 + 100 * 512)
    model = Model(tiny_folder, 1)
    for start in started, request_for:
        with pytest.raises(MemoryError, match="KV cache of 101 tokens"):
            start(model, [1] * 101)
    assert passes == []
    with pytest.raises(MemoryError, match="KV cache of 101 tokens"):
        finish(started(model, [1] * 100, min_length=200))


def test_the_log_shows_each_pass(tiny_model, capsys):
    spoke_runtime.set_log_options(enabled=True, model_input_values=True)
    try:
        started(tiny_model, [7, 8])
    finally:
        spoke_runtime.set_log_options(enabled=False, model_input_values=False)
    assert capsys.readouterr().err == "model_input_values: [7 8]\n"


def test_the_folders_for_c_programs_hold_their_files():
    assert Path(spoke_runtime.get_include(), "spoke/runtime.h").is_file()
    assert Path(spoke_runtime.get_cmake_dir(), "spoke_runtime-config.cmake").is_file()
    assert list(Path(spoke_runtime.get_library_dir()).glob("*spoke_runtime*"))


@pytest.mark.parametrize("name", ["Adapters", "Engine", "GeneratorParams", "Request", "Tokenizer"])
def test_an_argument_of_the_wrong_type_is_named(name):
    with pytest.raises(TypeError, match=r"(model|params) must be of the type \w+, not str"):
        getattr(spoke_runtime, name)("folder")


def test_messages_cannot_be_continued_raw(tiny_model):
    with pytest.raises(TypeError, match="must be a str, not list"):
        tiny_model.generate([{"role": "user", "content": "Hi"}], raw=True)


@pytest.mark.parametrize(
    ("number", "kind"), [(errno.ENOMEM, MemoryError), (errno.ENODEV, ModelError)]
)
def test_weights_that_cannot_be_mapped_are_named(tiny_folder, monkeypatch, number, kind):
    def refuse(*_, **__):
        raise OSError(number, "refused")

    monkeypatch.setattr(mmap, "mmap", refuse)
    with pytest.raises(kind, match=r"weights\.bin"):
        Model(tiny_folder)
