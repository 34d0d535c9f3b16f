"""The spoke-tokenizers command."""

import json
import subprocess
import sys

import pytest
from sample_files import CORPUS, END
from test_formats import FILES

from spoke_tokenizers import Tokenizer
from spoke_tokenizers.cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, tokenizer):
    monkeypatch.chdir(tmp_path)
    tokenizer.save("tokenizer.json")
    for name, (_, content) in FILES.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


@pytest.fixture
def run(capfd):
    def call(*arguments, status=0):
        assert main(arguments) == status
        return capfd.readouterr()

    return call


def test_ids_go_through_a_pipe_and_come_back_as_the_text(plain):
    def piped(command, given):
        arguments = [sys.executable, "-m", "spoke_tokenizers", command, "tokenizer.json"]
        return subprocess.run(arguments, input=given, capture_output=True, check=True).stdout

    ids = piped("encode", CORPUS.encode())
    assert list(map(int, ids.split())) == plain.encode(CORPUS)
    assert piped("decode", ids) == CORPUS.encode()


def test_options_may_come_before_the_text(run, plain):
    assert run("encode", ".", "--no-special-tokens", "the").out.split() == [
        str(id) for id in plain.encode("the")
    ]
    assert run("decode", ".", "--keep-special-tokens", str(len(plain.ids))).out == END
    assert "not both" in run("encode", ".", "--file", "x", "the", status=2).err


def test_a_compiled_file_that_needs_backtracking_gets_a_warning(run):
    assert "C library cannot" in run("convert", "tiktoken", "a.spoke", "--pattern", r"(.)\1*").err


def test_each_format_is_recognized_and_converted(run):
    for name in FILES:
        options = ["--pattern", "gpt2", "--special", f"{END}=300"] if name == "tiktoken" else []
        expected = FILES[name][0](name).encode("abc ab")
        assert (
            json.loads(run("encode", name, "abc ab", "--tokens", *options).out) == expected.tokens
        )
        assert run("convert", name, f"{name}.SPOKE", *options).err == ""
        warned = run("convert", f"{name}.SPOKE", "out", "--to", "json").err
        assert ("warning: tokenizer.json changes ids" in warned) == (name != "tiktoken")
        assert Tokenizer.from_file("out").encode("abc ab").ids == expected.ids
    assert "llama2.c changes ids" in run("convert", "sentencepiece", "out.bin").err
    assert run("decode", "out.bin", "[1, 260]", "--keep-special-tokens").out == "<s> ab"


def test_count_reads_files_as_people_save_them(run, folder, plain):
    (folder / "a é.txt").write_bytes(CORPUS.encode())
    (folder / "b.txt").write_bytes(CORPUS.replace("\n", "\r\n").encode("utf-8-sig"))
    count = len(plain.encode(CORPUS))
    lines = run("count", ".", "a é.txt", "b.txt").out.splitlines()
    assert lines == [f"{count} a é.txt", f"{count} b.txt", f"{2 * count} total"]
    raw = plain.encode((folder / "b.txt").read_bytes().decode())
    assert run("count", ".", "b.txt", "--raw").out == f"{len(raw)} b.txt\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["encode", "none.json", "a"], "none.json: No such file"),
        (["encode", "tiktoken", "a"], "needs --pattern"),
        (["encode", ".", "a", "--pattern", "gpt2"], "for rank files"),
        (["decode", ".", "9999"], "id 9999 is not in the vocabulary"),
        (["decode", ".", "\x1b[2J"], r"'\x1b' is not an id"),
        (["count", ".", "llama2c"], "llama2c: 'utf-8' codec"),
        (["convert", ".", "out.txt"], "needs --to"),
        (["convert", ".", "none/out.json"], "none/out.json: No such file"),
    ],
)
def test_a_mistake_is_one_line(run, arguments, cause):
    [line] = run(*arguments, status=2).err.splitlines()
    assert line.startswith("error: ")
    assert cause in line


def test_standard_output_may_be_closed(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert main(["encode", "tokenizer.json", "a"]) == 0
