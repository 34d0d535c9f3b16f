"""The four trainers, beside results that are worked out in plain Python."""

import collections
import copy
import itertools
import json
import math
import pickle
import random

import pytest
from sample_files import CORPUS

from spoke_tokenizers import AddedToken, Tokenizer, implementations, normalizers, pre_tokenizers
from spoke_tokenizers.models import BPE, Unigram, WordLevel, WordPiece
from spoke_tokenizers.trainers import BpeTrainer, UnigramTrainer, WordLevelTrainer, WordPieceTrainer

TRAINERS = {
    BPE: BpeTrainer,
    Unigram: UnigramTrainer,
    WordLevel: WordLevelTrainer,
    WordPiece: WordPieceTrainer,
}


def trained(counts, trainer, model=None):
    kind = next(kind for kind, fitting in TRAINERS.items() if isinstance(trainer, fitting))
    tokenizer = Tokenizer(model or kind())
    tokenizer.train_from_counts(counts, trainer)
    return tokenizer


def model_of(tokenizer):
    return json.loads(tokenizer.to_str())["model"]


def tokens_of(tokenizer):
    return [tokenizer.id_to_token(number) for number in range(tokenizer.get_vocab_size())]


def plain_merges(counts, first_tokens, prefix, suffix):
    """Count every pair anew for each merge. The lowest ids win a tie."""
    tokens, merges, words = list(first_tokens), [], []
    for word, count in counts.items():
        parts = [prefix * (index > 0) + letter for index, letter in enumerate(word)]
        words.append(([*parts[:-1], parts[-1] + suffix], count))
    while True:
        pairs = collections.Counter()
        for parts, count in words:
            for pair in itertools.pairwise(parts):
                pairs[pair] += count
        if not pairs:
            return tokens, merges
        best = min(pairs, key=lambda pair: (-pairs[pair], *map(tokens.index, pair)))
        merged = best[0] + best[1][len(prefix) :]
        tokens += [merged] * (merged not in tokens)
        merges += [list(best)] * (list(best) not in merges)
        for parts, _ in words:
            for index in range(len(parts)):
                if tuple(parts[index : index + 2]) == best:
                    parts[index : index + 2] = [merged]


@pytest.mark.parametrize(("prefix", "suffix"), [("", ""), ("##", ""), ("", "#"), ("a", "#a")])
def test_merges_are_those_of_recounting_even_if_words_spell_the_affixes(prefix, suffix):
    draw = random.Random(1)
    settings = {"continuing_subword_prefix": prefix, "end_of_word_suffix": suffix}
    for _ in range(5):
        words = ("".join(draw.choices("##aaé", k=draw.randint(1, 9))) for _ in range(25))
        counts = {word: draw.randint(1, 9) for word in words}
        first_tokens = tokens_of(trained(counts, BpeTrainer(vocab_size=0, **settings)))
        tokenizer = trained(counts, BpeTrainer(**settings))
        found = tokens_of(tokenizer), model_of(tokenizer)["merges"]
        assert found == plain_merges(counts, first_tokens, prefix, suffix)


@pytest.mark.parametrize("count", [2**31, 2**32, 2**60])
def test_a_count_beyond_32_bits_does_not_overflow(count):
    """huggingface/tokenizers#437 and #2057."""
    counts = {"ab": 5, "xy": count, "yz": count + 1}
    assert tokens_of(trained(counts, BpeTrainer()))[5:] == ["yz", "xy", "ab"]
    assert tokens_of(trained(counts, WordLevelTrainer())) == ["yz", "xy", "ab"]
    assert set(tokens_of(trained(counts, UnigramTrainer(vocab_size=7)))) == {*"abxyz", "xy", "yz"}


@pytest.mark.parametrize("counts", [{"abcd": 2**61}, [("a", 2**63), ("a", 2**63)]])
def test_counts_beyond_64_bits_are_refused(counts):
    with pytest.raises(ValueError, match="the counts add up to"):
        trained(counts, BpeTrainer())


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "a b c d ab abc abcd"),
        ({"vocab_size": 5}, "a b c d ab"),
        ({"min_frequency": 3}, "a b c d ab abc"),
        ({"max_token_length": 4}, "a b c d ab abc"),
        ({"limit_alphabet": 3, "initial_alphabet": {"zy", ""}}, "a b z ab"),
        ({"special_tokens": ["<s>", "ab", "<s>", "c"]}, "<s> ab c a b d abc abcd"),
    ],
)
def test_the_options_of_bpe(settings, expected):
    tokenizer = trained({"ab": 4, "abc": 2, "abcd": 1, "e": 0}, BpeTrainer(**settings))
    assert tokens_of(tokenizer) == expected.split()


def test_wordpiece_and_wordlevel_keep_the_models_own_settings():
    counts = {"ab": 4, "cb": 2, "b": 2, "?": 1}
    trainer = WordPieceTrainer(min_frequency=3, special_tokens=["?"], continuing_subword_prefix="+")
    tokenizer = trained(counts, trainer, WordPiece(unk_token="?"))
    assert tokens_of(tokenizer) == ["?", "a", "b", "c", "+b", "ab"]
    assert [tokenizer.encode(word).tokens for word in ("cb", "x")] == [["c", "+b"], ["?"]]
    tokenizer = trained(counts, WordLevelTrainer(3, special_tokens=["ab"]), WordLevel({}, "ab"))
    assert tokens_of(tokenizer) == ["ab", "b", "cb"]
    assert tokenizer.encode("x").ids == [0]
    assert tokens_of(trained(counts, WordLevelTrainer(min_frequency=3))) == ["ab"]


def test_unigram_finds_the_parts_that_words_are_made_of_and_their_shares():
    shares = {"ab": 1, "cde": 2, "fghi": 3, "jé": 4}
    words = itertools.product(shares, repeat=3)
    counts = {"".join(parts): 50 * math.prod(map(shares.get, parts)) for parts in words}
    scores = dict(model_of(trained(counts, UnigramTrainer(vocab_size=15)))["vocab"])
    found = {piece: math.exp(score) for piece, score in scores.items() if len(piece) > 1}
    assert found == pytest.approx({part: share / 10 for part, share in shares.items()}, rel=0.01)


def test_the_options_of_unigram():
    counts = collections.Counter(CORPUS.split()) + collections.Counter({"<s>": 99, "xy" * 3000: 1})
    size = len(set("".join(counts))) + 20
    trainer = UnigramTrainer(size, special_tokens=["<s>"], unk_token="<?>", max_piece_length=3)
    trainer.initial_alphabet, trainer.shrinking_factor, trainer.n_sub_iterations = ["☃"], 0.5, 1
    tokenizer = trained(counts, trainer)
    tokens, model = tokens_of(tokenizer), model_of(tokenizer)
    assert (tokens[:2], model["unk_id"], len(model["vocab"])) == (["<?>", "<s>"], 0, size)
    assert set(tokens) > {"☃", *"".join(counts)}
    assert max(map(len, tokens)) == 3
    assert 0.9 < sum(math.exp(score) for _, score in model["vocab"][2:]) < 1.001
    with pytest.raises(ValueError, match="vocab_size must be at least 4"):
        trained({"abc": 1}, UnigramTrainer(3, unk_token="?"))


@pytest.mark.parametrize("kind", TRAINERS)
def test_each_model_has_a_default_trainer_that_copes_with_no_text(kind):
    tokenizer = Tokenizer(kind())
    assert type(tokenizer.model.get_trainer()) is TRAINERS[kind]
    tokenizer.train_from_iterator(["", []])
    assert Tokenizer.from_str(tokenizer.to_str()).get_vocab() == {}


def test_training_changes_the_model_in_place_and_renumbers_added_tokens():
    model = BPE(unk_token="?", fuse_unk=True)
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_tokens(["new"])
    assert tokenizer.encode("new").ids == [0]
    trainer = BpeTrainer(special_tokens=["?", AddedToken("<m>", lstrip=True)])
    tokenizer.train_from_iterator(["AB ab", ["b", "ab"]], trainer)
    assert tokens_of(tokenizer) == ["?", "<m>", "a", "b", "ab", "new"]
    assert (model.token_to_id("ab"), trainer.get_word_count()) == (4, 2)
    assert tokenizer.encode("xxAB <m>new").ids == [0, 4, 1, 5]
    assert tokenizer.decode([1, 4]) == "ab"


@pytest.mark.parametrize("kind", TRAINERS.values())
def test_a_trainer_is_checked_shown_and_pickled(kind):
    token = AddedToken("<m>", lstrip=True)
    trainer = kind(vocab_size=7, special_tokens=["<s>", token])
    expected = [AddedToken("<s>", special=True), AddedToken("<m>", lstrip=True, special=True)]
    for twin in pickle.loads(pickle.dumps(trainer)), copy.deepcopy(trainer):
        assert (type(twin), twin.vocab_size, twin.special_tokens) == (kind, 7, expected)
    assert not token.special
    assert "vocab_size=7" in repr(trainer)
    with pytest.raises(ValueError, match="vocab_size must be an integer from 0 up"):
        trainer.vocab_size = -1
    with pytest.raises(TypeError, match="special_tokens must be a list"):
        kind(special_tokens="<s>")


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("BertWordPieceTokenizer", "[PAD]"),
        ("ByteLevelBPETokenizer", "!"),
        ("CharBPETokenizer", "<unk>"),
        ("SentencePieceBPETokenizer", "<unk>"),
        ("SentencePieceUnigramTokenizer", "▁hello"),
    ],
)
def test_ready_made_tokenizers_train(name, first, tmp_path):
    texts = ["hello hello world hello", "world hello"] * 9
    of_texts, of_file = (getattr(implementations, name)() for _ in range(2))
    of_texts.train_from_iterator(texts, 300, show_progress=False, length=len(texts))
    (tmp_path / "a.txt").write_text(" ".join(texts), encoding="utf-8")
    of_file.train(str(tmp_path / "a.txt"), vocab_size=300)
    for tokenizer in of_texts, of_file:
        ids = tokenizer.encode("hello world").ids
        assert (tokenizer.id_to_token(0), len(ids)) == (first, 2)
        assert tokenizer.decode(ids) == "hello world"
    of_file._tokenizer.train_from_iterator(["z"], trainer=of_file.model.get_trainer())
    assert (of_file.token_to_id("z") is None, of_file.token_to_id("h")) == (False, None)
