"""The results in `tokenizers` and `transformers`."""

import pickle

import pytest
from toys import byte_level, lexicon

from spoke_knockout import fit, pairs_only
from spoke_tokenizers import processors

tokenizers = pytest.importorskip("tokenizers")
transformers = pytest.importorskip("transformers")

from spoke_knockout.transformers import KnockoutTokenizer  # noqa: E402

TEXT = "abc abd xy<s> é🙂"


@pytest.fixture
def exact():
    before = byte_level("a b", "ab c", "x y")
    before.add_special_tokens(["<s>", "</s>"])
    before.post_processor = processors.RobertaProcessing(("</s>", 260), ("<s>", 259))
    return fit(before, lexicon("a-b")).tokenizer


def test_tokenizers_refuses_tuple_merges(exact):
    with pytest.raises(Exception, match=r"did not match|invalid"):
        tokenizers.Tokenizer.from_str(exact.to_str())


def test_tokenizers_runs_the_export_with_the_same_ids(exact):
    pairs = pairs_only(exact)
    reference = tokenizers.Tokenizer.from_str(pairs.to_str())
    assert reference.get_vocab() == exact.get_vocab()
    assert reference.encode(TEXT).ids == pairs.encode(TEXT).ids


def test_the_class_encodes_pads_and_decodes(exact):
    wrapped = KnockoutTokenizer(exact, pad_token="</s>")
    expected = exact.encode(TEXT, "abc")
    found = wrapped(TEXT, "abc", return_special_tokens_mask=True, return_token_type_ids=True)
    assert found.input_ids == expected.ids
    assert found.special_tokens_mask == expected.special_tokens_mask
    assert found.token_type_ids == expected.type_ids
    assert wrapped.decode(wrapped.encode(TEXT, add_special_tokens=False)) == TEXT
    assert wrapped.decode(wrapped.encode("abc"), skip_special_tokens=True) == "abc"
    batch = wrapped(["abc", TEXT], padding=True, truncation=True, max_length=4)
    assert batch.attention_mask == [[1, 1, 1, 0], [1, 1, 1, 1]]


def test_the_class_saves_and_loads_and_new_tokens_take_new_ids(exact, tmp_path):
    exact.save(tmp_path / "fitted.json")
    wrapped = KnockoutTokenizer(tmp_path / "fitted.json", pad_token="<pad>")
    wrapped.add_tokens(["<new>"])
    wrapped.save_pretrained(tmp_path / "saved")
    loaded = [
        KnockoutTokenizer.from_pretrained(tmp_path / "saved"),
        transformers.AutoTokenizer.from_pretrained(tmp_path / "saved"),
    ]
    for each in wrapped, *loaded, pickle.loads(pickle.dumps(wrapped)):
        assert (len(each), each.pad_token_id) == (263, 261)
        assert each.encode("abc<new>") == [259, 257, 262, 260]
