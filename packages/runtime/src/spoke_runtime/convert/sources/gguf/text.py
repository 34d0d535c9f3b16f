"""Reads a GGUF file's tokenizer, chat template, special tokens and search options."""

from typing import Any

from ....decoding.options import SAMPLING
from ..framing import frame
from ..search_defaults import usable_search
from ..source import Text
from .file import Metadata
from .tokenizer import adds_bos, read_tokenizer

_ROLES = {"bos": "bos", "eos": "eos", "unk": "unknown", "pad": "padding"}
# The file keeps one id where generation_config.json had a list, so the others are told by name.
_ENDS = (
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|end|>",
    "<end_of_turn>",
    "<|endoftext|>",
    "<|end_of_text|>",
)
_OWN_ENDS = {
    "glm": ("<|endoftext|>", "<|user|>", "<|observation|>"),
    # Its <|end|> only closes the reasoning that comes before the answer.
    "gpt_oss": ("<|endoftext|>", "<|return|>", "<|call|>"),
}
_SEARCH = {
    "temperature": ("temp", float),
    "top_k": ("top_k", int),
    "top_p": ("top_p", float),
    "min_p": ("min_p", float),
    "repetition_penalty": ("penalty_repeat", float),
}
_UNSUPPORTED: dict[str, type[int | float]] = {"mirostat": int, "xtc_probability": float}


def read_text(metadata: Metadata, config: dict[str, Any], notes: list[str]) -> Text:
    given = metadata.under("tokenizer.ggml")
    tokens = given.items("tokens", str) if given.is_list("tokens") else []
    if tokens and len(tokens) != config["vocab_size"]:
        raise given.fault("tokens", f"has {len(tokens)} items, not {config['vocab_size']}")

    def id_of(name: str) -> int | None:
        id = given.optional(f"{name}_token_id", int)
        # Old files write -1 for none, signed or not.
        return id if id is not None and 0 <= id < config["vocab_size"] else None

    ids = {role: id_of(name) for role, name in _ROLES.items()}
    ends = [ids["eos"], id_of("eot"), id_of("eom")]
    tokenizer = read_tokenizer(given, config["model_type"], notes)
    if tokenizer is not None:
        adds_eos = given.get("add_eos_token", bool, False)
        frame(tokenizer, ids["bos"] if adds_bos(given) else None, ids["eos"] if adds_eos else None)
        names = _OWN_ENDS.get(config["model_type"], _ENDS)
        added = tokenizer.get_added_tokens_decoder()
        ends += [id for id, token in added.items() if token.content in names]
    if metadata.is_list("tokenizer.chat_templates"):
        listed = metadata.items("tokenizer.chat_templates", str)
        if others := [name for name in listed if name != "tool_use"]:
            notes.append(f"These chat templates are left out: {', '.join(others)}.")
    return Text(
        tokenizer,
        metadata.optional("tokenizer.chat_template", str),
        bos_token_id=ids["bos"],
        pad_token_id=ids["pad"],
        eos_token_ids=[id for id in dict.fromkeys(ends) if id is not None],
        special_tokens={
            f"{role}_token": tokens[id] for role, id in ids.items() if tokens and id is not None
        },
        search=usable_search(_search(metadata.under("general.sampling")), notes),
        tool_template=metadata.optional("tokenizer.chat_template.tool_use", str),
    )


def _search(given: Metadata) -> dict[str, Any]:
    for key, kind in _UNSUPPORTED.items():
        if given.optional(key, kind):
            raise given.fault(key, "would change the text, and is not supported")
    options: dict[str, Any] = {
        name: given.optional(key, kind) for name, (key, kind) in _SEARCH.items()
    }
    # They were decimals before they were stored in single precision.
    search = {name: round(value, 6) for name, value in options.items() if value is not None}
    # The file has no such switch: llama.cpp always samples.
    return search | {"do_sample": True} if search.keys() & SAMPLING else search
