"""Keeps those of a publisher's search options that the runtime can use."""

from typing import Any

from ...decoding.options import SearchOptions

# Beams give way to sampling, and the others depend on both.
_LATE = {"num_beams": 1, "diversity_penalty": 2, "num_return_sequences": 2}


def usable_search(given: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    """A default must not make the model unusable, so any other is left out, with a note."""
    # vLLM keeps all tokens for a top_k of -1.
    wanted = given | {"top_k": 0} if given.get("top_k") == -1 else given
    options, left = SearchOptions(), []
    for name in sorted(wanted, key=lambda name: _LATE.get(name, 0)):
        try:
            changed = options.updated({name: wanted[name]})
            changed.check_together()
            options = changed
        except ValueError:
            left.append(name)
    if left:
        notes.append(f"These search options are left out: {', '.join(left)}.")
    return {name: value for name, value in wanted.items() if name not in left}
