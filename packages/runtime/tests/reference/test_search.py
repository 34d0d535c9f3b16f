"""Penalties and beam search give the sequences of transformers' `generate`."""

import pytest
import tiny
from generating import finish, started

import spoke_runtime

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
        BEAMS,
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
