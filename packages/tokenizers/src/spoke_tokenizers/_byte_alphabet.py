"""The 256 printable characters with which byte-level vocabularies spell bytes."""

import itertools


def _alphabet() -> str:
    stand_ins = map(chr, itertools.count(256))
    characters = map(chr, range(256))
    return "".join(c if c.isprintable() and c != " " else next(stand_ins) for c in characters)


ALPHABET = _alphabet()
_MEMBERS = frozenset(ALPHABET)
_TO_LATIN_1 = {ord(character): byte for byte, character in enumerate(ALPHABET)}


def token_bytes(token: str) -> bytes:
    """What a token decodes to. One with any other character stands for itself."""
    if _MEMBERS.issuperset(token):
        return token.translate(_TO_LATIN_1).encode("latin-1")
    return token.encode()
