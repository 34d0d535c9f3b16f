"""Blame, knockout, annealing and reification, on cases worked out from the rules."""

import random

import pytest
from by_the_rules import PlainEncoder
from toys import byte_level, lexicon, merges_of

from spoke_knockout import (
    Blame,
    Entry,
    Round,
    Score,
    Settings,
    blame,
    disagreement,
    explain,
    fit,
    pairs_only,
    score,
)
from spoke_tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors


def fitted(tokenizer, words, counts=None, **settings):
    return fit(tokenizer, words, Settings(**{"rounds": 1, **settings}), counts=counts).tokenizer


def test_a_merge_is_blamed_for_each_gap_but_the_one_after_the_marker():
    found = blame(byte_level("Ġ a", "b c d", "Ġa bcd"), lexicon("ab-cd", "a-bcd", "abcd"))
    assert found == {("b", "c", "d"): Blame(6, 1), ("Ġa", "bcd"): Blame(3, 1)}


def test_users_of_a_token_take_its_parts_and_every_other_id_stays():
    before = byte_level("a b", "x y", "ab c", "abc abc")
    before.add_special_tokens(["<end>"])
    after = fitted(before, lexicon("a-b", "abz", "xy"))
    assert merges_of(after) == ["x y", "a b c", "abc abc"]
    assert after.get_vocab() == {t: i for t, i in before.get_vocab().items() if t != "ab"}
    assert after.encode("abc abd<end>").tokens == ["abc", "Ġ", "a", "b", "d", "<end>"]
    assert "a b" in merges_of(before)


def test_nested_tokens_go_at_once():
    after = fitted(byte_level("a b", "ab c", "abc d"), lexicon("a-b-c"))
    assert merges_of(after) == ["a b c d"]


def test_merges_that_make_one_token_go_together():
    before = byte_level("b c", "a b", "ab c", "a bc", "abc d")
    assert merges_of(fitted(before, lexicon("a-bc"))) == ["b c", "a b", "a bc d"]


def test_counts_weigh_words_and_an_unknown_word_weighs_one():
    before, words = byte_level("a b"), lexicon("a-b", "abc", "abd")
    assert merges_of(fitted(before, words)) == ["a b"]
    assert merges_of(fitted(before, words, {"ab": 2})) == []
    assert merges_of(fitted(before, words, {"ab": 2, "abc": 2})) == ["a b"]


def test_whole_word_boundaries_leave_affixes_merged():
    words = [Entry.of("abc", "abc", word_starts=[1])]
    assert merges_of(fitted(byte_level("b c", "a bc"), words, boundaries="words")) == ["b c"]
    with pytest.raises(ValueError, match="no boundary between words"):
        fitted(byte_level(), lexicon("a-b"), boundaries="words")


def test_long_merges_can_be_spared():
    before, words = byte_level("a b", "c d", "ab cd", "ab e"), lexicon("ab-cd", "ab-e")
    assert merges_of(fitted(before, words, spare_long=2)) == ["a b", "c d", "ab cd"]
    assert merges_of(fitted(before, words, spare_long=3)) == ["a b", "c d"]


def test_a_later_round_blames_what_the_first_uncovered_and_then_it_stops():
    result = fit(byte_level("a b", "b c"), lexicon("a-b-c"), Settings(rounds=9))
    assert result.rounds == (Round(1, 0, 0), Round(1, 0, 0), Round(0, 0, 0))


def test_annealing_appends_the_best_ratio_first_with_new_ids():
    before = byte_level("x y")
    before.add_tokens(["<new>"])
    words = lexicon("x-y", "ab", "abe", "a-bf", "cd", "cdg")
    after = fitted(before, words, anneal=True, anneal_min_count=2)
    assert merges_of(after) == ["c d", "a b"]
    assert list(map(after.token_to_id, ["xy", "<new>", "cd", "ab"])) == [None, 257, 258, 259]


def test_reification_makes_a_pair_of_the_parts_that_were_not_blamed():
    after = fitted(byte_level("a b", "ab c"), lexicon("a-b"), reify=True)
    assert merges_of(after) == ["b c", "a bc"]


def test_reification_frees_a_tuple_that_an_earlier_merge_blocks():
    before, words = byte_level("a b", "b c", "ab c"), lexicon("a-b")
    assert fitted(before, words).encode("abc").tokens == ["a", "bc"]
    assert fitted(before, words, reify=True).encode("abc").tokens == ["abc"]


def test_a_letter_of_several_bytes_keeps_its_merge_and_shifts_no_boundary():
    before, words = byte_level("Ã ©", "Ã© s", "t Ã©"), lexicon("été-s")
    assert blame(before, words) == {("Ã©", "s"): Blame(1, 1)}
    assert merges_of(fitted(before, words)) == ["Ã ©", "t Ã©"]
    assert score(byte_level(), words) == Score(words=1, tokens=7, splits=3, boundaries=1, correct=1)


@pytest.mark.parametrize("marks", ["pre_tokenizer", "normalizer"])
def test_a_marker_that_the_tokenizer_adds_is_not_doubled(marks):
    ids = {token: i for i, token in enumerate(["▁", "a", "b", "▁a", "▁ab"])}
    before = Tokenizer(models.BPE(ids, [("▁", "a"), ("▁a", "b")]))
    if marks == "normalizer":
        steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        before.normalizer = normalizers.Sequence(steps)
    else:
        before.pre_tokenizer = pre_tokenizers.Metaspace()
    after = fitted(before, lexicon("a-b"))
    assert score(after, lexicon("a-b")) == Score(1, 2, 1, 1, 1)


def test_prefixes_and_suffixes_of_symbols_are_kept():
    ids = {token: i for i, token in enumerate(["a", "##b", "##c$", "##b$", "ab", "abc$"])}
    merges = [("a", "##b"), ("ab", "##c$")]
    before = Tokenizer(
        models.BPE(ids, merges, continuing_subword_prefix="##", end_of_word_suffix="$")
    )
    before.pre_tokenizer = pre_tokenizers.Whitespace()
    assert merges_of(fitted(before, lexicon("a-bc"))) == ["a ##b ##c$"]


def test_scores_ignore_templates_padding_and_dropout():
    tokenizer = byte_level("Ġ a", "b c")
    tokenizer.post_processor = processors.RobertaProcessing(("!", 0), ("#", 2))
    tokenizer.enable_padding(length=9)
    tokenizer.model.dropout = 1.0
    found = score(tokenizer, lexicon("a-bc", "ab-cd"), counts={"abc": 2})
    assert found == Score(words=3, tokens=7, splits=4, boundaries=3, correct=2)
    assert (found.precision, found.recall, found.f1) == (2 / 4, 2 / 3, 4 / 7)


def test_explain_lists_the_merges_in_order():
    steps = explain(byte_level("b c", "a bc"), "abc", lexicon("a-bc", "abcd"))
    assert [(s.token, s.rank, s.blame, s.closes_boundary) for s in steps] == [
        ("bc", 0, Blame(2, 0), False),
        ("abc", 1, Blame(2, 1), True),
    ]


def test_the_pairs_only_export_says_how_much_it_differs():
    exact = byte_level("x y", "a b c")
    pairs = pairs_only(exact)
    assert (merges_of(pairs), pairs.get_vocab()) == (["x y"], exact.get_vocab())
    assert disagreement(exact, pairs, ["abc", "xy"]) == 1 / 2
    assert disagreement(exact, pairs, {"abc": 1, "xy": 3}) == 1 / 4


def test_the_export_gives_each_unused_id_a_placeholder_that_no_text_encodes_to():
    exact = fit(byte_level("a b", "ab c", "x y"), lexicon("a-b")).tokenizer
    pairs = pairs_only(exact)
    assert pairs.get_vocab() == exact.get_vocab() | {"<|knocked out 256|>": 256}
    pairs.model.ignore_merges = True
    assert 256 not in pairs.encode("<|knocked out 256|>").ids


@pytest.mark.parametrize("seed", range(6))
def test_any_result_runs_by_the_rules_and_keeps_its_ids(seed):
    generator, tokens, merges = random.Random(seed), list("abc"), []
    for _ in range(25):
        parts = generator.choice(tokens), generator.choice(tokens[:6])
        merges.append(" ".join(parts))
        tokens.append("".join(parts))
    words = lexicon(
        *("-".join(generator.choices(tokens, k=2)) for _ in range(30)), merges[0].replace(" ", "-")
    )
    before = byte_level(*merges)
    after = fitted(
        before,
        words,
        {merges[0].replace(" ", ""): 999},
        rounds=2,
        anneal=seed > 3,
        anneal_min_count=2,
        reify=seed > 1,
    )
    old, plain = before.get_vocab(), PlainEncoder(after)
    assert plain.ids != old
    for token, number in plain.ids.items():
        if token != f"<|knocked out {number}|>":
            assert number == old[token] if token in old else number >= len(old)
    for entry in words:
        assert after.encode(entry.word).ids == plain.encode(entry.word)


@pytest.mark.parametrize("setting", [{"rounds": 0}, {"threshold": 0}, {"boundaries": "letters"}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Settings(**setting)


def test_only_bpe_can_be_fitted():
    with pytest.raises(ValueError, match="this one is WordLevel"):
        fit(Tokenizer(models.WordLevel({"a": 0}, "a")), lexicon("a-a"))


@pytest.mark.parametrize("call", [fit, score])
def test_a_path_is_neither_a_tokenizer_nor_a_lexicon(call):
    with pytest.raises(TypeError, match=r"spoke_tokenizers\.Tokenizer, not builtins\.str"):
        call("tokenizer.json", [Entry.of("ab", ["a", "b"])])
    with pytest.raises(TypeError, match="as read_lexicon returns them"):
        call(byte_level("a b"), "lexicon.tsv")
