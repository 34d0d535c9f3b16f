"""What a file may look like, and how a bad one is refused."""

import functools
import json
import operator
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from plain_bpe import PlainBpe
from sample_files import CORPUS, load

from spoke_tokenizers import Tokenizer, TokenizerFileError, UnsupportedFeatureError


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "tokenizer.json"


def refusal(path: Path, contents: bytes) -> TokenizerFileError:
    path.write_bytes(contents)
    with pytest.raises(TokenizerFileError) as caught:
        Tokenizer.from_file(path)
    assert str(caught.value).startswith(f"{path}: ")
    return caught.value


def edited(document: dict[str, Any], place: str, value: object) -> bytes:
    *parents, last = [int(key) if key.isdigit() else key for key in place.split(".")]
    parent: Any = functools.reduce(operator.getitem, parents, document)
    parent[last] = value
    return json.dumps(document).encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_bom_and_line_ends_do_not_matter(
    document: dict[str, Any], plain: PlainBpe, path: Path, encoding: str, newline: str
) -> None:
    text = json.dumps(document, indent=1, ensure_ascii=False)
    path.write_text(text, encoding=encoding, newline=newline)
    assert Tokenizer.from_file(path).encode(CORPUS).ids == plain.encode(CORPUS)
    assert Tokenizer.from_str(path.read_bytes().decode()).encode(CORPUS).ids == plain.encode(CORPUS)


def test_older_spelling(document: dict[str, Any], plain: PlainBpe) -> None:
    model = document["model"]
    del model["type"]
    model.update(merges=[" ".join(pair) for pair in model["merges"]], end_of_word_suffix="")
    assert load(document).encode(CORPUS).ids == plain.encode(CORPUS)


def test_components_of_older_files_need_no_type(document: dict[str, Any]) -> None:
    document["normalizer"] = {"normalizers": [{"strip_left": True, "strip_right": False}]}
    document["pre_tokenizer"] = {"type": "Metaspace", "replacement": "_", "add_prefix_space": False}
    document["post_processor"] = {"sep": ["s", 1], "cls": ["c", 2]}
    document["decoder"] = {"suffix": "b"}
    tokenizer = load(document)
    assert tokenizer.encode(" ~ b").tokens == ["c", "~", "_", "b", "s"]
    assert tokenizer.decode([98, 126]) == " ~"


def test_escapes_in_merges_and_a_token_named_merges(document: dict[str, Any]) -> None:
    parts = [['"', "\\"], ["\n", "🙂"]]
    for count in 1, 2:
        vocab = {"merges": 0, '"': 1, "\\": 2, '"\\': 3, "\n": 4, "🙂": 5, "\n🙂": 6}
        model = {"vocab": vocab, "merges": parts[:count]}
        for other in {}, {"other": {"merges": [["a", "b"]]}}:
            ids = load({**other, "model": model}).encode('"\\\n🙂').ids
            assert ids == ([3, 4, 5] if count == 1 else [3, 6])


def test_an_added_token_out_of_sequence_is_renumbered_with_a_warning(
    document: dict[str, Any],
) -> None:
    document["added_tokens"][0]["id"] = 7000
    with pytest.warns(UserWarning, match="has the id 406, not 7000"):
        assert load(document).encode("<|end|>").ids == [406]


def test_ids_may_have_gaps(document: dict[str, Any]) -> None:
    document["added_tokens"] = []
    document["model"]["vocab"]["~"] = 9000
    tokenizer = load(document)
    assert tokenizer.encode("~").ids == [9000]
    assert tokenizer.id_to_token(ord("~")) is None
    with pytest.raises(ValueError, match="id 126 is not in the vocabulary"):
        tokenizer.decode([ord("~")])


def test_local_folder_needs_neither_the_hub_nor_numpy(document: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(document))
    program = (
        "import sys, spoke_tokenizers\n"
        "print(spoke_tokenizers.Tokenizer.from_pretrained(sys.argv[1]).encode('~').ids)\n"
        "print({'huggingface_hub', 'numpy'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, str(path.parent)]
    process = subprocess.run(command, input="", capture_output=True, text=True, check=True)
    assert process.stdout.split() == ["[126]", "set()"]


def test_folder_without_the_file(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match=r"tokenizer\.json"):
        Tokenizer.from_pretrained(tmp_path)


@pytest.mark.parametrize(
    ("place", "value", "feature"),
    [
        ("version", "2.0", "version '2.0'"),
        ("normalizer", {"type": "Novel"}, "normalizer: the Normalizer Novel"),
        (
            "pre_tokenizer",
            {"type": "Sequence", "pretokenizers": [{}]},
            "with these keys and no type",
        ),
        ("model.type", "Novel", "model: the Model Novel"),
    ],
)
def test_unsupported_feature_is_named(
    document: dict[str, Any], path: Path, place: str, value: object, feature: str
) -> None:
    error = refusal(path, edited(document, place, value))
    assert isinstance(error, UnsupportedFeatureError)
    assert feature in str(error)


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("model", None, "model is missing"),
        ("model.vocab", [], "model: vocab must be an object"),
        ("model.vocab.a", -1, "the id of 'a' must be an integer"),
        ("model.vocab.a", 2**40, "the id of 'a' must be an integer"),
        ("model.vocab.a", "97", "the id of 'a' must be an integer"),
        ("model.vocab.a", 98, "'a' and 'b' share the id 98"),
        ("truncation", {"strategy": "OnlyFirst"}, "truncation: max_length is missing"),
        ("model.vocab.\ud800", 9000, "surrogates not allowed"),
        ("model.merges.3", "a b c", "model: merges[3] must be a pair"),
        ("model.merges.3", ["a", 1], "model: merges[3] must be a pair"),
        ("model.merges.3", ["~", "~"], "merges[3] needs the token '~~'"),
        ("pre_tokenizer", "ByteLevel", "pre_tokenizer: a PreTokenizer must be an object"),
        ("pre_tokenizer.add_prefix_space", "no", "add_prefix_space must be true or false"),
        ("added_tokens.0.content", None, "added_tokens[0]: content must be a string"),
    ],
    ids=ascii,
)
def test_damage_is_named(
    document: dict[str, Any], path: Path, place: str, value: object, cause: str
) -> None:
    error = refusal(path, edited(document, place, value))
    assert not isinstance(error, UnsupportedFeatureError)
    assert cause in str(error)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"model": {"vocab": {"a', "not valid JSON"),
        (b"\x80\x04\x95", "not valid JSON"),
        (b"[]", "the top level must be an object"),
    ],
    ids=["empty", "truncated", "binary", "array"],
)
def test_file_of_another_kind(path: Path, contents: bytes, cause: str) -> None:
    assert cause in str(refusal(path, contents))
