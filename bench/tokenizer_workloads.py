"""The workloads of spoke-tokenizers: GPT-2, and training, on real prose, code and translations."""

import functools
import os
from functools import partial
from unittest import mock

import fresh_process
import inputs
from spoke_tokenizers import Tokenizer, models, pre_tokenizers, supported_isas
from workload import Trial, Workload

_PINS = inputs.GPT2_SHA256, inputs.SPHINX_SHA256


def first_pass(kind: str, isa: str = "", threads: int | None = 1) -> Trial:
    """Encode text that the tokenizer has not seen. A second call would time only its word cache."""
    tokenizer, documents = _tokenizer(isa), inputs.documents(inputs.text(kind).encode())

    def reset() -> list[str]:
        tokenizer.reset_cache()
        # New strings too: Python keeps the UTF-8 form of one that has been encoded before.
        return [document.decode() for document in documents]

    return Trial(partial(tokenizer.encode_ids, threads=threads), reset, sum(map(len, documents)))


def warm(kind: str) -> Trial:
    """Encode the same strings again."""
    trial = first_pass(kind)
    texts = trial.reset()
    trial.call(texts)
    return Trial(trial.call, lambda: texts, trial.work)


def short_calls() -> Trial:
    """Encode 48 characters at a time to a list of ids, as a server would."""
    tokenizer, text = _tokenizer(), inputs.text("prose")
    lines = [text[start : start + 48] for start in range(0, 48_000, 48)]

    def call(_: None) -> list[list[int]]:
        return [tokenizer.encode(line).ids for line in lines]

    return Trial(call, work=len(lines), unit="calls")


def decode() -> Trial:
    """Turn lists of ids back into text."""
    tokenizer, documents = _tokenizer(), inputs.documents(inputs.text("prose").encode())
    lists = [tokenizer.encode(document.decode()).ids for document in documents]
    return Trial(lambda _: list(map(tokenizer.decode, lists)), work=sum(map(len, documents)))


def load() -> Trial:
    """Read tokenizer.json, up to the first id."""
    path = inputs.gpt2_file()
    return Trial(lambda _: Tokenizer.from_file(path).encode("a").ids)


def start() -> Trial:
    """Start Python and import the package."""
    return Trial(lambda _: fresh_process.run("import spoke_tokenizers; print('imported')"))


def memory() -> Trial:
    """Load the tokenizer and encode a text, in a new process."""
    code = """
import sys, spoke_tokenizers
tokenizer = spoke_tokenizers.Tokenizer.from_file(sys.argv[1])
tokenizer.encode_ids(sys.stdin.buffer.read().decode().splitlines(True), threads=1)
"""
    path, text = str(inputs.gpt2_file()), inputs.text("code").encode()
    return Trial(lambda _: fresh_process.peak_memory(code, path, feed=text))


def train(model: str, splitter: str) -> Trial:
    """Learn 8,000 tokens from the prose, on one thread."""
    text = inputs.text("prose")

    def call(lines: list[str]) -> int:
        tokenizer = Tokenizer(getattr(models, model)())
        tokenizer.pre_tokenizer = getattr(pre_tokenizers, splitter)()
        trainer = tokenizer.model.get_trainer()
        trainer.vocab_size, trainer.show_progress = 8000, False
        tokenizer.train_from_iterator(lines, trainer, threads=1)
        return tokenizer.get_vocab_size()

    return Trial(call, partial(text.splitlines, keepends=True), len(text.encode()))


@functools.cache
def _tokenizer(isa: str = "") -> Tokenizer:
    with mock.patch.dict(os.environ, {"SPOKE_ISA": isa} if isa else {}):
        tokenizer = Tokenizer.from_file(inputs.gpt2_file())
        tokenizer.encode("")
    return tokenizer


def _encoding(suffix: str, label: str, prepare: partial[Trial]) -> Workload:
    return Workload(f"encode_ids[gpt2-{prepare.args[0]}{suffix}]", label, prepare, _PINS)


WORKLOADS = [
    *(_encoding("", "first pass", partial(first_pass, kind)) for kind in inputs.TEXTS),
    *(_encoding("-warm", "warm", partial(warm, kind)) for kind in inputs.TEXTS),
    *(
        _encoding(f"-{isa}{suffix}", "first pass", partial(first_pass, "prose", isa, threads))
        for isa in supported_isas()
        for suffix, threads in (("-1-thread", 1), ("-all-threads", None))
    ),
    Workload("encode[gpt2-short]", "latency", partial(short_calls), _PINS),
    Workload("decode[gpt2-prose]", "from lists", partial(decode), _PINS),
    Workload("load[gpt2-json]", "to the first id", partial(load), _PINS),
    *(
        Workload(
            f"train[{model.lower()}-prose]",
            "one thread",
            partial(train, model, splitter),
            (inputs.SPHINX_SHA256,),
        )
        for model, splitter in (("BPE", "ByteLevel"), ("Unigram", "Metaspace"))
    ),
    Workload("import", "with Python's start", partial(start)),
    Workload("memory[gpt2-code]", "process's peak", partial(memory), _PINS, "bytes"),
]
