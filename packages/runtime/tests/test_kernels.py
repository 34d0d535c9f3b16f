"""Each instruction set against the scalar kernels. It is also what runs on an old CPU."""

import numpy as np
import pytest
import tiny
from generating import answer_alone, started

from spoke_runtime import Model, build, supported_isas

# No size is a multiple of a tile, a block or a vector.
ODD = {"hidden_size": 72, "intermediate_size": 107, "head_dim": 20, "vocab_size": 301}
PROMPT = [(37 * at) % 256 for at in range(45)]
# A float sum in another order can round a cached value, or a quantized input, the other way.
# These bound the mean error. One logit may be off by ten times as much.
TOLERANCES = {"fp32": 1e-5, "fp16": 0.002, "int8": 0.025, "int4": 0.025}


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return tiny.write_checkpoint(tmp_path_factory.mktemp("odd"), **ODD)


@pytest.fixture(scope="module", params=TOLERANCES)
def precision(request):
    return request.param


@pytest.fixture(scope="module")
def folder(checkpoint, precision):
    return build(checkpoint, checkpoint.with_name(f"odd-{precision}"), precision)


@pytest.fixture
def load(monkeypatch):
    def load(folder, isa, threads=1):
        monkeypatch.setenv("SPOKE_ISA", isa)
        model = Model(folder, threads)
        assert model.kernels.startswith(isa)
        return model

    return load


def logits_of(model, counts):
    """After each of some appends, whose counts reach every size of the kernels' tiles."""
    generator, rows = started(model, PROMPT[:1]), []
    for count in counts:
        generator.append_tokens(PROMPT[generator.token_count() :][:count])
        rows.append(generator.get_logits()[0, 0])
    return np.array(rows)


@pytest.mark.parametrize("isa", supported_isas()[1:])
def test_logits_are_those_of_the_scalar_kernels(load, folder, precision, isa):
    counts = 1, 2, 3, 4, 5, 7, 22
    expected = logits_of(load(folder, "scalar"), counts)
    assert expected.std() > 1
    errors = np.abs(logits_of(load(folder, isa), counts) - expected)
    assert errors.mean() < TOLERANCES[precision]
    assert errors.max() < 10 * TOLERANCES[precision]


@pytest.mark.parametrize("isa", supported_isas())
def test_no_bit_depends_on_the_threads_or_on_how_a_prompt_is_cut(load, folder, isa):
    whole = logits_of(load(folder, isa), [44])
    assert np.array_equal(whole[-1], logits_of(load(folder, isa, 3), [1, 2, 3, 5, 32, 1])[-1])


@pytest.mark.parametrize("isa", supported_isas())
def test_greedy_tokens_are_those_of_transformers_on_every_platform(load, tiny_folder, isa):
    answer = answer_alone(load(tiny_folder, isa), tiny.PROMPT, max_new_tokens=len(tiny.ANSWER))
    assert answer == tiny.ANSWER


def test_an_instruction_set_that_the_cpu_lacks_is_named(load, tiny_folder):
    with pytest.raises(RuntimeError, match=r"SPOKE_ISA=mmx .* choose from: scalar"):
        load(tiny_folder, "mmx")
