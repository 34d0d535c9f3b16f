"""The commands, from text to an exported tokenizer."""

import subprocess
import sys
from pathlib import Path

import pytest
from toys import byte_level, merges_of

from spoke_knockout import read_counts
from spoke_knockout._cli import main
from spoke_tokenizers import Tokenizer


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    byte_level("Ġ c", "t s", "Ġc a", "ts y").save("in.json")
    Path("lexicon").write_text("cats\tcat @@s\ntsy\ttsy\n", encoding="utf-8")

    def run(command, status=0):
        assert main(command.split()) == status
        printed = capsys.readouterr()
        return [" ".join(line.split()) for line in (printed.out + printed.err).splitlines()]

    return run


def test_fit_score_and_export(run):
    assert "Round 1: 1 knocked out, 0 reified, 0 annealed." in run(
        "fit in.json --lexicon lexicon --out out.json"
    )
    assert merges_of(Tokenizer.from_file("out.json")) == ["Ġ c", "Ġc a", "t s y"]
    assert run("score in.json out.json --lexicon lexicon")[2:] == [
        "0.0 0.0 0.0 2.00 in.json",
        "50.0 100.0 66.7 2.50 out.json",
    ]
    assert "splits 50.0%" in run("export out.json --lexicon lexicon --out pairs.json")[0]
    assert merges_of(Tokenizer.from_file("pairs.json")) == ["Ġ c", "Ġc a"]


def test_counts_are_made_merged_and_used(run):
    Path("texts").mkdir()
    Path("texts/a.TXT").write_text("tsy cats tsy", encoding="utf-8")
    run("count texts --out counts")
    run("count texts/a.TXT --merge counts --min-count 3 --out counts")
    assert read_counts("counts") == {"tsy": 4}
    run("fit in.json --lexicon lexicon --counts counts --out out.json")
    assert "t s" in merges_of(Tokenizer.from_file("out.json"))


def test_files_may_follow_an_option(run):
    run("count lexicon --out counts lexicon")
    assert read_counts("counts")["cats"] == 2


def test_explain_shows_each_merge_and_no_control_character(run):
    assert run("explain in.json cats --lexicon lexicon")[1:] == [
        "0 0 0 - Ġ + c",
        "1 2 1 50% t + s (closes a boundary)",
        "2 1 0 0% Ġc + a",
        "Tokens: Ġca ts",
        "Lexicon: cat s",
    ]
    Path("lexicon").write_text("a\x1bb\ta\x1b @@b\n", encoding="utf-8")
    assert run("explain in.json a\x1bb --lexicon lexicon")[-1] == r"Lexicon: a\x1b b"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit none.json --lexicon lexicon --out o", "none.json: "),
        ("fit lexicon --lexicon lexicon --out o", "lexicon: not valid JSON"),
        ("fit in.json --lexicon in.json --out o", "in.json, line 1: "),
        ("fit in.json --lexicon lexicon --out no/o", "--out must be"),
        ("fit in.json --lexicon lexicon --holdout 1 --out o", "the share to hold out"),
        ("count --out o", "name a text"),
        ("count lexicon --out lexicon", "--out would replace lexicon"),
        ("fit in.json --lexicon lexicon --out ./lexicon", "--out would replace ./lexicon"),
        ("export in.json --lexicon lexicon --out in.json", "--out would replace in.json"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(run, command, cause):
    [line] = run(command, status=2)
    assert line.startswith(f"error: {cause}")
    assert not Path("o").exists()


def test_too_little_memory_gets_one_line(run, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr("spoke_knockout._cli.count_files", exhaust)
    assert run("count lexicon --out o", status=2) == ["error: there is too little memory"]


def test_it_runs_as_a_module():
    command = [sys.executable, "-m", "spoke_knockout", "--help"]
    assert b"Bauwens" in subprocess.run(command, capture_output=True, check=True).stdout


def test_standard_output_may_be_closed(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert run("fit in.json --lexicon lexicon --out out.json") == []
    assert Path("out.json").is_file()
