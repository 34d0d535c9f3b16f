"""One library's side of tokenizer.py. It runs in that library's own environment.

Each line of input is the path of a text file. It is answered by one line of JSON with a first pass
and a warm pass over that text.
"""

import functools
import gc
import hashlib
import json
import sys
import time
from array import array
from collections.abc import Callable, Iterable
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

DOCUMENT_BYTES = 4096
GPT2_PATTERN = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"


class Loaded(NamedTuple):
    encode: Callable[[list[str]], Any]
    # Not timed: turns what `encode` returned into the ids of each document.
    unpack: Callable[[Any], Iterable[Iterable[int]]]


def unpack_flat(ids: memoryview, starts: memoryview) -> list[memoryview]:
    return [ids[start:end] for start, end in pairwise(starts)]


def unpack_encodings(encodings: list[Any]) -> list[list[int]]:
    return [encoding.ids for encoding in encodings]


def load_spoke(path: str) -> Loaded:
    tokenizer = import_module("spoke_tokenizers").Tokenizer.from_file(path)
    encode = functools.partial(tokenizer.encode_ids, threads=1)
    return Loaded(encode, lambda result: unpack_flat(*result))


def load_tokenizers_1(path: str) -> Loaded:
    tokenizer = import_module("tokenizers").Tokenizer.from_file(path).compile()
    encode = functools.partial(tokenizer.encode_batch, add_special_tokens=False)
    return Loaded(encode, unpack_encodings)


def load_tokenizers_0(path: str) -> Loaded:
    tokenizer = import_module("tokenizers").Tokenizer.from_file(path)
    encode = functools.partial(tokenizer.encode_batch_fast, add_special_tokens=False)
    return Loaded(encode, unpack_encodings)


def load_gigatoken(path: str) -> Loaded:
    tokenizer = import_module("gigatoken").Tokenizer(path)
    encode = functools.partial(tokenizer.encode_batch, parallel=False)
    return Loaded(encode, lambda ragged: ragged.tolist())


def load_fastokens(path: str) -> Loaded:
    def unpack(result: tuple[bytes, bytes]) -> list[memoryview]:
        return unpack_flat(memoryview(result[0]).cast("I"), memoryview(result[1]).cast("Q"))

    return Loaded(import_module("fastokens").Tokenizer.from_file(path).encode_batch_flat, unpack)


def load_tiktoken(path: str) -> Loaded:
    document = json.loads(Path(path).read_bytes())
    special = {token["content"]: token["id"] for token in document["added_tokens"]}
    hidden = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
    to_latin_1 = dict(enumerate(hidden, start=256))
    ranks = {
        token.translate(to_latin_1).encode("latin-1"): token_id
        for token, token_id in document["model"]["vocab"].items()
        if token not in special
    }
    encoding = import_module("tiktoken").Encoding(
        "gpt2", pat_str=GPT2_PATTERN, mergeable_ranks=ranks, special_tokens=special
    )

    # Its batch calls are thread pools that return lists, which only adds work on one core.
    def encode(texts: list[str]) -> list[Any]:
        return [encoding.encode_to_numpy(text, allowed_special="all") for text in texts]

    return Loaded(encode, lambda arrays: [ids.tolist() for ids in arrays])


LOADERS = {
    "spoke": load_spoke,
    "tokenizers-1": load_tokenizers_1,
    "tokenizers-0": load_tokenizers_0,
    "gigatoken": load_gigatoken,
    "fastokens": load_fastokens,
    "tiktoken": load_tiktoken,
}


def documents(data: bytes) -> list[str]:
    texts = []
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + DOCUMENT_BYTES) + 1 or len(data)
        texts.append(data[start:end].decode())
        start = end
    return texts


def timed(loaded: Loaded, texts: list[str]) -> tuple[float, Any]:
    gc.collect()
    started = time.perf_counter()
    result = loaded.encode(texts)
    return time.perf_counter() - started, result


def measure(loaded: Loaded, path: Path) -> dict[str, object]:
    texts = documents(path.read_bytes())
    first, result = timed(loaded, texts)
    digests = [hashlib.sha256(array("I", ids)).hexdigest()[:16] for ids in loaded.unpack(result)]
    del result
    warm, _ = timed(loaded, texts)
    return {"first": first, "warm": warm, "digests": digests}


def main() -> None:
    loader, tokenizer_path = sys.argv[1:]
    gc.disable()
    for line in sys.stdin:
        sample = measure(LOADERS[loader](tokenizer_path), Path(json.loads(line)))
        print(json.dumps(sample), flush=True)


if __name__ == "__main__":
    main()
