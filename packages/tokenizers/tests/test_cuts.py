"""A long text is encoded in chunks, on threads or as a stream. That changes no id."""

import random

import awkward
import pytest
from sample_files import CORPUS, small_tokenizers

from spoke_tokenizers import AddedToken, Regex, normalizers, pre_tokenizers
from spoke_tokenizers.compile import counting

TOKENIZERS = small_tokenizers()
TEXT = " ab c\nab".join(awkward.texts(150, extra=["ab", "c", "<x>", " a b", "\na"])) + CORPUS
NORMALIZERS = [
    None,
    normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]),
    normalizers.Sequence([normalizers.Strip(), normalizers.Replace(Regex(" {2,}"), " ")]),
    normalizers.Replace("b c", "a"),
    normalizers.Replace(" ", ""),
    normalizers.Replace("\n", ""),
    normalizers.BertNormalizer(),
]
SPLITTERS = [
    None,
    pre_tokenizers.ByteLevel(),
    pre_tokenizers.ByteLevel(use_regex=False),
    pre_tokenizers.Metaspace(prepend_scheme="first", split=False),
    pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]),
    pre_tokenizers.Sequence([pre_tokenizers.Digits(), pre_tokenizers.ByteLevel()]),
    pre_tokenizers.FixedLength(3),
    pre_tokenizers.Split(" ", "merged_with_previous"),
]
ADDED = [[], ["b c"], [AddedToken("ab", rstrip=True)], [AddedToken("a", lstrip=True)], ["c\na"]]


def at_every_cut(tokenizer, text):
    native, ids, continues = tokenizer.state.current().native, [], False
    while text:
        cut = native.first_cut(text[:200])
        cut = cut if cut < len(text[:200]) else len(text)
        ids += native.encode_all((text[:cut],), 1, continues)[0]
        text, continues = text[cut:], True
    return ids


@pytest.mark.parametrize("name", TOKENIZERS)
def test_every_cut_is_safe_whatever_the_steps(name):
    generator = random.Random(name)
    for _ in range(12):
        tokenizer = type(TOKENIZERS[name])(TOKENIZERS[name].model)
        tokenizer.normalizer = generator.choice([*NORMALIZERS, TOKENIZERS[name].normalizer])
        tokenizer.pre_tokenizer = generator.choice([*SPLITTERS, TOKENIZERS[name].pre_tokenizer])
        tokenizer.add_tokens(generator.choice(ADDED))
        whole = tokenizer.state.current().native.analyze(TEXT)[0]
        assert at_every_cut(tokenizer, TEXT) == whole, (
            tokenizer,
            tokenizer.get_added_tokens_decoder(),
        )


@pytest.mark.parametrize("name", TOKENIZERS)
def test_one_long_text_on_threads_and_as_a_stream(name):
    tokenizer, text = TOKENIZERS[name], TEXT * 40
    plan = tokenizer.state.current()
    whole = plan.native.analyze(text)[0]
    assert (plan.native.first_cut(text) < 999) == (name != "pieces by score")
    ids, starts = tokenizer.encode_ids(["", text, ""], threads=3)
    assert (ids.tolist(), starts.tolist()) == (whole, [0, 0, len(whole), len(whole)])
    blocks = (text[start : start + 50_000] for start in range(0, len(text), 50_000))
    assert counting.count_tokens(plan, blocks) == (len(whole), 0)


def test_a_stream_with_no_safe_cut_is_cut_anyway_and_says_so(monkeypatch):
    monkeypatch.setattr(counting, "LONGEST_HELD", 100)
    count = counting.count_tokens(TOKENIZERS["pieces by score"].state.current(), ["ab " * 50] * 4)
    assert count == (200, 4)
