"""A model's own search options apply, and give way to those of the caller."""

import json

import pytest
import tiny
from generating import answer_alone, finish, params_for, request_for, started

from spoke_runtime import Config, Model, ModelError, Tokenizer, build

TEXT = bytes(tiny.PROMPT).decode()


@pytest.fixture
def model_with(tmp_path):
    def model_with(generation, **config):
        source = tiny.write_checkpoint(tmp_path / "source", **config)
        if generation is not None:
            (source / "generation_config.json").write_text(json.dumps(generation))
        return Model(build(source, tmp_path / "out", "fp32"), 1)

    return model_with


@pytest.mark.parametrize(
    ("generation", "chosen", "length"),
    [
        ({"max_new_tokens": 5}, {}, 5),
        ({"max_length": 19}, {}, 3),
        ({"max_length": 19, "max_new_tokens": 5}, {}, 5),
        ({"max_length": 19}, {"max_new_tokens": 5}, 5),
        ({"max_new_tokens": 5}, {"max_length": 19}, 3),
        ({"max_length": 9999, "stop_strings": ["c("]}, {}, 3),
        ({"max_time": 1e-9}, {}, 1),
        ({"eos_token_id": 99}, {}, 1),
        ({"eos_token_id": 206, "min_length": 22}, {}, 6),
        ({"eos_token_id": 206, "min_length": 99}, {"min_new_tokens": 6}, 6),
    ],
)
def test_the_lengths_of_generation_config_apply(model_with, generation, chosen, length):
    assert answer_alone(model_with(generation), tiny.PROMPT, **chosen) == tiny.ANSWER[:length]


@pytest.mark.parametrize(
    "generation",
    [
        {"eos_token_id": 99, "min_length": 18},
        {"eos_token_id": 99, "min_new_tokens": 2},
        {"suppress_tokens": [99]},
        {"bad_words_ids": [[247, 99]]},
        {"sequence_bias": [[[247, 99], -100.0]]},
    ],
    ids=str,
)
def test_the_bans_of_generation_config_apply(model_with, tiny_model, generation):
    logits = started(tiny_model, [*tiny.PROMPT, 247]).get_logits()[0, 0]
    found = answer_alone(model_with(generation), tiny.PROMPT, max_new_tokens=2)
    assert found == [247, logits.argsort()[-2]]


def test_config_json_has_the_options_of_a_model_without_generation_config(model_with):
    options = params_for(model_with(None, top_k=7, max_length=20)).get_search_options()
    assert (options["top_k"], options["max_length"]) == (7, 512)


@pytest.mark.parametrize(
    "generation",
    [{"guidance_scale": 1.5}, {"penalty_alpha": 0.6}, {"num_beam_groups": 2, "num_beams": 4}],
)
def test_a_default_that_cannot_be_followed_is_refused(model_with, generation):
    with pytest.raises(ModelError, match=f"generation_config.json: {next(iter(generation))} is"):
        model_with(generation)


@pytest.mark.parametrize("generation", [{}, {"num_beams": 2}, {"do_sample": True, "top_k": 1}])
@pytest.mark.parametrize(
    "option", [{"temperature": 1.5}, {"top_p": 0.9}, {"min_p": 0.01}, {"typical_p": 0.9}], ids=str
)
def test_an_option_of_sampling_turns_it_on(model_with, tiny_model, generation, option):
    options = {"random_seed": 3, "max_new_tokens": 8, **option}
    sampled = answer_alone(tiny_model, tiny.PROMPT, do_sample=True, **options)
    assert answer_alone(model_with(generation), tiny.PROMPT, **options) == sampled
    greedy = answer_alone(tiny_model, tiny.PROMPT, do_sample=False, **options)
    assert sampled != greedy == tiny.ANSWER[:8]


def test_generate_and_an_overlay_sample_too(tiny_model, tiny_folder):
    config = Config(tiny_folder)
    config.overlay('{"search": {"temperature": 1}}')
    options = {"random_seed": 3, "max_new_tokens": 8}
    sampled = answer_alone(tiny_model, tiny.PROMPT, do_sample=True, **options)
    assert answer_alone(Model(config, 1), tiny.PROMPT, **options) == sampled
    text = "".join(tiny_model.generate(TEXT, raw=True, **options))
    assert text == Tokenizer(tiny_model).decode(sampled)


def test_beams_take_the_place_of_the_models_sampling(model_with, tiny_model):
    options = {"num_beams": 3, "max_new_tokens": 4}
    found = answer_alone(model_with({"do_sample": True}), tiny.PROMPT, **options)
    assert found == answer_alone(tiny_model, tiny.PROMPT, **options)


def test_a_default_of_several_answers_leaves_a_stream_and_a_request_one(model_with):
    model = model_with({"do_sample": True, "num_return_sequences": 2, "max_new_tokens": 4})
    first, _ = finish(started(model, tiny.PROMPT, random_seed=1))
    text = "".join(model.generate(TEXT, raw=True, random_seed=1))
    assert text == Tokenizer(model).decode(first[len(TEXT) :])
    assert not request_for(model, tiny.PROMPT).is_done()
    assert finish(started(model, tiny.PROMPT, do_sample=False)) == [tiny.PROMPT + tiny.ANSWER[:4]]


def test_an_answer_that_never_ends_is_cut_unless_a_limit_is_given(endless_folder):
    model = Model(endless_folder, 1)
    with pytest.warns(RuntimeWarning, match="cut after 1024 tokens"):
        assert "".join(model.generate("Hi")) == "a" * 1024
    assert "".join(model.generate("Hi", raw=True, max_new_tokens=0)) == "a" * 1098
