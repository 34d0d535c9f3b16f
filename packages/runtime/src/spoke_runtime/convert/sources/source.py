"""A published model, whatever its format, in the terms of a Hugging Face checkpoint."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spoke_tokenizers import Tokenizer

from ..tensors import Tensors


@dataclass(frozen=True)
class Text:
    """What turns text into ids and back, and how the publisher would have it generated."""

    tokenizer: Tokenizer | None
    chat_template: str | None
    bos_token_id: int | None
    pad_token_id: int | None
    eos_token_ids: list[int]
    special_tokens: dict[str, str]
    search: dict[str, Any] = field(default_factory=dict)
    # It takes the place of the chat template where there are tools.
    tool_template: str | None = None


@dataclass(frozen=True)
class Source:
    """`quantization` names the format of the matrices that come as blocks."""

    config_file: Path
    config: dict[str, Any]
    tensors: Tensors
    text: Text
    notes: list[str]
    quantization: str | None = None
