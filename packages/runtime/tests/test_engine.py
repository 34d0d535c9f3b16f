"""Requests that share an engine."""

import gc
import threading
import tracemalloc

import pytest
from generating import answer_alone, drain, request_for, take

from spoke_runtime import Engine
from spoke_runtime.decoding.loaded import LoadedModel

SYSTEM = list(b"Answer briefly, and be kind. " * 7)
SAMPLED = {"do_sample": True, "random_seed": 3, "repetition_penalty": 1.2, "max_new_tokens": 8}


def joined(engine, model, prompt, **options):
    request = request_for(model, prompt, **SAMPLED | options)
    engine.add_request(request)
    return request


def test_requests_join_and_leave_and_get_the_text_they_would_get_alone(tiny_model):
    engine, prompts = Engine(tiny_model), [[1], SYSTEM, [*SYSTEM[:70], 2], [3, 4], SYSTEM]
    leaver, requests = joined(engine, tiny_model, [9], max_new_tokens=99), []
    for prompt in prompts:
        requests.append(joined(engine, tiny_model, prompt))
        take(engine.step())
    engine.remove_request(leaver)
    drain(engine)
    assert not engine.has_pending_requests()
    assert not leaver.is_done()
    for prompt, request in zip(prompts, requests, strict=True):
        assert request.is_done()
        assert request.get_opaque_data() == answer_alone(tiny_model, prompt, **SAMPLED)


def test_a_prefix_is_computed_once(tiny_model, passes):
    engine = Engine(tiny_model)
    for tails in [1, 2, 3], [4]:
        for tail in tails:
            joined(engine, tiny_model, [*SYSTEM, tail], max_new_tokens=1)
        drain(engine)
    assert sum(map(sum, passes)) == len(SYSTEM) + 4


def test_a_request_outlives_the_one_whose_prefix_it_waits_for(tiny_model):
    engine = Engine(tiny_model)
    _, leader, follower = (joined(engine, tiny_model, each) for each in ([1], SYSTEM, SYSTEM))
    take(engine.step())
    engine.remove_request(leader)
    drain(engine)
    assert follower.get_opaque_data() == answer_alone(tiny_model, SYSTEM, **SAMPLED)


def test_a_long_prompt_starves_nobody(tiny_model, passes):
    engine = Engine(tiny_model)
    running = joined(engine, tiny_model, [1], min_length=9)
    long, short = (joined(engine, tiny_model, each) for each in ([2] * 480, [3] * 20))
    order = list(iter(engine.step, None))
    assert order[: order.index(long)].count(running) >= 5
    assert order.index(short) <= 3
    assert max(map(sum, passes)) < 100


def test_a_request_that_is_done_goes_on_from_its_cache(tiny_model, passes):
    engine = Engine(tiny_model)
    request = joined(engine, tiny_model, SYSTEM)
    with pytest.raises(RuntimeError, match="is in an engine"):
        request.add_tokens([1])
    drain(engine)
    so_far = [*SYSTEM, *request.get_opaque_data(), 1]
    request.add_tokens([1])
    request.set_opaque_data([])
    passes.clear()
    engine.add_request(request)
    drain(engine)
    assert passes[0][0] <= 2
    assert request.get_opaque_data() == answer_alone(tiny_model, so_far, **SAMPLED)


def test_another_thread_adds_and_removes_during_a_pass(tiny_model, monkeypatch):
    def change():
        engine.remove_request(leaver)
        engine.add_request(late)

    def forward_and_change(*arguments):
        monkeypatch.undo()
        thread = threading.Thread(target=change)
        thread.start()
        thread.join()
        LoadedModel.run(*arguments)

    engine, late = Engine(tiny_model), request_for(tiny_model, [2], **SAMPLED)
    leaver = joined(engine, tiny_model, [1])
    monkeypatch.setattr(LoadedModel, "run", forward_and_change)
    drain(engine)
    assert not leaver.has_unseen_tokens()
    assert late.get_opaque_data() == answer_alone(tiny_model, [2], **SAMPLED)


def test_a_request_that_fails_leaves_the_others_their_text(tiny_model):
    engine = Engine(tiny_model)
    failing = joined(engine, tiny_model, [1], suppress_tokens=list(range(259)))
    other = joined(engine, tiny_model, [2])
    with pytest.raises(ValueError, match="no token can be chosen"):
        engine.step()
    drain(engine)
    assert failing.get_finish_reason() == "error"
    assert other.get_opaque_data() == answer_alone(tiny_model, [2], **SAMPLED)


def test_memory_stays_flat_over_1000_requests(tiny_model):
    def serve(numbers):
        for number in numbers:
            last = joined(engine, tiny_model, [number % 256, number // 256], max_new_tokens=1)
            if number % 5 == 0:
                drain(engine)
        drain(engine)
        assert len(last._text.cache) == 0
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    engine = Engine(tiny_model)
    serve(range(800))
    tracemalloc.start()
    try:
        early, late = serve(range(800, 820)), serve(range(820, 1000))
    finally:
        tracemalloc.stop()
    assert late - early < 4000
