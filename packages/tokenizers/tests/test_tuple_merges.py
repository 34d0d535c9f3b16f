"""Merges of more than two parts give the ids of the rules, in every stored form."""

import json
import pickle
import random

import c_library
import pytest

from spoke_tokenizers import (
    Tokenizer,
    TokenizerFileError,
    UnsupportedFeatureError,
    decoders,
    models,
    pre_tokenizers,
)


def by_the_rules(word, merges):
    tokens, ranks = list(word), {merge: rank for rank, merge in enumerate(merges)}
    sizes = set(map(len, merges))
    while True:
        runs = ((tuple(tokens[i : i + size]), i) for size in sizes for i in range(len(tokens)))
        matches = [(ranks[run], start, run) for run, start in runs if run in ranks]
        if not matches:
            return tokens
        _, start, run = min(matches)
        tokens[start : start + len(run)] = ["".join(run)]


def made(merges, letters="abc", reads_bytes=False, **settings):
    tokens = dict.fromkeys([*letters, *map("".join, merges)])
    # Knockout leaves ids unused.
    ids = {token: 2 * index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(ids, merges, **settings))
    if reads_bytes:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def random_merges(generator):
    tokens, merges = list("abc"), []
    for _ in range(generator.randint(1, 30)):
        pool = tokens if generator.random() < 0.5 else tokens[:5]
        parts = tuple(generator.choices(pool, k=generator.choice([2, 2, 3, 3, 4, 6])))
        if len("".join(parts)) < 14:
            merges.append(parts)
            tokens.append("".join(parts))
    # Then a merge can complete one of a lower rank, far to its left.
    if generator.random() < 0.5:
        generator.shuffle(merges)
    return merges, tokens


@pytest.mark.parametrize("reads_bytes", [False, True])
def test_random_merges_follow_the_rules(reads_bytes):
    for seed in range(40):
        generator = random.Random(seed)
        merges, tokens = random_merges(generator)
        tokenizer = made(merges, reads_bytes=reads_bytes)
        for word in *tokens, *("".join(generator.choices(tokens, k=k)) for k in (2, 3, 5, 9, 20)):
            expected, encoding = by_the_rules(word, merges), tokenizer.encode(word)
            assert encoding.ids == list(map(tokenizer.token_to_id, expected)), (seed, word)
            assert [word[start:end] for start, end in encoding.offsets] == expected


def test_a_token_need_not_encode_to_itself():
    tokenizer = made([("b", "c"), ("a", "b", "c")], reads_bytes=True)
    assert tokenizer.encode("abc").tokens == ["a", "bc"]
    assert tokenizer.encode("abc").ids == [0, tokenizer.token_to_id("bc")]


def test_a_huge_word_merges_from_the_left():
    tokenizer = made([("aaa", "aaa", "a"), ("a", "a", "a")], reads_bytes=True)
    seven, three = map(tokenizer.token_to_id, ["a" * 7, "aaa"])
    assert tokenizer.encode("a" * 70_004).ids == [seven] * 10_000 + [three, 0]


def test_a_long_word_is_not_cut_inside_a_tuple():
    tokenizer = made([("轮", "辐", "条")], ["轮", "辐", "条", "?"], unk_token="?")
    expected = [tokenizer.token_to_id(token) for token in ("轮辐条", "?", "轮")]
    assert tokenizer.encode("轮辐条x轮" * 30).ids == expected * 30


def test_dropout_passes_over_a_tuple_as_a_whole():
    merges = [("a", "b", "c")]
    tokenizer = made(merges, dropout=0.5)
    assert {tuple(tokenizer.encode("abc").tokens) for _ in range(64)} == {("abc",), tuple("abc")}
    assert made(merges, dropout=1.0).encode("abc").tokens == list("abc")


def test_later_parts_lose_their_prefix():
    ids = {"a": 0, "##b": 1, "##c": 2, "abc": 3}
    model = models.BPE(ids, [("a", "##b", "##c")], continuing_subword_prefix="##")
    assert Tokenizer(model).encode("abcb").ids == [3, 1]


def test_they_survive_saving_pickling_and_compiling(tmp_path):
    original = made([("c", "c"), ("a", "b", "cc"), ("a", "b")], reads_bytes=True)
    original.save(tmp_path / "t.json")
    original.save_compiled(tmp_path / "t.spoke")
    expected = [original.token_to_id(token) for token in ("abcc", "ab", "c")]
    copies = [Tokenizer.from_file(tmp_path / name) for name in ("t.json", "t.spoke")]
    for copy in *copies, *map(pickle.loads, map(pickle.dumps, copies)):
        assert copy.encode("abccabc").ids == expected
        assert copy.to_str() == original.to_str()
    assert c_library.round_trip(tmp_path / "t.spoke", b"abccabc") == (expected, b"abccabc")


def test_only_a_file_with_tuples_states_their_version():
    assert "tuple_merges_version" not in made([("a", "b")]).to_str()
    assert json.loads(made([("a", "b", "c")]).to_str())["model"]["tuple_merges_version"] == 1


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"tuple_merges_version": 2}, UnsupportedFeatureError, "is 2, and this library reads"),
        ({"tuple_merges_version": None}, TokenizerFileError, r"merges\[0\] must be a pair"),
        ({"merges": [["a", "b", "c"], ["a", "b", "b"]]}, TokenizerFileError, r"\[1\] needs.*'abb'"),
        ({"merges": [["a", "b", 3]]}, TokenizerFileError, r"merges\[0\] must be"),
        ({"merges": [["a"]]}, TokenizerFileError, r"merges\[0\] must be"),
    ],
)
def test_a_bad_file_is_refused(change, error, cause):
    document = json.loads(made([("a", "b", "c")]).to_str())
    document["model"].update(change)
    with pytest.raises(error, match=cause):
        Tokenizer.from_str(json.dumps(document))


def test_formats_that_hold_only_pairs_refuse_them(tmp_path):
    tokenizer = made([("a", "b", "c")], byte_fallback=True)
    with pytest.raises(ValueError, match="cannot hold tuple merges"):
        tokenizer.model.save(tmp_path)
    with pytest.raises(ValueError, match="cannot hold tuple merges"):
        tokenizer.save_llama2c(tmp_path / "t.bin")
    assert not list(tmp_path.iterdir())
