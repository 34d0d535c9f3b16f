"""How text gets to a trainer: files, iterators, threads, progress, Ctrl-C and the command."""

import _thread
import collections
import io
import itertools
import json
import random
import re
import signal
import sys
from pathlib import Path

import pytest

from spoke_tokenizers import Regex, Tokenizer, pre_tokenizers
from spoke_tokenizers.cli.main import main
from spoke_tokenizers.models import BPE, Unigram, WordLevel
from spoke_tokenizers.trainers import BpeTrainer, UnigramTrainer, WordLevelTrainer
from spoke_tokenizers.training import corpus, learning

LINES = ["the cat sat\n", "\n", "the 猫 sat on the mat\n", "that is that"]


@pytest.fixture(scope="module")
def words():
    draw = random.Random(0)
    distinct = ["".join(draw.choices("abcdé", k=draw.randint(1, 7))) for _ in range(3000)]
    return draw.choices(distinct, k=40_000)


def byte_level(model):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    return tokenizer


def result(method, source, kind=BPE, trainer=None, **options):
    tokenizer = byte_level(kind())
    getattr(tokenizer, method)(source, trainer, **options)
    return tokenizer.to_str()


@pytest.mark.parametrize("kind", [BPE, Unigram])
def test_the_result_is_the_same_on_any_number_of_threads_and_in_any_order(kind, words):
    trainer = {BPE: BpeTrainer, Unigram: UnigramTrainer}[kind](vocab_size=300)
    expected = result(
        "train_from_counts", collections.Counter(sorted(words)), kind, trainer, threads=1
    )
    assert result("train_from_iterator", [" ".join(words)], kind, trainer, threads=3) == expected
    assert result("train_from_iterator", [words[::-1]], kind, trainer, threads=8) == expected


@pytest.mark.parametrize("block", [4, 1 << 20])
def test_a_bom_and_crlf_give_the_result_of_the_clean_lines(block, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "_BLOCK_BYTES", block)
    files = tmp_path / "é 1.txt", tmp_path / "empty.txt", tmp_path / "2.txt"
    for path, lines in zip(files, (LINES[2:], [], LINES[:2]), strict=True):
        path.write_text("".join(lines), encoding="utf-8-sig", newline="\r\n")
    assert result("train", files) == result("train_from_iterator", LINES)


@pytest.mark.parametrize(
    ("splitter", "split"),
    [
        (pre_tokenizers.Metaspace("_"), lambda text: [f"_{word}" for word in text.split()]),
        (pre_tokenizers.Split(Regex(" a"), "removed"), lambda text: filter(None, text.split(" a"))),
        (None, lambda text: [text]),
    ],
)
def test_a_long_line_is_cut_only_between_words(splitter, split, words, tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "_BLOCK_BYTES", 70_000)
    text = " ".join(words[:28_000])
    (tmp_path / "line.txt").write_text(text, encoding="utf-8")
    tokenizer = Tokenizer(WordLevel())
    tokenizer.pre_tokenizer = splitter
    tokenizer.train([tmp_path / "line.txt"])
    counts = collections.Counter(split(text))
    assert list(tokenizer.get_vocab()) == sorted(counts, key=lambda word: (-counts[word], word))


def test_texts_are_let_go_once_they_are_counted(monkeypatch):
    monkeypatch.setattr(corpus, "_BATCH_BYTES", 1000)
    text, holders = " ".join(["word"] * 50), []

    def texts():
        for _ in range(200):
            holders.append(sys.getrefcount(text))
            yield text

    assert list(
        json.loads(result("train_from_iterator", texts(), WordLevel))["model"]["vocab"]
    ) == ["Ġword"]
    assert max(holders) < holders[0] + 20


@pytest.mark.parametrize(
    ("method", "source", "error", "message"),
    [
        ("train", ["absent.txt"], FileNotFoundError, "absent.txt"),
        ("train", ["bad.txt"], ValueError, "bad.txt: not UTF-8 at byte 5"),
        ("train_from_iterator", "one text", TypeError, "not one str"),
        ("train_from_iterator", ["a", None], TypeError, "must be a str, not NoneType"),
        ("train_from_iterator", [{"text": "a"}], TypeError, "must be a str, not dict"),
        ("train_from_iterator", ["\ud800"], UnicodeEncodeError, "surrogates"),
        ("train_from_counts", {"a": -1}, ValueError, "the count of 'a' must be"),
        ("train_from_counts", {"a": 1.5}, TypeError, "the count of 'a' must be"),
        ("train_from_counts", ["ab"], TypeError, "a word and its count"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(
    method, source, error, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.txt").write_bytes(b"fine\n\xff\n")
    tokenizer = Tokenizer(BPE({"a": 0}, []))
    with pytest.raises(error, match=message):
        getattr(tokenizer, method)(source)
    assert tokenizer.get_vocab() == {"a": 0}


def test_a_trainer_must_fit_the_model():
    with pytest.raises(TypeError, match="WordLevelTrainer can only train a WordLevel, not a BPE"):
        result("train_from_iterator", itertools.repeat("a"), BPE, WordLevelTrainer())


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_progress_is_bars_on_a_terminal_and_json_on_request(monkeypatch):
    def shown(stream, **settings):
        monkeypatch.setattr(sys, "stderr", stream)
        result("train_from_iterator", LINES, BPE, BpeTrainer(**settings), length=4)
        return stream.getvalue()

    assert "Compute merges" in shown(Terminal())
    assert shown(Terminal(), show_progress=False) == shown(io.StringIO()) == ""
    states = list(map(json.loads, shown(io.StringIO(), progress_format="json").splitlines()))
    assert {"stage": "Count words", "current": 4, "total": 4} in states
    assert states[-1] == {"stage": "Compute merges", "current": 30000, "total": 30000}


@pytest.fixture
def interruptible():
    """A shell's background job, as CI may be, starts with SIGINT ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_stops_the_cores_threads_and_changes_nothing(words, monkeypatch):
    """The run would never end. The signal comes from another thread, once the core is at work."""
    trainer = UnigramTrainer(vocab_size=300, n_sub_iterations=2**60)
    actions = {"EM training": _thread.interrupt_main}

    class Interrupter:
        def __call__(self, stage, *_):
            _thread.start_new_thread(actions.pop(stage, int), ())

        def close(self):
            assert not actions

    monkeypatch.setattr(learning, "Progress", lambda _: Interrupter())
    tokenizer = byte_level(Unigram())
    with pytest.raises(KeyboardInterrupt):
        tokenizer.train_from_counts(collections.Counter(words), trainer, threads=3)
    assert tokenizer.get_vocab() == {"<unk>": 0}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"a.txt": "The cat sat\n" * 9, "deep/b.txt": "the mat\n" * 9, "c.md": "zzz " * 99}
    files |= {".git/d.txt": "zzz " * 99, "none.tsv": "\n", "e.tsv": f"cat\t{2**31}\r\n\nmat 3\n"}
    for name, text in files.items():
        path = tmp_path / "my téxt" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8-sig", newline="")
    return "my téxt"


@pytest.mark.parametrize("model", ["bpe", "wordpiece", "unigram", "wordlevel"])
def test_the_command_trains_on_the_text_files_below_a_folder(model, folder, capfd):
    options = "--model", model, "--lowercase", "--special", "<s>"
    assert main(["train", folder, "--out", "out.json", *options]) == 0
    assert "in 2 files" in capfd.readouterr().err
    tokenizer = Tokenizer.from_file("out.json")
    ids = tokenizer.encode("THE cat mat<s>").ids
    assert (len(ids), tokenizer.decode(ids)) == (4, "the cat mat")
    assert not any("zz" in token for token in tokenizer.get_vocab())


def test_the_command_trains_on_word_counts(folder):
    options = "--counts", "--glob", "*.tsv", "--min-frequency", "4"
    assert main(["train", folder, "--out", "out.json", *options]) == 0
    assert Tokenizer.from_file("out.json").encode(" cat mat").tokens == ["Ġcat", "Ġ", "m", "at"]


def test_the_header_of_a_count_file_is_no_word_and_a_third_column_is_refused(folder, capfd):
    counts = Path("counts", "A.TXT")
    counts.parent.mkdir()
    command = ["train", "counts", "--counts", "--model", "wordlevel", "--out", "out.json", "counts"]
    counts.write_text("# spoke-knockout word counts, version 1\ncat\t5\n", encoding="utf-8")
    assert main(command) == 0
    assert Tokenizer.from_file("out.json").get_vocab() == {"[UNK]": 0, "cat": 1}
    counts.write_text("cat\t5\t7\n", encoding="utf-8")
    assert main(command) == 2
    assert "line 1 must be a word, a tab and its count" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.txt"], "absent.txt: "),
        (["my téxt", "--glob", "*.rst"], r"has no file that matches \*.rst"),
        (["my téxt/c.md", "--counts"], "c.md: line 1 must be a word, a tab and its count"),
        (["my téxt/none.tsv", "--counts"], "there are no words in"),
        (["my téxt", "--out", "absent/out.json"], "out.json: No such file"),
        (["my téxt", "--out", "my téxt/a.txt"], "a.txt is one of the files to train on"),
        (["my téxt", "--model", "unigram", "--vocab-size", "2"], "must be at least"),
    ],
)
def test_the_command_names_what_is_wrong(arguments, message, folder, tmp_path, capfd):
    assert main(["train", "--out", "out.json", *arguments]) == 2
    assert re.match(f"error: .*({message})", capfd.readouterr().err)
    assert not (tmp_path / "out.json").exists()
