"""Says what a built model holds."""

from collections import Counter
from pathlib import Path
from typing import Any

from .. import _folder
from .._weights_layout import KINDS, entries, mapped
from ..api.model import Model

_MATRIX_KINDS = KINDS[:4]
_COMPANIONS = ".shifts", "output_draft"


def describe(folder: Path) -> dict[str, Any]:
    # Loading checks every entry, so the table of contents can be trusted below.
    model = Model(folder, threads=1)
    card, weights = _folder.read_card(folder), folder / _folder.WEIGHTS
    listed = list(entries(mapped(weights)))
    matrices = (each for each in listed if each.kind in _MATRIX_KINDS)
    stored: Counter[str] = Counter()
    for entry in listed:
        stored[entry.kind if entry.kind in _MATRIX_KINDS else "vectors"] += entry.size
    windows = Counter(int(each.number) for each in listed if each.name.endswith(".window"))
    return {
        "folder": str(folder),
        "type": card.type,
        "architecture": card.architecture,
        "precision": card.precision,
        "parameters": card.parameters,
        "sizes": card.sizes,
        "windows": [f"{tokens} tokens in {count} layers" for tokens, count in windows.items()],
        "tied_output": all(each.name != "output" for each in listed),
        "matrices": dict(Counter(m.kind for m in matrices if not m.name.endswith(_COMPANIONS))),
        "bytes": {"file": weights.stat().st_size, **dict(stored.most_common())},
        "cache_bytes_per_token": model._loaded.native.cache_bytes_per_token,
        "tokenizer": (folder / _folder.TOKENIZER).is_file(),
        "chat_template": (folder / _folder.CHAT_TEMPLATE).is_file(),
        "media": list(card.media),
        "special_tokens": card.special_tokens,
        "eos_token_ids": card.eos_token_ids,
        "search": card.search,
        "notes": card.notes,
    }
