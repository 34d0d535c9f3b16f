"""Tells a tokenizer file's format from how it starts."""

import codecs
import re
from typing import Literal

from .compiled import MAGIC

Format = Literal["json", "compiled", "tiktoken", "tekken", "sentencepiece", "llama2c"]
HEAD_SIZE = 4096


def detect(head: bytes) -> Format | None:
    text = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if head.startswith(MAGIC):
        return "compiled"
    if re.match(rb"\n[\x01-\x7f]\n", head) and b"\x15" in head:
        return "sentencepiece"
    if head[2:4] == b"\0\0" or head[3:4] + head[6:8] == b"\0\0\0":
        return "llama2c"
    if text.startswith(b"{"):
        return "tekken" if re.search(rb'"(default_vocab_size|token_bytes)"\s*:', text) else "json"
    return "tiktoken" if re.match(rb"[A-Za-z0-9+/]+=*[ \t]+\d+\s", text) else None
