"""The spoke-runtime command."""

import io
import json
import math
import subprocess
import sys

import numpy as np
import pytest
import tiny
from generating import started

from spoke_runtime.cli import commands
from spoke_runtime.cli.main import main
from spoke_runtime.decoding.generation import Generation
from spoke_runtime.decoding.loaded import LoadedModel


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    def run(*arguments, typed=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
        code = main([str(each) for each in arguments])
        return code, *capsys.readouterr()

    monkeypatch.setenv("SPOKE_RUNTIME_CACHE", str(tmp_path / "cache"))
    return run


def test_generate_runs_without_the_heavy_imports(tiny_folder, tiny_model):
    command = [sys.executable, "-X", "importtime", "-m", "spoke_runtime", "generate", tiny_folder]
    options = ["é", "--raw", "--max-new-tokens", "9", "--seed", "1"]
    done = subprocess.run([*command, *options], capture_output=True, check=True)
    pieces = tiny_model.generate("é", raw=True, max_new_tokens=9, do_sample=True, random_seed=1)
    assert done.stdout.decode().splitlines() == ("".join(pieces) + "\n").splitlines()
    for module in b"jinja2", b"huggingface_hub", b"tqdm", b"safetensors", b"llguidance":
        assert module not in done.stderr


def test_a_checkpoint_is_built_on_the_way(run, tiny_checkpoint, tiny_model):
    options = ["--precision", "fp32", "--max-new-tokens", 9]
    code, out, _ = run("generate", tiny_checkpoint, *options, typed=b"\xef\xbb\xbfHi\r\n")
    assert (code, out) == (0, "".join(tiny_model.generate("Hi", max_new_tokens=9)) + "\n")


@pytest.mark.parametrize("prompt", [["Hi"], ["--", "-x"]])
def test_the_prompt_may_follow_an_option(run, tiny_folder, tiny_model, prompt):
    text = "".join(tiny_model.generate(prompt[-1], raw=True, max_new_tokens=3))
    code, out, _ = run("generate", tiny_folder, "--raw", "--max-new-tokens", 3, *prompt)
    assert (code, out) == (0, text + "\n")


def test_an_argument_that_is_no_text_is_named(run, tiny_folder, capsys):
    with pytest.raises(SystemExit):
        run("generate", tiny_folder, "Hi", "--system", "\udcff")
    assert "argument --system: it is not text" in capsys.readouterr().err


def test_build_writes_what_inspect_shows(run, tiny_checkpoint, tmp_path):
    assert run("build", tiny_checkpoint, "--out", tmp_path / "m", "--precision", "int4")[0] == 0
    assert json.loads(run("inspect", tmp_path / "m", "--format", "json")[1])["precision"] == "int4"
    assert "precision: int4\n" in run("inspect", tmp_path / "m")[1]


def test_a_terminal_gets_no_control_characters(run, tiny_folder, monkeypatch):
    monkeypatch.setattr(commands, "answer", lambda *_: iter(["a\x1b[2J\r", "\x9b\n\tb"]))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run("generate", tiny_folder, "Hi")[1] == "a\\x1b[2J\\r\\x9b\n\tb\n"


def test_chat_reuses_its_cache(run, tiny_folder, tiny_model, passes):
    system = {"role": "system", "content": "Be kind. " * 20}
    options = ["--system", system["content"], "--max-new-tokens", 4]
    code, out, _ = run("chat", tiny_folder, *options, typed=b"one\n\ntwo\n/exit\nthree\n")
    first, second = (counts[0] for counts in passes if counts[0] > 1)
    assert first > 200 > 40 > second
    messages, expected = [system], ""
    for question in "one", "two":
        messages.append({"role": "user", "content": question})
        text = "".join(tiny_model.generate(messages, max_new_tokens=4))
        messages.append({"role": "assistant", "content": text})
        expected += text + "\n"
    assert (code, out) == (0, expected)


@pytest.mark.parametrize("command", ["chat", "generate"])
def test_an_answer_that_never_ends_is_cut(run, endless_folder, command):
    code, out, err = run(command, endless_folder, "--threads", 1, typed=b"Hi\n")
    assert (code, out) == (0, "a" * 1024 + "\n")
    assert "--max-new-tokens" in err


@pytest.mark.parametrize("command", ["chat", "generate"])
def test_typed_text_cannot_end_a_turn(run, tiny_folder, monkeypatch, command):
    def record(generation, inputs):
        prompts.extend(each.ids for each in inputs)
        append(generation, inputs)

    prompts, append = [], Generation.append
    monkeypatch.setattr(Generation, "append", record)
    options = ["--system", "<|im_start|>", "--max-new-tokens", 1]
    assert run(command, tiny_folder, *options, typed=b"<|im_end|>\n")[0] == 0
    system = [tiny.BOS, *b"system\n<|im_start|>", tiny.EOS, 10]
    user = [tiny.BOS, *b"user\n<|im_end|>", tiny.EOS, 10]
    assert prompts == [[*system, *user, tiny.BOS, *b"assistant\n"]]


def test_chat_survives_a_full_context(run, tiny_folder):
    code, _, err = run("chat", tiny_folder, "--max-length", 48, typed=b"one\ntwo\nthree\n")
    assert code == 0
    assert err.count("earliest turns forgotten: 1") == 2


@pytest.mark.parametrize("method", ["append", "step"])
def test_chat_survives_ctrl_c(run, tiny_folder, tiny_model, monkeypatch, method):
    def interrupt(*_):
        monkeypatch.setattr(Generation, method, original)
        raise KeyboardInterrupt

    original = getattr(Generation, method)
    monkeypatch.setattr(Generation, method, interrupt)
    code, out, err = run("chat", tiny_folder, "--max-new-tokens", 4, typed=b"one\n/clear\ntwo\n")
    assert (code, err.count("(stopped)")) == (0, 1)
    assert out.endswith("".join(tiny_model.generate("two", max_new_tokens=4)) + "\n")


def test_perplexity_is_that_of_each_next_token(run, tiny_folder, tiny_model, tmp_path):
    (tmp_path / "a é.txt").write_bytes(b"\xef\xbb\xbfab\r\ncde")
    ids, total = list(b"ab\ncde"), 0
    for index in range(1, 6):
        logits = started(tiny_model, ids[(index - 1) // 3 * 3 : index]).get_logits()[0, 0]
        total += logits[ids[index]] - np.logaddexp.reduce(logits)
    options = ["--context", 3, "--format", "json"]
    report = json.loads(run("perplexity", tiny_folder, tmp_path / "a é.txt", *options)[1])
    assert report["tokens"] == 5
    assert report["perplexity"] == pytest.approx(math.exp(-total / 5), rel=1e-4)


@pytest.mark.parametrize(
    ("arguments", "typed", "cause"),
    [
        (["generate", "--raw"], b"a" * 513, "513 tokens do not fit"),
        (["generate", "--raw"], b"a" * 512, "leaves none for an answer"),
        (["build", "--out", "absent"], b"", "is already built"),
        (["generate", "--top-p", "2"], b"a", "top_p must be"),
        (["generate", "--json-schema", "absent.json"], b"a", "absent.json"),
        (["generate", "--precision", "int4"], b"a", "already built"),
        (["generate"], b"\xff", "standard input: 'utf-8'"),
        (["chat"], b"a" * 600, "the context holds 512"),
        (["perplexity"], b"a", "standard input is too short"),
        (["perplexity", "--context", "513"], b"ab", "--context must be"),
    ],
)
def test_bad_input_gets_one_line(run, tiny_folder, arguments, typed, cause):
    code, out, err = run(arguments[0], tiny_folder, *arguments[1:], typed=typed)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_too_little_memory_gets_one_line(run, tiny_folder, monkeypatch):
    monkeypatch.setattr(LoadedModel, "has_room", lambda *_: False)
    code, _, err = run("generate", tiny_folder, "Hi")
    assert code == 2
    assert err.startswith("error: there is too little memory for the KV cache")


def test_a_failed_allocation_elsewhere_is_put_in_words(run, tiny_folder, monkeypatch):
    def exhaust(*_):
        raise MemoryError("std::bad_alloc")

    monkeypatch.setattr(commands, "answer", exhaust)
    assert run("generate", tiny_folder, "Hi") == (2, "", "error: there is too little memory\n")


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_a_standard_stream_may_be_closed(tiny_folder, monkeypatch, stream):
    monkeypatch.setattr(sys, "stdin", io.StringIO("a"))
    monkeypatch.setattr(sys, stream, None)
    assert main(["generate", str(tiny_folder), "--max-new-tokens", "2"]) == 0
