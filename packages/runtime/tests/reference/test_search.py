"""Penalties and beam search give the sequences of transformers' `generate`."""

import numpy as np
import pytest
import tiny
from generating import finish, started

import spoke_runtime
from spoke_runtime.decoding import entropy_filters
from spoke_runtime.decoding.options import SearchOptions

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

# With this many, beams end at different lengths.
ENDS = [tiny.EOS, *range(0, 256, 24)]
PROMPTS = [list(b"one two one two one"), list(b"Hi"), list(b"The quick brown fox")]
BEAMS = {"num_beams": 4, "num_return_sequences": 3}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    source = tiny.write_checkpoint(folder / "source", eos_token_id=ENDS)
    ours = spoke_runtime.Model(spoke_runtime.build(source, folder / "built", "fp32"), 1)
    return ours, transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)


def until_its_end(ids, start):
    ends = (index for index in range(start, len(ids)) if ids[index] in ENDS)
    return ids[: next(ends, len(ids))]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_length": 40},
        {"min_length": 40, "repetition_penalty": 1.5},
        {"min_length": 40, "repetition_penalty": 0.5},
        {"min_length": 40, "repetition_penalty": 0.3, "no_repeat_ngram_size": 2},
        {"min_length": 40, "repetition_penalty": 0.3, "no_repeat_ngram_size": 3},
        {"min_new_tokens": 15},
        {"min_length": 40, "encoder_repetition_penalty": 3.0},
        {"min_length": 40, "encoder_repetition_penalty": 9.0, "encoder_no_repeat_ngram_size": 2},
        {"suppress_tokens": list(range(100, 200))},
        {"begin_suppress_tokens": list(range(20, 259))},
        {"sequence_bias": [[[7], 9.0], [[7, 7, 8], 30.0]], "bad_words_ids": [[8, 7], [tiny.EOS]]},
        {"min_length": 40, "forced_eos_token_id": 5},
        {"exponential_decay_length_penalty": (1, 1.5)},
        BEAMS,
        BEAMS | {"early_stopping": "never", "length_penalty": 2.0},
        BEAMS | {"renormalize_logits": True, "suppress_tokens": list(range(100, 200))},
        BEAMS | {"early_stopping": False},
        BEAMS | {"early_stopping": False, "length_penalty": 2.0},
        BEAMS | {"early_stopping": False, "length_penalty": -1.0},
        BEAMS | {"length_penalty": 0.0},
        BEAMS | {"max_length": 23},
        BEAMS | {"min_length": 30, "repetition_penalty": 1.5},
        BEAMS | {"min_length": 30, "repetition_penalty": 0.3, "no_repeat_ngram_size": 2},
    ],
    ids=str,
)
def test_the_sequences_are_those_of_transformers(models, options):
    ours, theirs = models
    options = {"max_length": 40, "early_stopping": True, "do_sample": False} | options
    expected = []
    for prompt in PROMPTS:
        rows = theirs.generate(torch.tensor([prompt]), **options).tolist()
        expected += [until_its_end(row, len(prompt)) for row in rows]
    assert finish(started(ours, PROMPTS, **options)) == expected


def test_a_forced_first_token_is_that_of_transformers(models):
    ours, theirs = models
    options = {"max_length": 3, "forced_bos_token_id": 9, "begin_suppress_tokens": [*range(250)]}
    (expected,) = theirs.generate(torch.tensor([[5]]), **options).tolist()
    assert finish(started(ours, [5], **options)) == [until_its_end(expected, 1)]


@pytest.mark.parametrize(
    "options",
    [
        {"typical_p": 0.5},
        {"top_h": 0.6},
        {"epsilon_cutoff": 0.01},
        {"eta_cutoff": 0.02},
        {"typical_p": 0.9, "temperature": 1.7, "top_k": 90, "top_p": 0.9, "min_p": 0.05},
    ],
    ids=str,
)
def test_sampling_keeps_the_tokens_of_transformers(models, options):
    ours, theirs = models
    options = {"do_sample": True, "top_k": 0, "max_new_tokens": 1} | options
    for prompt in PROMPTS:
        output = theirs.generate(
            torch.tensor([prompt]), output_scores=True, return_dict_in_generate=True, **options
        )
        logits = started(ours, prompt).get_logits()[0, 0]
        entropy_filters.apply(logits, SearchOptions().updated(options))
        assert np.isfinite(logits).tolist() == output.scores[0][0].isfinite().tolist()
