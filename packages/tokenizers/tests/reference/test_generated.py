"""Generated Unicode and added tokens, beside tokenizers 0.23.3."""

import json
from typing import Any

import isa_process
import pytest
import sample_files

import spoke_tokenizers

tokenizers = pytest.importorskip("tokenizers")
pytest.importorskip("hypothesis")

from hypothesis import given, settings  # noqa: E402
from hypothesis import strategies as st  # noqa: E402

SEEDED = settings(derandomize=True, database=None, deadline=None)
FRAGMENTS = [*" \n\t'\u3000\xa0.1é的", "'s", "'ll", "'re", " the", "ing", "<|endoftext|>"]
TEXTS = st.lists(
    st.sampled_from(FRAGMENTS) | st.text(st.characters(codec="utf-8"), max_size=8), max_size=60
).map("".join)

FEW_CHARACTERS = "ab_é. \u3000"
ADDED_TOKENS = st.fixed_dictionaries(
    {
        # The reference panics on some tokens that start with whitespace and strip it too.
        "content": st.text(FEW_CHARACTERS, min_size=1, max_size=3).map(str.lstrip),
        "single_word": st.booleans(),
        "lstrip": st.booleans(),
        "rstrip": st.booleans(),
        "normalized": st.none() | st.booleans(),
        "special": st.booleans(),
    }
)


def test_generated_unicode_on_every_isa(gpt2_json: str) -> None:
    ours = spoke_tokenizers.Tokenizer.from_str(gpt2_json)
    theirs = tokenizers.Tokenizer.from_str(gpt2_json)
    expected: dict[str, list[int]] = {}

    @settings(SEEDED, max_examples=600)
    @given(TEXTS)
    def check(text: str) -> None:
        encoding, reference = ours.encode(text), theirs.encode(text)
        assert (encoding.ids, encoding.tokens) == (reference.ids, reference.tokens)
        assert ours.decode(encoding.ids) == theirs.decode(reference.ids)
        expected[text] = reference.ids

    check()
    for isa in spoke_tokenizers.supported_isas():
        assert isa_process.encode(isa, [(gpt2_json, list(expected))]) == [list(expected.values())]


@settings(SEEDED, max_examples=300)
@given(
    additions=st.lists(st.tuples(st.booleans(), ADDED_TOKENS), max_size=5),
    texts=st.lists(st.text(FEW_CHARACTERS, max_size=30), min_size=5, max_size=5),
    add_prefix_space=st.booleans(),
)
def test_generated_added_tokens(
    additions: list[tuple[bool, dict[str, Any]]], texts: list[str], add_prefix_space: bool
) -> None:
    document = sample_files.document(sample_files.boundary_model(FEW_CHARACTERS))
    document["pre_tokenizer"]["add_prefix_space"] = add_prefix_space

    def observe(package: Any) -> list[object]:
        tokenizer = package.Tokenizer.from_str(json.dumps(document))
        seen = []
        for as_special, options in additions:
            add = tokenizer.add_special_tokens if as_special else tokenizer.add_tokens
            given_options = {key: value for key, value in options.items() if value is not None}
            seen.append(add([package.AddedToken(**given_options)]))
        for encoding in map(tokenizer.encode, texts):
            seen += [encoding.ids, encoding.tokens]
            seen += [tokenizer.decode(encoding.ids, skip) for skip in (False, True)]
        return [*seen, tokenizer.get_vocab(), tokenizer.get_vocab_size()]

    assert observe(spoke_tokenizers) == observe(tokenizers)
