"""Makes a tokenizer of SentencePiece's pieces, with the tokens that a publisher added to them."""

import struct
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from spoke_tokenizers import AddedToken, Tokenizer, TokenizerFileError

# The kinds of piece. GGUF has the same numbers.
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)

# The numbers of fields in sentencepiece_model.proto.
_PIECES, _TRAINER, _NORMALIZER = 1, 2, 3
_TEXT, _SCORE, _KIND = 1, 2, 3
_MODEL_TYPE, _BYTE_FALLBACK = 3, 35
_ADDS_SPACE, _SQUEEZES = 3, 4
_BPE = 2


def of_pieces(
    pieces: Iterable[tuple[str, float, int]], has_bytes: bool, adds_space: bool, squeezes: bool
) -> Tokenizer:
    """Return a BPE tokenizer. A piece is its text, its score and its kind."""
    trainer = _field(_MODEL_TYPE, _BPE) + _field(_BYTE_FALLBACK, has_bytes)
    normalizer = _field(_ADDS_SPACE, adds_space) + _field(_SQUEEZES, squeezes)
    listed = b"".join(_piece(*each) for each in pieces)
    return _load(listed + _field(_TRAINER, trainer) + _field(_NORMALIZER, normalizer))


def of_file(path: Path, added: Mapping[int, AddedToken]) -> Tokenizer:
    """An added token takes the place of the piece that has its id, or follows the last piece."""
    pieces, settings = _split(path.read_bytes())
    if any(not 0 <= id < 2 * len(pieces) + len(added) for id in added):
        raise ValueError("an added token's id is far from its pieces")
    for id in range(len(pieces), max(added, default=0) + 1):
        pieces.append(_piece(f"[PAD{id}]", 0, UNUSED))
    for id, token in added.items():
        if _field(_TEXT, token.content.encode()) not in pieces[id]:
            pieces[id] = _piece(token.content, 0, CONTROL if token.special else USER_DEFINED)
    tokenizer = _load(b"".join(pieces) + settings)
    tokenizer.add_tokens(list(added.values()))
    return tokenizer


def _load(content: bytes) -> Tokenizer:
    # Only this format keeps the ties between scores, which decide how runs of spaces are split.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tokenizer.model")
        path.write_bytes(content)
        try:
            tokenizer = Tokenizer.from_sentencepiece(path)
        except TokenizerFileError as error:
            raise ValueError(str(error).removeprefix(f"{path}: ")) from error
    # A chat template writes control tokens as text.
    tokenizer.encode_special_tokens = False
    return tokenizer


def _split(content: bytes) -> tuple[list[bytes], bytes]:
    pieces, start = [], 0
    while content[start : start + 1] == _varint(_PIECES << 3 | 2):
        size, end = 0, start + 1
        for place, byte in enumerate(content[end : end + 4]):
            size, end = size | (byte & 127) << 7 * place, end + 1
            if byte < 128:
                break
        pieces.append(content[start : end + size])
        start = end + size
    if not pieces:
        raise ValueError("it is not a SentencePiece model")
    return pieces, content[start:]


def _piece(text: str, score: float, kind: int) -> bytes:
    fields = _field(_TEXT, text.encode()), _field(_SCORE, float(score)), _field(_KIND, kind)
    return _field(_PIECES, b"".join(fields))


def _field(number: int, value: bytes | float) -> bytes:
    if isinstance(value, bytes):
        return _varint(number << 3 | 2) + _varint(len(value)) + value
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    return _varint(number << 3) + _varint(value)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
