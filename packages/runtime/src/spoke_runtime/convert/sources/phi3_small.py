"""The special tokens of Phi-3-small, which only its publisher's code lists."""

from typing import Any

RANKS = "cl100k_base.tiktoken"
_USED = {"endoftext": 100257, "system": 100261, "user": 100262, "assistant": 100263, "end": 100266}
_INHERITED = {
    "fim_prefix": 100258,
    "fim_middle": 100259,
    "fim_suffix": 100260,
    "endofprompt": 100276,
}
_PADDING = 100264, 100265, 100256, *range(100267, 100276), *range(100277, 100352)
_UNUSED = _INHERITED | {f"dummy_id_{number}": id for number, id in enumerate(_PADDING)}
SPECIAL_TOKENS = {f"<|{name}|>": id for name, id in (_USED | _UNUSED).items()}


def unused_ids(config: dict[str, Any]) -> list[int]:
    """Return the tokens that were never trained, and that the model's own code never chooses."""
    size = config.get("vocab_size", 100352)
    return sorted(id for id in _UNUSED.values() if isinstance(size, int) and id < size)
