"""A built model's folder: the names of its files, and what model.json holds."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import ModelError, naming

VERSION = 1
CARD = "model.json"
WEIGHTS = "weights.bin"
# These three are absent if the source had none.
TOKENIZER = "tokenizer.spoke"
CHAT_TEMPLATE = "chat_template.jinja"
TOOL_TEMPLATE = "tool_use.jinja"
# The encoder of each kind of media that the model takes.
ENCODERS = {"images": "images.bin", "audio": "audio.bin"}
# It marks a folder from onnxruntime-genai's builder.
GENAI_CONFIG = "genai_config.json"


@dataclass(frozen=True)
class Card:
    """What the core does not need to know.

    `special_tokens` are a chat template's variables, such as `bos_token`. `search` holds the
    publisher's search options, and `notes` what the builder left out or changed. `sizes` repeats
    the core's layers, heads and widths, by which an adapter's packed matrices are split. `media`
    has the settings of each encoder's tower.
    """

    type: str
    architecture: str
    precision: str
    parameters: int
    bos_token_id: int | None
    pad_token_id: int | None
    eos_token_ids: list[int]
    special_tokens: dict[str, str]
    search: dict[str, Any]
    notes: list[str]
    sizes: dict[str, int]
    media: dict[str, dict[str, Any]]


_KINDS: dict[str, Any] = {
    "eos_token_ids": list,
    "special_tokens": dict,
    "search": dict,
    "notes": list,
    "sizes": dict,
    "media": dict,
}


def read_object(path: Path) -> dict[str, Any]:
    with naming(path, OSError):
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict):
            raise ValueError("it is not a JSON object")
    return document


def read_card(folder: Path) -> Card:
    if not (folder / CARD).is_file():
        raise ModelError(f"{folder} has no {CARD}: make a model with `spoke-runtime build`")
    document: dict[str, Any] = {"media": {}} | read_object(folder / CARD)
    with naming(folder / CARD):
        if (version := document.get("version")) != VERSION:
            raise ValueError(f"it has version {version!r}, and this spoke-runtime reads {VERSION}")
        for field in dataclasses.fields(Card):
            if not isinstance(document.get(field.name, ...), _KINDS.get(field.name, field.type)):
                raise ValueError(f"{field.name} is missing or damaged")
        for name, values, kind in (
            ("eos_token_ids", document["eos_token_ids"], int),
            ("special_tokens", document["special_tokens"].values(), str),
            ("notes", document["notes"], str),
            ("sizes", document["sizes"].values(), int),
            ("media", document["media"].values(), dict),
        ):
            if not all(isinstance(each, kind) for each in values):
                raise ValueError(f"{name} is damaged")
    return Card(**{field.name: document[field.name] for field in dataclasses.fields(Card)})


def write_card(folder: Path, card: Card) -> None:
    document = {"version": VERSION, **dataclasses.asdict(card)}
    (folder / CARD).write_text(json.dumps(document, indent=2) + "\n", encoding="ascii")
