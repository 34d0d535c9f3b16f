"""The workloads of spoke-runtime: SmolLM2 on real prose, Whisper hearing and SmolVLM seeing."""

import functools
import os
from functools import partial
from unittest import mock

import numpy as np

import fresh_process
import inputs
from spoke_runtime import (
    Engine,
    Generator,
    GeneratorParams,
    Model,
    Request,
    Tokenizer,
    supported_isas,
)
from workload import InputUnavailableError, Trial, Workload

_PINS = inputs.WEIGHTS[inputs.SMOLLM2], inputs.SPHINX_SHA256


def prefill(precision: str, length: int, isa: str = "", threads: int | None = 1) -> Trial:
    """Read a prompt into an empty cache."""
    model, ids = _model(precision, isa, threads), _ids(length)

    def call(generator: Generator) -> int:
        generator.append_tokens(ids)
        return generator.token_count()

    return Trial(call, lambda: Generator(model, GeneratorParams(model)), length, "tokens")


def decode(precision: str, steps: int, isa: str = "", threads: int | None = 1) -> Trial:
    """Choose one greedy token after another."""
    model = _model(precision, isa, threads)
    generator = Generator(model, _params(model, 8 + 1 + steps))
    generator.append_tokens(_ids(8))
    # The first token's logits come with the prompt.
    generator.generate_next_token()

    def call(_: None) -> int:
        for _step in range(steps):
            generator.generate_next_token()
        return generator.token_count()

    return Trial(call, lambda: generator.rewind_to(8 + 1), steps, "tokens")


def first_token(precision: str) -> Trial:
    """Go from a question to the first text of its answer, through the chat template."""
    model = _model(precision, "", None)
    return Trial(lambda _: next(model.generate("What is a wheel?", do_sample=False)))


def batch(precision: str, count: int, steps: int) -> Trial:
    """Let an engine answer requests that have no prefix in common, after their first tokens."""
    model, ids = _model(precision, "", None), _ids(4 * count)

    def reset() -> Engine:
        engine = Engine(model)
        for first in range(0, len(ids), 4):
            request = Request(_params(model, 4 + 1 + steps))
            request.add_tokens(ids[first : first + 4])
            engine.add_request(request)
        for _ in range(count):
            engine.step()
        return engine

    return Trial(lambda engine: len(list(iter(engine.step, None))), reset, count * steps, "tokens")


def load(precision: str) -> Trial:
    """Map and check a built model, and its tokenizer."""
    folder = inputs.built(inputs.SMOLLM2, precision)
    return Trial(lambda _: Tokenizer(Model(folder)))


def memory(precision: str) -> Trial:
    """Load the model and answer a question, in a new process."""
    code = """
import sys, spoke_runtime
model = spoke_runtime.Model(sys.argv[1])
list(model.generate("What is a wheel?", do_sample=False, max_new_tokens=16))
"""
    folder = str(inputs.built(inputs.SMOLLM2, precision))
    return Trial(lambda _: fresh_process.peak_memory(code, folder))


def hear(steps: int) -> Trial:
    """Encode a window of sound, and write tokens for it. The work does not depend on the sound."""
    features = np.random.default_rng(0).standard_normal((1, 80, 3000), np.float32)
    prompt = "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>"
    return _with_media(inputs.WHISPER, prompt, {"audio_features": features}, steps)


def see() -> Trial:
    """Go from one tile of an image to the first token after it."""
    pixels = np.random.default_rng(0).standard_normal((1, 3, 512, 512), np.float32)
    return _with_media(inputs.SMOLVLM, "<image>" * 64 + "What is it?", {"pixel_values": pixels}, 1)


def _with_media(name: str, prompt: str, arrays: dict, steps: int) -> Trial:
    if not hasattr(Generator, "set_inputs"):
        raise InputUnavailableError("this spoke-runtime takes text only")
    model = Model(inputs.built(name, "int8"), 1)
    ids = Tokenizer(model).encode(prompt)

    def call(generator: Generator) -> int:
        generator.set_inputs({"input_ids": ids, **arrays})
        for _step in range(steps):
            generator.generate_next_token()
        return generator.token_count()

    return Trial(call, lambda: Generator(model, _params(model, len(ids) + steps)))


@functools.cache
def _model(precision: str, isa: str, threads: int | None) -> Model:
    with mock.patch.dict(os.environ, {"SPOKE_ISA": isa} if isa else {}):
        return Model(inputs.built(inputs.SMOLLM2, precision), threads)


def _ids(length: int) -> list[int]:
    text = inputs.text("prose")[: 20 * length]
    return Tokenizer(_model("int4", "", 1)).encode(text)[:length].tolist()


def _params(model: Model, length: int) -> GeneratorParams:
    params = GeneratorParams(model)
    params.set_search_options(do_sample=False, min_length=length, max_length=length)
    # A greedy text soon repeats itself, and drafts would then be most of the speed.
    if "prompt_lookup_num_tokens" in params.get_search_options():
        params.set_search_options(prompt_lookup_num_tokens=0)
    return params


def _workload(name: str, variant: str, label: str, prepare: partial[Trial]) -> Workload:
    metric = "bytes" if name == "memory" else "seconds"
    return Workload(f"{name}[smollm2-{prepare.args[0]}{variant}]", label, prepare, _PINS, metric)


WORKLOADS = [
    *(
        _workload(name, "", label, partial(function, precision, *sizes))
        for precision in ("int4", "int8")
        for name, label, function, *sizes in (
            ("prefill", "one thread", prefill, 128),
            ("decode", "one thread", decode, 16),
            ("first_token", "all threads", first_token),
            ("batch", "8 requests, all threads", batch, 8, 8),
            ("load", "with the tokenizer", load),
            ("memory", "process's peak", memory),
        )
    ),
    *(
        _workload(name, f"-{isa}{suffix}", "short", partial(function, "int4", size, isa, threads))
        for name, function, size in (("prefill", prefill, 16), ("decode", decode, 4))
        for isa in supported_isas()
        for suffix, threads in (("-1-thread", 1), ("-all-threads", None))
    ),
    Workload(
        "hear[whisper-tiny-int8]",
        "30 seconds, one thread",
        partial(hear, 32),
        (inputs.WEIGHTS[inputs.WHISPER],),
    ),
    Workload(
        "see[smolvlm-int8]", "one tile, one thread", partial(see), (inputs.WEIGHTS[inputs.SMOLVLM],)
    ),
]
