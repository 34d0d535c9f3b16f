"""Past the trained length of dynamic RoPE, a prompt still has one answer."""

import numpy as np
import pytest
import tiny
from generating import drain, finish, request_for, started

from spoke_runtime import Engine, Model, build
from spoke_runtime.decoding import perplexity

LONG = list(b"The quick brown fox jumps. " * 5)
PROMPTS = [LONG[:36], LONG, LONG[:70], LONG[:30]]
OPTIONS = {"max_new_tokens": 8, "min_new_tokens": 8, "logprobs": True}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dynamic")
    config = {"max_position_embeddings": 40, "rope_scaling": {"type": "dynamic", "factor": 4.0}}
    return Model(build(tiny.write_checkpoint(folder / "source", **config), folder / "out"), 1)


def logprobs(generator):
    finish(generator)
    return generator.get_logprobs(0).tolist()


def test_chunks_and_earlier_turns_change_nothing(model):
    reused = started(model, LONG[:20], **OPTIONS)
    for prompt in PROMPTS:
        alone = logprobs(started(model, prompt, **OPTIONS))
        assert logprobs(started(model, prompt, chunk_size=7, **OPTIONS)) == alone
        reused.rewind_to(20)
        reused.append_tokens(prompt[20:])
        assert logprobs(reused) == alone
        reused.rewind_to(len(prompt))
        assert logprobs(reused) == alone


def test_requests_get_what_they_would_get_alone(model):
    engine = Engine(model)
    alone = [logprobs(started(model, prompt, **OPTIONS)) for prompt in PROMPTS]
    # The second time, there are caches to borrow.
    for _ in range(2):
        requests = [request_for(model, prompt, **OPTIONS) for prompt in PROMPTS]
        for request in requests:
            engine.add_request(request)
        drain(engine)
        assert [request.get_logprobs().tolist() for request in requests] == alone


def test_perplexity_scores_a_text_as_it_would_be_generated(model):
    generator = started(model, LONG[:30], **OPTIONS | {"max_new_tokens": 30, "min_new_tokens": 30})
    expected = logprobs(generator)
    found = np.concatenate(
        [*perplexity.logprobs(model._loaded, generator.get_sequence(0).tolist(), 160)]
    )
    assert found[29:] == pytest.approx(expected, abs=1e-5)
