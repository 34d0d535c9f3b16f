"""The trainers beside those of tokenizers, on real text."""

import json
import random

import pytest
from real_files import shared_documents

import spoke_tokenizers

reference = pytest.importorskip("tokenizers")
LIBRARIES = spoke_tokenizers, reference
ALPHABET = reference.pre_tokenizers.ByteLevel.alphabet()


@pytest.fixture(scope="module")
def texts():
    """Lines to train on, and unseen ones."""
    documents = shared_documents()
    parts = documents[::2], documents[1::4]
    return [[line for each in part for line in each.splitlines(keepends=True)] for part in parts]


def trained(library, model, splitter, source, **settings):
    unknown = {"unk_token": "<unk>"}
    of_model, of_trainer = ({}, unknown) if model == "Unigram" else (unknown, {})
    tokenizer = library.Tokenizer(getattr(library.models, model)(**of_model))
    tokenizer.pre_tokenizer = getattr(library.pre_tokenizers, splitter)()
    kind = getattr(library.trainers, f"{model.replace('BPE', 'Bpe')}Trainer")
    trainer = kind(show_progress=False, special_tokens=["<unk>", "the"], **of_trainer, **settings)
    if isinstance(source, list):
        tokenizer.train_from_iterator(source, trainer)
    else:
        tokenizer.train([str(source)], trainer)
    return tokenizer


@pytest.mark.parametrize(
    ("model", "splitter", "settings"),
    [
        ("BPE", "ByteLevel", {"vocab_size": 5000, "initial_alphabet": ALPHABET}),
        ("BPE", "Metaspace", {"min_frequency": 5, "max_token_length": 6}),
        ("BPE", "Whitespace", {"vocab_size": 900, "limit_alphabet": 30}),
    ],
)
def test_bpe_gives_the_same_file_even_where_counts_tie(model, splitter, settings, texts, tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("".join(texts[0]), encoding="utf-8", newline="")
    ours, theirs = (trained(each, model, splitter, path, **settings) for each in LIBRARIES)
    assert json.loads(ours.to_str()) == json.loads(theirs.to_str())


def test_bpe_with_affixes_gives_the_same_merges_where_no_counts_tie():
    """tokenizers numbers affixed characters in the order of a hash table, and ids settle ties."""
    counts = {"ab": 1, "abc": 2, "bc": 4, "cab": 8, "cb": 16, "ca": 32, "abb": 64, "bb": 128}
    counts |= {"abd": 256, "dab": 512, "dac": 1024, "bab": 2048}
    lines = [" ".join([word] * count) for word, count in counts.items()]
    settings = {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>", "vocab_size": 18}
    ours, theirs = (
        json.loads(trained(each, "BPE", "Whitespace", lines, **settings).to_str())["model"]
        for each in LIBRARIES
    )
    assert (ours["merges"], ours["vocab"].keys()) == (theirs["merges"], theirs["vocab"].keys())
    assert len(ours["merges"]) > 2


def test_added_tokens_in_the_text_are_counted_as_words():
    found = []
    for library in LIBRARIES:
        tokenizer = library.Tokenizer(library.models.BPE())
        tokenizer.pre_tokenizer = library.pre_tokenizers.ByteLevel()
        tokenizer.add_special_tokens(["<é>", "<a b>"])
        trainer = library.trainers.BpeTrainer(show_progress=False)
        tokenizer.train_from_iterator(["é<é>a b<a b> <é>"], trainer)
        found.append((json.loads(tokenizer.to_str())["model"], trainer.get_word_count()))
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("model", "splitter", "settings"),
    [
        ("BPE", "Whitespace", {"end_of_word_suffix": "</w>"}),
        ("WordPiece", "BertPreTokenizer", {}),
        ("Unigram", "Metaspace", {}),
        ("WordLevel", "Whitespace", {"min_frequency": 2}),
    ],
)
def test_a_saved_file_loads_there_and_needs_no_more_tokens(model, splitter, settings, texts):
    seen, unseen = texts
    ours, theirs = (
        trained(each, model, splitter, seen, vocab_size=8000, **settings) for each in LIBRARIES
    )
    loaded = reference.Tokenizer.from_str(ours.to_str())
    ids, loaded_ids, their_ids = (
        [encoding.ids for encoding in each.encode_batch(unseen)] for each in (ours, loaded, theirs)
    )
    assert ids == loaded_ids
    assert sum(map(len, ids)) <= 1.01 * sum(map(len, their_ids))
    if model == "WordLevel":
        assert ours.get_vocab().keys() == theirs.get_vocab().keys()


@pytest.mark.parametrize("name", ["Bpe", "WordPiece", "Unigram", "WordLevel"])
def test_a_trainer_has_the_same_attributes_and_defaults(name):
    ours, theirs = (getattr(each.trainers, f"{name}Trainer")() for each in LIBRARIES)
    for attribute in (each for each in dir(theirs) if not each.startswith(("_", "get_"))):
        assert getattr(ours, attribute) == getattr(theirs, attribute), attribute


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"variant": "window", "window_size": 5, "alpha": 1.2, "global_merges": 20},
        {"ratio": [1.0, 0.7, 1.5], "total_symbols": True, "special_tokens": ["<s>"]},
        {"min_frequency": 9, "max_token_length": 5},
        {"held_out": True},
    ],
    ids=str,
)
def test_parity_aware_bpe_learns_the_same_merges(settings):
    generator, settings = random.Random(0), dict(settings)
    letters = "abcdefg  ", "aeiouxyz ", "абвгд中文 "
    texts = [["".join(generator.choices(of, k=50)) for _ in range(90)] for of in letters]
    held_out = [each[:9] for each in texts] if settings.pop("held_out", False) else None
    models = []
    for library in map(pytest.importorskip, ("spoke_tokenizers", "tokenizers")):
        tokenizer = library.Tokenizer(library.models.BPE())
        tokenizer.pre_tokenizer = library.pre_tokenizers.Whitespace()
        trainer = library.trainers.ParityBpeTrainer(300, show_progress=False, **settings)
        trainer.train_from_iterator(tokenizer, [iter(each) for each in texts], held_out)
        models.append(json.loads(tokenizer.to_str()))
    assert len(models[1]["model"]["merges"]) > 100
    assert models[0] == models[1]
