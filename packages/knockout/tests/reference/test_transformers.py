"""The results in `tokenizers` and `transformers`."""

import pickle
import sys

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
    assert reference.get_vocab().items() > exact.get_vocab().items()
    assert reference.encode(TEXT).ids == pairs.encode(TEXT).ids


@pytest.mark.parametrize("has_tuples", [True, False])
def test_a_token_that_is_added_to_a_plain_file_takes_a_new_id(exact, has_tuples):
    plain = pairs_only(exact)
    if not has_tuples:
        plain = fit(byte_level("a b", "c d", "e f", "g h", "x y"), lexicon("a-b", "e-f")).tokenizer
    loaded = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(plain.to_str())
    )
    assert len(loaded) == 261
    loaded.add_special_tokens({"pad_token": "[PAD]"})
    assert (len(loaded), loaded.pad_token_id) == (262, 261)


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


# AutoTokenizer has a way for each: it overrules the saved class, falls back, or trusts it.
@pytest.mark.parametrize("kind", ["qwen2", "phi3", "mistral", "granite", "llama", "gpt2"])
def test_auto_tokenizer_loads_the_class_beside_a_models_config(exact, tmp_path, kind):
    byte_level("a b", "ab c").save(tmp_path / "tokenizer.json")
    KnockoutTokenizer(exact).save_pretrained(tmp_path)
    transformers.AutoConfig.for_model(kind).save_pretrained(tmp_path)
    loaded = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert loaded.encode(TEXT) == exact.encode(TEXT).ids


def test_a_trusted_folder_loads_and_saves_the_same_files(exact, tmp_path, monkeypatch):
    modules = "transformers.dynamic_module_utils.HF_MODULES_CACHE"
    monkeypatch.setattr(modules, str(tmp_path / "modules"))
    monkeypatch.setattr(sys, "path", sys.path[:])
    first, second = tmp_path / "first", tmp_path / "second"
    KnockoutTokenizer(exact).save_pretrained(first)
    names = sorted(path.name for path in first.iterdir())
    transformers.AutoConfig.for_model("qwen2").save_pretrained(first)
    loaded = transformers.AutoTokenizer.from_pretrained(first, trust_remote_code=True)
    assert loaded.encode(TEXT) == exact.encode(TEXT).ids
    loaded.save_pretrained(second)
    assert sorted(path.name for path in second.iterdir()) == names


def test_the_tokenizer_that_a_model_came_with_is_not_loaded_in_its_place(exact, tmp_path):
    byte_level("a b", "ab c").save(tmp_path / "tokenizer.json")
    KnockoutTokenizer(exact).save_pretrained(tmp_path)
    # AutoTokenizer falls back to this class where it does not know the saved one.
    with pytest.raises(ValueError, match="Couldn't instantiate"):
        transformers.PreTrainedTokenizerFast.from_pretrained(tmp_path)
