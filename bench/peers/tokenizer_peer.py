"""One library's side of tokenizer.py. It runs in that library's own environment.

Usage: LIBRARY TOKENIZER DOCUMENTS batch|calls. It loads the tokenizer, and prints as JSON the
seconds that one first pass took: over a text in 4 KB documents, or in short calls and decoding.
"""

import base64
import gc
import hashlib
import json
import sys
import time
from array import array
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

SHORT_CALLS, SHORT_CHARACTERS = 5000, 48


class Loaded(NamedTuple):
    """Each is the library's fastest call for its job, with no special tokens added."""

    batch: Callable[[list[str]], Any]
    # Not timed: turns what `batch` returned into the ids of each document.
    unpack: Callable[[Any], Iterable[Iterable[int]]]
    to_list: Callable[[str], list[int]]
    decode: Callable[[list[int]], object]


def unpack_flat(ids: memoryview, starts: memoryview) -> list[memoryview]:
    return [ids[start:end] for start, end in pairwise(starts)]


def unpack_bytes(result: tuple[bytes, bytes]) -> list[memoryview]:
    return unpack_flat(memoryview(result[0]).cast("I"), memoryview(result[1]).cast("Q"))


def spoke(module: Any, path: str) -> Loaded:
    is_json_or_compiled = path.endswith((".json", ".spoke"))
    load = (
        module.Tokenizer.from_file if is_json_or_compiled else module.Tokenizer.from_sentencepiece
    )
    tokenizer = load(path)
    return Loaded(
        partial(tokenizer.encode_ids, threads=1),
        lambda result: unpack_flat(*result),
        lambda text: tokenizer.encode(text, add_special_tokens=False).ids,
        tokenizer.decode,
    )


def tokenizers(module: Any, path: str) -> Loaded:
    tokenizer = module.Tokenizer.from_file(path).compile()
    return Loaded(
        partial(tokenizer.encode_batch, add_special_tokens=False),
        lambda encodings: [each.ids for each in encodings],
        lambda text: tokenizer.encode(text, add_special_tokens=False).ids,
        tokenizer.decode,
    )


def gigatoken(module: Any, path: str) -> Loaded:
    load = module.Tokenizer if path.endswith(".json") else module.Tokenizer.from_sentencepiece
    tokenizer = load(path)
    return Loaded(
        partial(tokenizer.encode_batch, parallel=False),
        lambda ragged: ragged.tolist(),
        lambda text: tokenizer.encode(text).tolist(),
        lambda ids: tokenizer.decode(ids).decode(errors="replace"),
    )


def fastokens(module: Any, path: str) -> Loaded:
    tokenizer = module.Tokenizer.from_file(path)
    return Loaded(
        tokenizer.encode_batch_flat,
        unpack_bytes,
        lambda text: tokenizer.encode(text).ids,
        tokenizer.decode,
    )


def nanotoken(module: Any, path: str) -> Loaded:
    tokenizer = module.Tokenizer(path)
    return Loaded(
        partial(tokenizer.encode_batch, add_special_tokens=False, parallel=False),
        lambda ragged: ragged.to_list(),
        lambda text: tokenizer.encode(text, add_special_tokens=False).tolist(),
        tokenizer.decode,
    )


def splintr(module: Any, path: str) -> Loaded:
    """Its flat batch always has the template's tokens, which are cut off afterwards."""
    tokenizer = module.from_json(path)
    start = tokenizer.encode("a").index(tokenizer.encode_raw("a")[0])
    after = len(tokenizer.encode("a")) - len(tokenizer.encode_raw("a")) - start
    return Loaded(
        tokenizer.encode_batch_flat,
        lambda result: [ids[start : len(ids) - after] for ids in unpack_bytes(result)],
        tokenizer.encode_raw,
        tokenizer.decode,
    )


def sentencepiece(module: Any, path: str) -> Loaded:
    processor = module.SentencePieceProcessor(model_file=path)
    return Loaded(
        partial(processor.encode, num_threads=1), iter, processor.encode, processor.decode
    )


def tiktoken(module: Any, path: str) -> Loaded:
    pattern = Path(path).with_suffix(".pattern").read_text(encoding="utf-8")
    lines = map(bytes.split, Path(path).read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    encoding = module.Encoding("peer", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return Loaded(
        # Its batch calls are thread pools that return lists, which only adds work on one core.
        lambda texts: list(map(encoding.encode_to_numpy, texts)),
        lambda arrays: [ids.tolist() for ids in arrays],
        encoding.encode_ordinary,
        encoding.decode,
    )


LOADERS = {
    "spoke_tokenizers": spoke,
    **{each.__name__: each for each in (tokenizers, gigatoken, fastokens, nanotoken, splintr)},
    **{each.__name__: each for each in (sentencepiece, tiktoken)},
}


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    gc.collect()
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def first_pass(loaded: Loaded, texts: list[str]) -> dict[str, object]:
    seconds, result = timed(lambda: loaded.batch(texts))
    digests = [hashlib.sha256(array("I", ids)).hexdigest()[:16] for ids in loaded.unpack(result)]
    return {"batch": seconds, "digests": digests}


def calls(loaded: Loaded, texts: list[str]) -> dict[str, object]:
    whole = "".join(texts)
    starts = range(0, min(len(whole), SHORT_CALLS * SHORT_CHARACTERS), SHORT_CHARACTERS)
    lines = [whole[start : start + SHORT_CHARACTERS] for start in starts]
    short, short_lists = timed(lambda: list(map(loaded.to_list, lines)))
    short_decode, _ = timed(lambda: list(map(loaded.decode, short_lists)))
    lists = list(map(loaded.to_list, texts[:250]))
    decode, _ = timed(lambda: list(map(loaded.decode, lists)))
    size = sum(len(text.encode()) for text in texts[:250])
    return {"short": short / len(lines), "back": short_decode / len(lines), "decode": decode / size}


def main() -> None:
    name, tokenizer, documents, job = sys.argv[1:]
    module, texts = import_module(name), json.loads(Path(documents).read_bytes())
    load, loaded = timed(partial(LOADERS[name], module, tokenizer))
    # Some libraries import others in their first call.
    loaded.decode(loaded.to_list("a"))
    loaded.batch(["a"])
    gc.disable()
    answer = (calls if job == "calls" else first_pass)(loaded, texts)
    print(json.dumps({"load": load, **answer}))


if __name__ == "__main__":
    main()
