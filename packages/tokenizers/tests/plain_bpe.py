"""Byte-level BPE in plain Python, written from the rules. It shares nothing with the package."""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

Pair = tuple[bytes, bytes]

CONTRACTIONS = ("'s", "'t", "'re", "'ve", "'m", "'ll", "'d")
BYTES = [bytes([byte]) for byte in range(256)]


def kind(character: str) -> str:
    if character in "\t\n\v\f\r\x85":
        return "Z"
    major = unicodedata.category(character)[0]
    return major if major in "LNZ" else "other"


def word_end(text: str, start: int) -> int:
    for contraction in CONTRACTIONS:
        if text.startswith(contraction, start):
            return start + len(contraction)
    end = start + 1 if text[start] == " " and start + 1 < len(text) else start
    run = kind(text[end])
    while end < len(text) and kind(text[end]) == run:
        end += 1
    leaves_last_space = run == "Z" and end < len(text) and end - start > 1
    return end - 1 if leaves_last_space else end


def words(text: str) -> Iterator[bytes]:
    start = 0
    while start < len(text):
        end = word_end(text, start)
        yield text[start:end].encode()
        start = end


def join_first(parts: list[bytes], pair: Pair) -> list[bytes]:
    index = list(itertools.pairwise(parts)).index(pair)
    return [*parts[:index], b"".join(pair), *parts[index + 2 :]]


def train(text: str, merge_count: int) -> list[Pair]:
    split = [[BYTES[byte] for byte in word] for word in dict.fromkeys(words(text))]
    merges: list[Pair] = []
    while len(merges) < merge_count:
        counts = Counter(pair for parts in split for pair in itertools.pairwise(parts))
        best = max(counts, key=counts.__getitem__)
        merges.append(best)
        for parts in split:
            while best in itertools.pairwise(parts):
                parts[:] = join_first(parts, best)
    return merges


class PlainBpe:
    """A byte's id is its value, and merged tokens follow in order."""

    def __init__(self, merges: Sequence[Pair]) -> None:
        self.merges = merges
        self.ranks = {pair: rank for rank, pair in enumerate(merges)}
        tokens = dict.fromkeys([*BYTES, *(left + right for left, right in merges)])
        self.ids = {token: token_id for token_id, token in enumerate(tokens)}

    def encode_word(self, word: bytes) -> list[int]:
        parts = [BYTES[byte] for byte in word]
        while pairs := [pair for pair in itertools.pairwise(parts) if pair in self.ranks]:
            parts = join_first(parts, min(pairs, key=self.ranks.__getitem__))
        return [self.ids[part] for part in parts]

    def encode(self, text: str) -> list[int]:
        return [token_id for word in words(text) for token_id in self.encode_word(word)]
