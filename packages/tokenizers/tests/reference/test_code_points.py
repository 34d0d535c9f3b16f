"""The Unicode tables agree with tokenizers 0.23.3 on every code point."""

import json
import sys

import isa_process
import pytest
import sample_files
from plain_bpe import BYTES, PlainBpe

import spoke_tokenizers

tokenizers = pytest.importorskip("tokenizers")

CHARACTERS = [chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code <= 0xDFFF]


def in_texts(template: str) -> list[str]:
    probes = [template.replace("?", character) for character in CHARACTERS]
    return ["".join(probes[start : start + 256]) for start in range(0, len(probes), 256)]


def test_class_of_every_code_point() -> None:
    # A marker merges with the next byte only inside a word: "a" shows a letter and "1" a number.
    # "!" merges with the byte before it, which shows the other characters, and leaves whitespace.
    merges = [(marker, byte) for marker in (b"a", b"1") for byte in BYTES]
    merges += [(byte, b"!") for byte in BYTES]
    document = json.dumps(sample_files.document(PlainBpe(merges)))
    texts = in_texts("a?1?!")
    expected = tokenizers.Tokenizer.from_str(document).encode_batch_fast(texts)
    for isa in spoke_tokenizers.supported_isas():
        [batch] = isa_process.encode(isa, [(document, texts)])
        for text, ids, reference in zip(texts, batch, expected, strict=True):
            assert ids == reference.ids, f"{isa}, from U+{ord(text[1]):04X}"


def test_every_code_point_beside_an_added_token() -> None:
    document = json.dumps(sample_files.document(PlainBpe([])))
    # A word character stops the match, and whitespace is stripped.
    texts = in_texts("<w>?.")
    ours = spoke_tokenizers.Tokenizer.from_str(document)
    ours.add_tokens([spoke_tokenizers.AddedToken("<w>", single_word=True, rstrip=True)])
    theirs = tokenizers.Tokenizer.from_str(document)
    theirs.add_tokens([tokenizers.AddedToken("<w>", single_word=True, rstrip=True)])
    for text, reference in zip(texts, theirs.encode_batch_fast(texts), strict=True):
        assert ours.encode(text).ids == reference.ids, f"from U+{ord(text[3]):04X}"
