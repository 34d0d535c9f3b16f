"""Reads the search options that transformers would take from a checkpoint."""

from pathlib import Path
from typing import Any

from ..._errors import naming
from ..._folder import read_object
from ...decoding.options import NAMES

# transformers has no such options, so a key of that name means something else.
_OWN = "batch_size", "chunk_size", "logprobs", "past_present_share_buffer", "random_seed"
# Each would change the text, unless it has this value.
_UNSUPPORTED: dict[str, object] = {
    "constraints": [],
    "dola_layers": None,
    "force_words_ids": [],
    "guidance_scale": 1,
    "penalty_alpha": 0,
    "token_healing": False,
    "watermarking_config": None,
}
# Old versions of transformers wrote their own default into config.json.
_OLD_MAX_LENGTH = 20


def read_search(folder: Path, config: dict[str, Any]) -> dict[str, Any]:
    """Without a generation_config.json, they are those of `config`."""
    file = folder / "generation_config.json"
    if file.is_file():
        document = read_object(file)
    else:
        file, document = folder / "config.json", dict(config)
        if document.get("max_length") == _OLD_MAX_LENGTH:
            del document["max_length"]
    given = {key: value for key, value in document.items() if value is not None}
    with naming(file):
        _refuse_unsupported(given)
    if given.get("num_beam_groups", 1) == 1:
        given.pop("diversity_penalty", None)
    return known_options(given)


def known_options(given: dict[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in NAMES if given.get(name) is not None and name not in _OWN}


def _refuse_unsupported(given: dict[str, Any]) -> None:
    keys = [key for key, neutral in _UNSUPPORTED.items() if given.get(key, neutral) != neutral]
    if given.get("num_beam_groups", 1) not in (1, given.get("num_beams")):
        keys.append("num_beam_groups")
    # It selects contrastive search, but only in place of greedy search.
    if "penalty_alpha" in keys and given.get("do_sample"):
        keys.remove("penalty_alpha")
    if keys:
        raise ValueError(
            f"{keys[0]} is {given[keys[0]]!r}, which would change the text and is not supported. "
            "To generate without it, remove it from a copy of the model"
        )
