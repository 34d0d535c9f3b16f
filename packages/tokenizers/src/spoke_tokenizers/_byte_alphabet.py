"""The 256 printable characters with which byte-level vocabularies spell bytes."""

import codecs
import itertools


def _alphabet() -> str:
    stand_ins = map(chr, itertools.count(256))
    characters = map(chr, range(256))
    return "".join(c if c.isprintable() and c != " " else next(stand_ins) for c in characters)


ALPHABET = _alphabet()


def spell(token: bytes) -> str:
    return codecs.charmap_decode(token, "strict", ALPHABET)[0]
