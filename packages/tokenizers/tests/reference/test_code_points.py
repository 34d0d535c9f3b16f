"""The Unicode tables agree with tokenizers 0.23.3 on every code point."""

import sys
import unicodedata

import pytest
from test_components import build

import spoke_tokenizers
from spoke_tokenizers.patterns import known

tokenizers = pytest.importorskip("tokenizers")

# Planes 4 to 13 are unassigned, and 15 and 16 are private, so their ends stand for them.
CODES = [
    *range(0xD800),
    *range(0xE000, 0x40100),
    *range(0xDFF00, 0xE0200),
    *range(0xEFF00, 0xF0100),
]
CODES += range(sys.maxunicode - 0x100, sys.maxunicode + 1)
MARKS = [chr(code) for code in CODES if unicodedata.combining(chr(code))]


def in_texts(template):
    probes = [template.replace("?", chr(code)) for code in CODES]
    return ["".join(probes[start : start + 64]) for start in range(0, len(probes), 64)]


@pytest.mark.parametrize(
    "code",
    [
        *("NFD()", "NFKC()", "Lowercase()", "StripAccents()", "Nmt()", "Precompiled(charsmap())"),
        "BertNormalizer(True, True, True, False)",
        "Sequence([NFKD(), NFC()])",
    ],
)
def test_normalizer(code):
    ours, theirs = (build(each, "normalizers", code) for each in (spoke_tokenizers, tokenizers))
    pairs = [f"a{mark}\u0323\u0301\u05b0{mark}" for mark in MARKS]
    for text in in_texts("ª? ?ª ") + pairs:
        assert ours.normalize_str(text) == theirs.normalize_str(text), f"from U+{ord(text[1]):04X}"


@pytest.mark.parametrize(
    ("code", "template"),
    [
        ("ByteLevel()", "a?1?!"),
        ("BertPreTokenizer()", "a?"),
        ("Digits()", "a?"),
        ("Whitespace()", "a?"),
        ("UnicodeScripts()", "?1?a"),
        (f"Split(Regex({known.NAMED['o200k_base']!r}), 'isolated')", "a?a ?A1!!?1"),
    ],
    ids=lambda text: text[:16],
)
def test_pre_tokenizer(code, template):
    def words(package):
        tokenizer = package.Tokenizer(package.models.WordLevel({"<unk>": 0}))
        tokenizer.pre_tokenizer = build(package, "pre_tokenizers", code)
        return (encoding.offsets for encoding in tokenizer.encode_batch(texts))

    texts = in_texts(template)
    for text, ours, theirs in zip(texts, words(spoke_tokenizers), words(tokenizers), strict=True):
        assert ours == theirs, ascii(text[:2])
