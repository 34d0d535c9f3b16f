"""Says what a built model holds."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .. import _folder
from .._model import Model
from .weights_file import ENTRY, HEADER, KINDS

_MATRIX_KINDS = KINDS[:4]
_COMPANIONS = ".shifts", "output_draft"


class _Entry(NamedTuple):
    name: str
    kind: str
    size: int
    number: float


def describe(folder: Path) -> dict[str, Any]:
    # Loading checks every entry, so the table of contents can be trusted below.
    model = Model(folder, threads=1)
    card, weights = _folder.read_card(folder), folder / _folder.WEIGHTS
    entries = list(_entries(weights))
    matrices = (each for each in entries if each.kind in _MATRIX_KINDS)
    stored: Counter[str] = Counter()
    for entry in entries:
        stored[entry.kind if entry.kind in _MATRIX_KINDS else "vectors"] += entry.size
    windows = Counter(int(each.number) for each in entries if each.name.endswith(".window"))
    return {
        "folder": str(folder),
        "type": card.type,
        "architecture": card.architecture,
        "precision": card.precision,
        "parameters": card.parameters,
        "sizes": card.sizes,
        "windows": [f"{tokens} tokens in {count} layers" for tokens, count in windows.items()],
        "tied_output": all(each.name != "output" for each in entries),
        "matrices": dict(Counter(m.kind for m in matrices if not m.name.endswith(_COMPANIONS))),
        "bytes": {"file": weights.stat().st_size, **dict(stored.most_common())},
        "cache_bytes_per_token": model._native.cache_bytes_per_token,
        "tokenizer": (folder / _folder.TOKENIZER).is_file(),
        "chat_template": (folder / _folder.CHAT_TEMPLATE).is_file(),
        "special_tokens": card.special_tokens,
        "eos_token_ids": card.eos_token_ids,
        "search": card.search,
        "notes": card.notes,
    }


def _entries(weights: Path) -> Iterator[_Entry]:
    with weights.open("rb") as file:
        _, _, count, _, offset, _ = HEADER.unpack(file.read(HEADER.size))
        file.seek(offset)
        table = file.read(count * ENTRY.size)
    for name, kind, _, _, _, _, size, _, number in ENTRY.iter_unpack(table):
        yield _Entry(name.rstrip(b"\0").decode(), KINDS[kind], size, number)
