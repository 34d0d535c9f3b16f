"""Shows what goes into and comes out of each forward pass."""

import sys

import numpy as np
from numpy.typing import NDArray

_OPTIONS = dict.fromkeys(
    ["enabled", "model_input_values", "model_output_shapes", "model_output_values"], False
)


def set_log_options(**options: bool) -> None:
    """With `enabled=True`, write the chosen parts of each forward pass to standard error."""
    if unknown := sorted(options.keys() - _OPTIONS.keys()):
        raise ValueError(f"{unknown[0]!r} is not a log option: there are {', '.join(_OPTIONS)}")
    _OPTIONS.update(options)


def log_pass(ids: NDArray[np.int32], logits: NDArray[np.float32]) -> None:
    if not _OPTIONS["enabled"]:
        return
    parts = {
        "model_input_values": ids,
        "model_output_shapes": logits.shape,
        "model_output_values": logits,
    }
    for name, part in parts.items():
        if _OPTIONS[name]:
            print(f"{name}: {part}", file=sys.stderr)
