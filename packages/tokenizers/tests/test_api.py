"""What the comparison with the reference cannot show: laziness, chance, sharing and refusals."""

import asyncio
import collections
import copy
import math
import pickle

import pytest
from sample_files import CORPUS

from spoke_tokenizers import (
    Regex,
    Tokenizer,
    decoders,
    implementations,
    models,
    normalizers,
    pre_tokenizers,
    processors,
)
from spoke_tokenizers.compile.plan import Plan


def test_ids_and_masks_are_had_without_working_out_tokens(tokenizer, monkeypatch):
    monkeypatch.delattr(Plan, "_analyze")
    assert set(tokenizer.encode("the wheel").attention_mask) == {1}
    tokenizer.enable_truncation(6, stride=1)
    tokenizer.enable_padding(length=8)
    [encoding] = tokenizer.encode_batch([(CORPUS, "the")])
    assert (len(encoding.ids), encoding.attention_mask) == (8, [1] * 6 + [0] * 2)
    assert len(encoding.overflowing[0].ids) == 8
    with pytest.raises(AttributeError, match="_analyze"):
        _ = encoding.tokens


def test_an_edit_recompiles_only_the_tokenizers_that_hold_the_component(tokenizer):
    other, inner = copy.deepcopy(tokenizer), normalizers.Prepend("a")
    other.normalizer = normalizers.Sequence([normalizers.Sequence([inner])])
    plans = tokenizer.state.current(), other.state.current()
    inner.prepend = "b"
    assert tokenizer.state.current() is plans[0]
    assert other.encode("a").tokens == tokenizer.encode("ba").tokens


def test_a_change_to_a_shared_component_counts_from_the_next_call(tokenizer):
    strip = normalizers.Strip(left=False)
    tokenizer.normalizer = normalizers.Sequence([strip])
    twin, earlier = copy.deepcopy(tokenizer), tokenizer.encode(" ~")
    strip.left = True
    assert (tokenizer.encode(" ~").tokens, earlier.tokens) == (["~"], ["Ġ", "~"])
    assert twin.encode(" ~").tokens == ["Ġ", "~"]
    tokenizer.normalizer[0] = normalizers.Lowercase()
    tokenizer.model.dropout = 1
    assert tokenizer.encode("THE").tokens == ["t", "h", "e"]


def test_the_async_calls_give_what_the_others_do(tokenizer):
    async def run():
        one = await tokenizer.async_encode("é", "b")
        many = await tokenizer.async_encode_batch_fast([["é", "b"]], add_special_tokens=False)
        return one.offsets, many[0].offsets, await tokenizer.async_decode_batch([one.ids])

    offsets = tokenizer.encode("é", "b").offsets
    assert asyncio.run(run()) == (offsets, offsets, ["éb"])


def test_dropout_skips_merges_at_its_rate_and_an_encoding_agrees_with_itself():
    tokenizer = Tokenizer(models.BPE({"a": 0, "aa": 1}, [("a", "a")], dropout=0.25))
    encodings = tokenizer.encode_batch(["aa"] * 1000)
    assert all(list(map(len, each.tokens)) == [id + 1 for id in each.ids] for each in encodings)
    assert 170 < sum(len(each) == 2 for each in encodings) < 330


@pytest.mark.parametrize(
    ("best", "weights"), [(None, [-1.5, -2, -2, -1]), (2, [-1.5, -99, -99, -1])]
)
def test_unigram_draws_each_cut_by_its_score(best, weights):
    scores = [("<unk>", 0), ("a", -1), ("aa", -3), ("aaa", -2)]
    tokenizer = pickle.loads(pickle.dumps(Tokenizer(models.Unigram(scores, 0, False, 0.5, best))))
    ids, starts = tokenizer.encode_ids(["aaa"] * 3000)
    drawn = collections.Counter(tuple(ids[starts[i] : starts[i + 1]]) for i in range(3000))
    expected = [math.exp(weight) / sum(map(math.exp, weights)) for weight in weights]
    shares = [drawn[cut] / 3000 for cut in [(1, 1, 1), (1, 2), (2, 1), (3,)]]
    assert shares == pytest.approx(expected, abs=0.05)


def test_a_models_own_files_are_read_back_as_people_save_them(tokenizer, tmp_path):
    vocab, merges = tokenizer.model.save(tmp_path, "x")
    saved = tmp_path / "x-merges.txt"
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert models.BPE.from_file(vocab, merges).__getstate__() == tokenizer.model.__getstate__()
    [words] = models.WordPiece({"a": 0, "\x85b": 1}).save(tmp_path)
    assert models.WordPiece.read_file(words) == {"a": 0, "\x85b": 1}


def test_a_custom_components_error_arrives_and_it_cannot_be_saved(tokenizer):
    class Failing:
        def normalize(self, text):
            raise KeyError(text.original)

    tokenizer.normalizer = normalizers.Normalizer.custom(Failing())
    with pytest.raises(KeyError, match="abc"):
        tokenizer.encode_ids(["abc" * 999], threads=2)
    with pytest.raises(TypeError, match="custom component cannot be saved"):
        tokenizer.to_str()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Regex("(a"), "not a regular expression"),
        (lambda: normalizers.Precompiled(b"\xff\xff\xff\0abcd"), "cut short"),
        (lambda: normalizers.Sequence([decoders.Fuse()]), r"normalizers\[0\] must be a Normalizer"),
        (lambda: pre_tokenizers.Metaspace("ab"), "must be one character"),
        (lambda: pre_tokenizers.Split("a", "gone"), "must be one of removed"),
        (lambda: pre_tokenizers.FixedLength(0), "at least 1"),
        (lambda: processors.TemplateProcessing("[X] $A"), r"Missing SpecialToken.*\[X\]"),
        (lambda: models.BPE({"a": 0}, [("a", "b")]), "needs the token 'b'"),
        (lambda: models.BPE(dropout=2), "between 0 and 1"),
        (lambda: models.Unigram([("a", 0)], 1), "not in the vocabulary"),
        (lambda: Tokenizer(models.WordPiece()).encode("a"), "needs an unknown token"),
        (lambda: Tokenizer(None), "must be a Model"),
    ],
)
def test_a_wrong_setting_is_named(make, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make()


@pytest.mark.parametrize("kind", [processors.BertProcessing, processors.RobertaProcessing])
def test_the_first_special_token_is_named_cls_token_or_cls(tokenizer, kind):
    for name in "cls_token", "cls":
        tokenizer.post_processor = kind(sep=("</s>", 2), **{name: ("<s>", 1)})
        assert tokenizer.encode("").ids == [1, 2]
    with pytest.raises(TypeError, match="cls_token"):
        kind(("</s>", 2))


def test_a_ready_made_tokenizer_has_its_own_arguments_and_changes_what_it_wraps(tokenizer):
    wrapper = implementations.BaseTokenizer(tokenizer, {"model": "mine"})
    wrapper.enable_padding("left", 4, 7)
    assert wrapper.add_special_tokens(special_tokens=["<x>"]) == 1
    expected = [7, 7, 7, tokenizer.token_to_id("<x>")]
    assert tokenizer.encode("<x>").ids == wrapper.encode_batch(inputs=["<x>"])[0].ids == expected
    twin = copy.deepcopy(wrapper)
    wrapper.no_padding()
    assert twin.encode("<x>").ids == expected
    assert "model=mine" in repr(wrapper)


def test_a_model_saves_under_the_older_argument(tokenizer, tmp_path):
    tokenizer.model.save(tmp_path, name="old")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["old-merges.txt", "old-vocab.json"]


def test_a_file_that_cannot_be_written_is_named_as_it_was_given(tokenizer, tmp_path):
    tokenizer.save(tmp_path / "file")
    with pytest.raises(OSError, match="inner") as raised:
        tokenizer.save(tmp_path / "file" / "inner")
    assert raised.value.filename == str(tmp_path / "file" / "inner")


def test_padding_takes_the_older_name_of_its_length():
    tokenizer = Tokenizer(models.WordLevel({"a": 0}, "a"))
    tokenizer.enable_padding(max_length=3)
    assert tokenizer.encode("a").attention_mask == [1, 0, 0]
