"""Tokens that are drafted from the text so far save passes, and change nothing else."""

import random
from array import array

import pytest
import tiny
from generating import answer_alone, drain, finish, request_for, started

from spoke_runtime import Engine, Model, build
from spoke_runtime.decoding.drafts import draft

PLAIN = {"prompt_lookup_num_tokens": 0}
# It makes the model repeat a few tokens, in an order that depends on the logits.
FEW = {"sequence_bias": [[[id], 12.0] for id in (1, 2)], "max_new_tokens": 90}


def test_a_draft_is_what_followed_the_latest_longest_match():
    chance = random.Random(0)
    # The bytes of these ids also match across their borders.
    for _ in range(2000):
        ids = chance.choices([0, 1, 256, 257][: chance.randint(1, 4)], k=chance.randint(1, 60))
        expected = []
        for length, count in (2, 1), (4, 3), (6, 5), (12, 11):
            for end in range(length, len(ids)):
                if ids[end - length : end] == ids[-length:]:
                    expected = ids[end : end + count]
        assert draft(array("i", ids), 11) == expected


@pytest.mark.parametrize(
    "options",
    [{}, {"temperature": 0.5, "random_seed": 3}, {"repetition_penalty": 1.1}, {"logprobs": True}],
    ids=str,
)
def test_the_text_is_the_same_in_fewer_passes(tiny_model, passes, options):
    expected = answer_alone(tiny_model, tiny.PROMPT, **FEW, **PLAIN, **options)
    plain = len(passes)
    passes.clear()
    assert answer_alone(tiny_model, tiny.PROMPT, **FEW, **options) == expected
    assert len(passes) < plain
    engine, request = Engine(tiny_model), request_for(tiny_model, tiny.PROMPT, **FEW, **options)
    engine.add_request(request)
    drain(engine)
    assert request.get_opaque_data() == expected


def test_a_caller_sees_no_draft(tiny_model):
    drafting, plain = (started(tiny_model, tiny.PROMPT, **FEW, **each) for each in ({}, PLAIN))
    for step in range(60):
        assert (drafting.get_logits() == plain.get_logits()).all()
        for generator in drafting, plain:
            generator.generate_next_token()
            if step == 30:
                generator.rewind_to(generator.token_count() - 2)
            if step == 45:
                generator.append_tokens([1, 7])
    assert finish(drafting) == finish(plain)


@pytest.mark.parametrize(
    "rope",
    [
        {"rope_type": "dynamic", "factor": 4.0},
        {"rope_type": "longrope", "short_factor": [1] * 8, "long_factor": [5] * 8}
        | {"original_max_position_embeddings": 50},
    ],
    ids=["dynamic", "longrope"],
)
def test_no_draft_crosses_a_length_at_which_rope_changes(rope, tmp_path):
    context = 50 if rope["rope_type"] == "dynamic" else 200
    source = tiny.write_checkpoint(
        tmp_path / "in", rope_scaling=rope, max_position_embeddings=context
    )
    model = Model(build(source, tmp_path / "out", "fp32"), 1)
    options = {"sequence_bias": [[[1], 99.0]], "max_new_tokens": 60, "logprobs": True}
    generators = [started(model, tiny.PROMPT, **options, **each) for each in ({}, PLAIN)]
    assert finish(generators[0]) == finish(generators[1])
    assert (generators[0].get_logprobs(0) == generators[1].get_logprobs(0)).all()
