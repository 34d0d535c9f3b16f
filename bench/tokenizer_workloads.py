"""The workloads of spoke-tokenizers: GPT-2 on real prose, code and translations, on one thread."""

import functools

import inputs
from spoke_tokenizers import Tokenizer
from workload import Trial, Workload

DOCUMENT_BYTES = 4096


def first_pass(kind: str) -> Trial:
    """Encode text that the tokenizer has not seen. A second call would time only its word cache."""
    tokenizer, documents = _tokenizer(), _documents(kind)

    def reset() -> list[str]:
        tokenizer.reset_cache()
        # New strings too: Python keeps the UTF-8 form of one that has been encoded before.
        return [document.decode() for document in documents]

    call = functools.partial(tokenizer.encode_ids, threads=1)
    return Trial(call, reset, sum(map(len, documents)))


def warm(kind: str) -> Trial:
    """Encode the same strings again."""
    trial = first_pass(kind)
    texts = trial.reset()
    trial.call(texts)
    return Trial(trial.call, lambda: texts, trial.work)


WORKLOADS = [
    Workload(f"encode_ids[gpt2-{kind}{suffix}]", label, functools.partial(prepare, kind))
    for suffix, label, prepare in (("", "first pass", first_pass), ("-warm", "warm", warm))
    for kind in inputs.TEXTS
]


@functools.cache
def _tokenizer() -> Tokenizer:
    return Tokenizer.from_file(inputs.gpt2_file())


def _documents(kind: str) -> list[bytes]:
    """Cut a text at line ends into documents of about 4 KB."""
    data = inputs.text(kind).encode()
    documents, start = [], 0
    while start < len(data):
        end = data.find(b"\n", start + DOCUMENT_BYTES) + 1 or len(data)
        documents.append(data[start:end])
        start = end
    return documents
