"""Tokenizers and lexicons that are small enough to work out on paper."""

import json

from spoke_knockout import Entry
from spoke_tokenizers import Tokenizer, decoders, models, pre_tokenizers


def byte_level(*merges):
    """Each merge is its parts with spaces between them."""
    listed = [tuple(merge.split()) for merge in merges]
    tokens = dict.fromkeys([*sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, listed)])
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, listed))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def lexicon(*words):
    """Each word has a hyphen at each boundary."""
    return [Entry.of(word.replace("-", ""), word.split("-")) for word in words]


def merges_of(tokenizer):
    return [" ".join(merge) for merge in json.loads(tokenizer.to_str())["model"]["merges"]]


def marked(entry, kind="morphemes"):
    return "".join("|" * (i in entry.reference(kind)) + c for i, c in enumerate(entry.word))
