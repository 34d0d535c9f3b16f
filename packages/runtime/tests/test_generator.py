"""Greedy search, sampling and beams, alone and in batches."""

import itertools
import sys

import numpy as np
import pytest
import tiny
from generating import answer_alone, finish, sequences, started

import spoke_runtime
from spoke_runtime import Model, Tokenizer
from spoke_runtime.decoding.loaded import LoadedModel

PROMPTS = [list(b"The quick brown fox " * 4), list(b"Hi"), list(b"jumps over")]
SAMPLED = {"do_sample": True, "random_seed": 5, "top_p": 0.9, "max_new_tokens": 12}
SEARCHES = [{"max_new_tokens": 12}, SAMPLED, {"num_beams": 3, "max_new_tokens": 5}]


def logits_of(chances):
    logits = np.full(259, -np.inf, np.float32)
    logits[list(chances)] = np.log(list(chances.values()))
    return logits


def force(generator, tokens):
    for token in tokens:
        generator.set_logits(logits_of({token: 1}))
        generator.generate_next_token()


def test_greedy_search_takes_the_largest_logit(tiny_model):
    generator = started(tiny_model, PROMPTS[2], max_length=16, logprobs=True)
    expected = []
    while not generator.is_done():
        logits = started(tiny_model, generator.get_sequence(0)).get_logits()[0, 0]
        generator.generate_next_token()
        assert generator.get_next_tokens().tolist() == [logits.argmax()]
        expected.append(logits.max() - np.logaddexp.reduce(logits))
    assert (generator.token_count(), generator.get_finish_reason(0)) == (16, "length")
    assert generator.get_logprobs(0) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("options", SEARCHES)
def test_a_text_does_not_depend_on_batch_threads_or_chunks(tiny_model, tiny_folder, options):
    alone = [prompt + answer_alone(tiny_model, prompt, **options) for prompt in PROMPTS]
    assert finish(started(tiny_model, PROMPTS, **options)) == alone
    assert finish(started(Model(tiny_folder, 2), PROMPTS, chunk_size=7, **options)) == alone


def test_padding_is_no_part_of_a_prompt(tiny_model):
    batch = Tokenizer(tiny_model).encode_batch(["abc", "d<|endoftext|>"])
    assert sequences(started(tiny_model, batch)) == [[97, 98, 99], [100, tiny.PAD]]
    for array in batch.as_numpy(), [97, 98, 99, tiny.PAD, tiny.PAD, 100]:
        assert sequences(started(tiny_model, array, batch_size=2)) == [[97, 98, 99], [100]]


def test_a_row_that_has_ended_gives_padding(tiny_model):
    generator = started(tiny_model, [[1], [2]])
    for wanted, given in ([tiny.EOS, 7], [tiny.EOS, 7]), ([9, 8], [tiny.PAD, 8]):
        generator.set_logits([logits_of({token: 1}) for token in wanted])
        generator.generate_next_token()
        assert generator.get_next_tokens().tolist() == given
    assert sequences(generator) == [[1], [2, 7, 8]]
    assert [generator.get_finish_reason(index) for index in (0, 1)] == ["end", None]
    assert generator.get_logits().any(axis=(1, 2)).tolist() == [False, True]


def test_seeds_give_different_texts(tiny_model):
    texts = [
        answer_alone(tiny_model, [1], **SAMPLED | {"random_seed": seed, "min_length": 13})
        for seed in (0, 1, -1, -1)
    ]
    assert all(one != other for one, other in itertools.combinations(texts, 2))


def test_sampled_answers_share_their_prompt(tiny_model, passes):
    texts = finish(started(tiny_model, PROMPTS[1:], num_return_sequences=2, **SAMPLED))
    assert passes[0] == [2, 10]
    assert len(set(map(tuple, texts))) == 4
    assert texts[::2] == finish(started(tiny_model, PROMPTS[1:], **SAMPLED))


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"top_k": 0, "top_p": 0}, [8, 4, 2, 1]),
        ({"top_k": 2}, [8, 4, 0, 0]),
        ({"top_p": 0.9}, [8, 4, 2, 0]),
        ({"min_p": 0.4}, [8, 4, 0, 0]),
        ({"temperature": 0.5}, [64, 16, 4, 1]),
    ],
)
def test_tokens_are_drawn_as_often_as_they_should(tiny_model, options, weights):
    generator = started(tiny_model, [9], do_sample=True, random_seed=0, **options)
    logits = logits_of({0: 8, 1: 4, 2: 2, 3: 1})
    for _ in range(500):
        generator.set_logits(logits)
        generator.generate_next_token()
    shares = np.bincount(generator.get_sequence(0)[1:], minlength=4) / 500
    assert shares == pytest.approx(np.divide(weights, sum(weights)), abs=0.06)
    assert (shares > 0).tolist() == [weight > 0 for weight in weights]


@pytest.mark.parametrize(
    ("options", "chances", "token"),
    [
        ({"repetition_penalty": 2}, {1: 9, 7: 4}, 7),
        ({"repetition_penalty": 2}, {1: 9, 7: 2}, 1),
        ({"repetition_penalty": 2}, {1: 0.5, 7: 0.3}, 7),
        ({"no_repeat_ngram_size": 1}, {1: 9, 2: 8, 7: 1}, 7),
        ({"no_repeat_ngram_size": 3}, {3: 9, 2: 8}, 2),
        ({"no_repeat_ngram_size": 4}, {3: 9, 2: 8}, 3),
        ({"min_length": 6}, {tiny.EOS: 9, 7: 1}, 7),
        ({"min_length": 5}, {tiny.EOS: 9, 7: 1}, tiny.EOS),
    ],
)
def test_penalties_and_bans_change_the_choice(tiny_model, options, chances, token):
    generator = started(tiny_model, [1, 2, 3, 1, 2], **options)
    generator.set_logits(logits_of(chances))
    generator.generate_next_token()
    assert generator.get_next_tokens().tolist() == [token]


@pytest.mark.parametrize("kept", [3, 80, 85])
def test_rewinding_reuses_the_cache_and_gives_the_same_text(tiny_model, passes, kept):
    generator = started(tiny_model, PROMPTS[0], logprobs=True, **SAMPLED)
    first, logprobs = finish(generator), generator.get_logprobs(0)
    passes.clear()
    generator.rewind_to(kept)
    if kept < 80:
        generator.append_tokens(PROMPTS[0][kept:])
    assert finish(generator) == first
    assert generator.get_logprobs(0).tolist() == logprobs.tolist()
    assert passes[0] == [max(80 - kept, 1)]


@pytest.mark.parametrize("options", SEARCHES)
def test_a_second_turn_follows_the_first(tiny_model, options):
    generator = started(tiny_model, PROMPTS[1], **options)
    so_far = finish(generator)[0] + PROMPTS[2]
    generator.append_tokens(PROMPTS[2])
    assert finish(generator) == finish(started(tiny_model, so_far, **options))


def test_a_stop_string_spans_tokens_and_a_rewind(tiny_model):
    generator = started(tiny_model, list(b"a"), stop_strings=["ab", "é!"])
    force(generator, "béx".encode())
    generator.rewind_to(4)
    assert not generator.is_done()
    force(generator, b"!")
    assert generator.get_finish_reason(0) == "stop"


def test_a_stream_ends_before_its_stop_string(tiny_model, tiny_folder):
    options = {"raw": True, "max_new_tokens": 30, "min_length": 32}
    text = "".join(tiny_model.generate("Hi", **options))
    ids = answer_alone(tiny_model, PROMPTS[1], max_length=32, min_length=32)
    assert text == Tokenizer(tiny_model).decode(ids)
    stop = text[10:13]
    cut = spoke_runtime.generate("Hi", tiny_folder, stop_strings=stop, **options)
    assert "".join(cut) == text.partition(stop)[0]
    assert "".join(tiny_model.generate("Hi", stop_strings=text[-2:] + "\0", **options)) == text


@pytest.mark.parametrize(
    ("stop", "text"),
    [("<|im_start|>", "ab"), ("b<|im_start|>c", "a"), ("bc", "a"), ("<|im_start|>x", "abcd")],
)
def test_a_stop_string_may_spell_a_special_token_or_reach_across_it(tiny_model, stop, text):
    tokens = [1, *b"ab", tiny.BOS, *b"cd", tiny.EOS]
    options = {"sequence_bias": dict.fromkeys(itertools.pairwise(tokens), 99), "stop_strings": stop}
    assert "".join(tiny_model.generate("\1", raw=True, **options)) == text
    generator = started(tiny_model, [1], **options)
    finish(generator)
    assert generator.get_finish_reason(0) == ("end" if text == "abcd" else "stop")


def test_wide_beams_find_the_likeliest_pairs(tiny_model):
    def logprobs(prompts):
        logits = started(tiny_model, prompts).get_logits()[:, 0]
        return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)

    first = logprobs([[5]])[0, : tiny.EOS]
    likely = np.argsort(-first)[:16].tolist()
    totals = first[likely, None] + logprobs([[5, token] for token in likely])[:, : tiny.EOS]
    best = [divmod(int(index), tiny.EOS) for index in np.argsort(-totals, axis=None)[:3]]
    options = {"max_length": 3, "min_length": 3, "num_return_sequences": 3, "logprobs": True}
    generator = started(tiny_model, [5], num_beams=16, **options)
    assert finish(generator) == [[5, likely[row], token] for row, token in best]
    assert generator.get_logprobs(0).sum() == pytest.approx(totals.max(), abs=1e-4)


@pytest.mark.parametrize(("penalty", "text"), [(0, [5]), (2, [5, 1])])
def test_the_length_penalty_ranks_ended_beams(tiny_model, penalty, text):
    generator = started(tiny_model, [5], num_beams=2, length_penalty=penalty)
    for chances in {tiny.EOS: 0.5, 1: 0.4, 2: 0.1}, {tiny.EOS: 0.9, 1: 0.1}:
        generator.set_logits([logits_of(chances)] * 2)
        generator.generate_next_token()
    assert generator.is_done()
    assert sequences(generator) == [text]


@pytest.mark.parametrize(
    ("penalty", "tokens"), [(0.1, [1, 1, 1]), (0.5, [1, 1, 2]), (9, [1, 2, 3])]
)
def test_the_diversity_penalty_drives_beams_apart(tiny_model, penalty, tokens):
    options = {"num_beams": 3, "num_return_sequences": 3, "max_length": 2}
    generator = started(tiny_model, [5], diversity_penalty=penalty, **options)
    generator.set_logits([logits_of({1: 4, 2: 2, 3: 1})] * 3)
    assert sorted(text[1] for text in finish(generator)) == tokens


@pytest.mark.parametrize(
    ("tokens", "cause"),
    [
        ([1] * 511, "513 tokens do not fit the model's context of 512"),
        ([1] * 20, "22 tokens do not fit max_length=9"),
        ([1, 259], "id 259 is out of range"),
        ([-1], "id -1 is out of range"),
        ([2**32 + 1], "out of range"),
        ([], "no tokens"),
        ([0.5], "row of ids"),
        ("text", "row of ids"),
        ([[1], [2]], "has 1 prompts, and these are 2"),
    ],
)
def test_a_bad_prompt_changes_nothing(tiny_model, tokens, cause):
    generator = started(tiny_model, [1, 2], max_length=9)
    with pytest.raises(ValueError, match=cause):
        generator.append_tokens(tokens)
    assert finish(generator) == finish(started(tiny_model, [1, 2], max_length=9))


def test_an_interrupted_step_can_be_taken_again(tiny_model, monkeypatch):
    def interrupt(*arguments):
        forward(*arguments)
        raise KeyboardInterrupt

    generator, forward = started(tiny_model, [1, 2], **SAMPLED), LoadedModel.run
    generator.generate_next_token()
    with monkeypatch.context() as patch:
        patch.setattr(LoadedModel, "run", interrupt)
        for call in generator.generate_next_token, lambda: generator.append_tokens([3, 4]):
            with pytest.raises(KeyboardInterrupt):
                call()
    assert finish(generator) == finish(started(tiny_model, [1, 2], **SAMPLED))


def test_steps_out_of_turn_are_refused(tiny_model):
    generator = started(tiny_model, [1, 2], max_length=2)
    assert generator.get_logits().tolist() == started(tiny_model, [1, 2]).get_logits().tolist()
    with pytest.raises(RuntimeError, match="has ended"):
        generator.generate_next_token()
    with pytest.raises(ValueError, match="cannot rewind to 3"):
        generator.rewind_to(3)
    generator.rewind_to(0)
    with pytest.raises(RuntimeError, match="no prompt yet"):
        generator.generate_next_token()


def test_guidance_without_its_extra_says_what_to_install(tiny_folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "llguidance", None)
    monkeypatch.delitem(sys.modules, "spoke_runtime.text.guidance", raising=False)
    with pytest.raises(ImportError, match=r'pip install "spoke-runtime\[guidance\]"'):
        started(Model(tiny_folder, 1), [1], guidance=("regex", "a"))
