"""The `show` command."""

import re

import pytest
import sample_files
from plain_bpe import PlainBpe

from spoke_tokenizers import Tokenizer
from spoke_tokenizers.cli.main import main
from spoke_tokenizers.tools import Annotation, EncodingVisualizer

COLOR = re.compile(r"\x1b\[[0-9;]*m")


@pytest.fixture
def show(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "51")
    sample_files.load(sample_files.document(PlainBpe([]))).save("bytes")
    sample_files.small_tokenizers()["WordPiece"].save("words")
    (tmp_path / "ranks").write_bytes(sample_files.rank_file(PlainBpe([])))

    def call(*arguments, status=0):
        assert main(["show", *arguments]) == status
        captured = capfd.readouterr()
        return (captured.err if status else captured.out).splitlines()

    return call


def test_a_pipe_gets_brackets_counts_and_labels(show):
    assert show("bytes", "a👩\u200d👧\nb") == ["bytes: 14 tokens", r"⟨a⟩⟨👩‍👧⟩¹¹⟨\n⟩", "⟨b⟩"]
    assert show("words", "The wheels x", "--annotate", "4:10:a:b") == [
        "words: 6 tokens, 1 unknown",
        "the⟨The⟩ «⟨wheel⟩⟨s⟩:a:b» ⟨x⟩?,",
    ]


def test_colours_take_the_place_of_brackets(show):
    line = show("bytes", "abé", "--color", "always")[1]
    assert COLOR.sub("", line) == "abé²"
    assert len(set(COLOR.findall(line)) - {"\x1b[0m"}) == 3


@pytest.mark.parametrize("color", ["always", "never"])
def test_no_control_character_reaches_the_terminal(show, tmp_path, color):
    text = "\x1b]0;x\x07\x9b2J\r\x08\x00\x7f\u202e\u2066\u2028"
    (tmp_path / "text").write_bytes(text.encode())
    options = ["--file", "text", "--raw", "--annotate", f"0:1:{text}", "--color", color]
    [_, line] = show("bytes", *options)
    assert COLOR.sub("", line).isprintable()
    assert ascii(text)[1:-1] in line


def test_columns_stay_level_with_wide_and_combining_characters(show):
    assert show("bytes", "车🇯🇵e\u0301 wheels\nש", "--beside", "words") == [
        "bytes: 24 tokens         │ words: 7 tokens, 3 ",
        "                         │ unknown",
        "⟨车⟩³⟨🇯🇵⟩⁸⟨e\u0301⟩³⟨ ⟩⟨w⟩⟨h⟩  │ the⟨车⟩?⟨🇯🇵e\u0301⟩? ⟨wheel⟩",
        r"⟨e⟩⟨e⟩⟨l⟩⟨s⟩⟨\n⟩         │ ⟨s⟩\n",
        "\u2068⟨ש⟩²\u2069                     │ \u2068⟨ש⟩?,\u2069",
    ]


def test_html_is_the_visualizers_page(show, tmp_path):
    options = ["--beside", "ranks", "--beside-pattern", "gpt2", "--annotate", "0:1:x"]
    assert show("words", "the", *options, "--html", "out.html") == []
    both = {
        "words": Tokenizer.from_file("words"),
        "ranks": Tokenizer.from_tiktoken("ranks", "gpt2"),
    }
    page = EncodingVisualizer(both, False)("the", [Annotation(0, 1, "x")])
    assert (tmp_path / "out.html").read_bytes() == page.encode()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--annotate", "1:x"], "takes START:END:LABEL"),
        (["--annotate", "1:9:x"], "the text's 3 characters"),
        (["--beside", "none.json"], "none.json: No such file"),
        (["--beside", "ranks"], "needs --beside-pattern"),
        (["--beside-pattern", "gpt2"], "needs --beside"),
        (["--html", "bytes"], "--html would replace bytes"),
        (["--html", "none/out.html"], "none/out.html: No such file"),
    ],
)
def test_a_mistake_is_one_line(show, options, cause):
    [line] = show("bytes", "the", *options, status=2)
    assert cause in line
