"""Logits and greedy tokens beside those of transformers, and what quantizing costs."""

from pydoc_data.topics import topics

import comparing
import huggingface_hub
import pytest
import tiny
from generating import answer_alone

from spoke_runtime import Model, Tokenizer, build
from spoke_runtime.convert import cache

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


def greedy(oracle, prompt, count):
    options = {"do_sample": False, "max_new_tokens": count}
    return oracle.generate(torch.tensor([prompt]), **options)[0, len(prompt) :].tolist()


def all_logits(model, ids):
    return torch.from_numpy(comparing.logits_in_steps(model, ids, len(ids)))


def test_the_tiny_answer_is_that_of_transformers(tiny_checkpoint):
    oracle = transformers.AutoModelForCausalLM.from_pretrained(tiny_checkpoint)
    assert greedy(oracle, tiny.PROMPT, len(tiny.ANSWER)) == tiny.ANSWER


def test_smollm2_is_exact_in_fp32_and_near_in_int8(smollm2, tmp_path):
    source = huggingface_hub.snapshot_download(smollm2, allow_patterns=["*.json", "*.safetensors"])
    oracle = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    exact = Model(build(source, tmp_path / "fp32", "fp32"))
    text = "".join(topics[name] for name in sorted(topics))[:8000]
    ids = Tokenizer(exact).encode(text)[:1020].tolist()
    with torch.no_grad():
        expected = oracle(torch.tensor([ids])).logits[0]
    assert (all_logits(exact, ids) - expected).abs().max() < 1e-3

    answer = answer_alone(exact, ids[:40], do_sample=False, max_new_tokens=64)
    assert (len(answer), answer) == (64, greedy(oracle, ids[:40], 64))

    near = all_logits(Model(cache.built(smollm2)), ids).log_softmax(1)
    expected = expected.log_softmax(1)
    assert 0 < (expected.exp() * (expected - near)).sum(1).mean() <= 0.004
