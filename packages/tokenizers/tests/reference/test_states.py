"""What a program sees of a component besides its work: its repr, its state and its errors."""

import importlib
import json
import pickle

import pytest
from real_files import path_of

import spoke_tokenizers as ours

theirs = pytest.importorskip("tokenizers")

SHOWN = [
    "models.BPE({'a': 0, '\"': 1, 'aa': 2}, [('a', 'a')], dropout=0.1)",
    "models.Unigram([('a', -1.0), ('b', -2.53e-7)], 0)",
    "models.WordLevel({'type': 0})",
    "models.WordPiece({str(i): i for i in range(99)})",
    "models.WordPiece({str(i): i for i in range(100)})",
    "normalizers.Sequence([normalizers.Strip(), normalizers.Replace(Regex('a+'), 'x' * 150)])",
    "pre_tokenizers.Sequence([pre_tokenizers.Split('a', 'merged_with_next')] * 7)",
    "pre_tokenizers.Metaspace()",
    "processors.RobertaProcessing(('a', 1), ('b', 2))",
    "processors.TemplateProcessing('$A x', '$A x $B:1', [('x', 3)])",
    "decoders.Sequence([decoders.ByteLevel(), decoders.Strip(), decoders.CTC()])",
    "trainers.ParityBpeTrainer(variant='window', alpha=1.5)",
    *(f"{name}()" for name in ours.implementations.__all__ if name != "BaseTokenizer"),
]
TRAINERS = [
    "trainers.BpeTrainer(special_tokens=['a'], initial_alphabet=['x'], progress_format='json')",
    "trainers.WordPieceTrainer(limit_alphabet=5)",
    "trainers.UnigramTrainer(unk_token='u')",
    "trainers.WordLevelTrainer(vocab_size=9)",
]


def both(code):
    return [eval(code, dict(vars(library))) for library in (ours, theirs)]


@pytest.mark.parametrize("code", SHOWN + TRAINERS)
def test_repr_and_str(code):
    found, expected = both(code)
    assert (repr(found), str(found)) == (repr(expected), str(expected))


@pytest.mark.parametrize("model", ["google-bert/bert-base-uncased", "google-t5/t5-small"])
def test_the_repr_of_a_whole_tokenizer(model):
    found, expected = both(f"Tokenizer.from_file({str(path_of(model))!r})")
    for each in found, expected:
        each.enable_truncation(5)
        each.enable_padding(length=3)
    assert (repr(found), str(found)) == (repr(expected), str(expected))


@pytest.mark.parametrize("code", TRAINERS)
def test_a_pickled_trainer(code):
    found, expected = both(code)
    assert pickle.loads(pickle.dumps(found)).__getstate__() == expected.__getstate__()


@pytest.mark.parametrize(
    "code",
    [
        "pre_tokenizers.ByteLevel(add_prefix_space=False)",
        "processors.ByteLevel(trim_offsets=False)",
        "decoders.ByteLevel()",
        "models.WordPiece({'a': 0}, unk_token='a')",
        "models.BPE({'a': 0, 'aa': 1}, [('a', 'a')])",
    ],
)
def test_a_constructor_takes_its_own_state(code):
    found, expected = both(code)
    state = json.loads(expected.__getstate__())
    assert json.loads(type(found)(**state).__getstate__()) == state


@pytest.mark.parametrize("module", ["normalizers", "pre_tokenizers", "processors"])
def test_a_sequence_refuses_a_bad_item(module):
    for library in ours, theirs:
        kinds = getattr(library, module)
        sequence = kinds.Sequence([kinds.ByteLevel()])
        with pytest.raises(TypeError):
            sequence[0] = 3
        with pytest.raises(IndexError):
            sequence[1] = kinds.ByteLevel()
        with pytest.raises(Exception, match="should not be a sequence"):
            sequence[0] = kinds.Sequence([])


@pytest.mark.parametrize("name", [n for n in theirs.implementations.__dict__ if "Tokenizer" in n])
def test_each_ready_made_tokenizer_has_its_submodule(name):
    module = getattr(theirs.implementations, name).__module__
    assert getattr(importlib.import_module(f"spoke_{module}"), name) is getattr(
        ours.implementations, name
    )
