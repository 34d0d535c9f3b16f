"""Reads a checkpoint's tokenizer, chat template, special tokens and search options."""

from pathlib import Path
from typing import Any

from spoke_tokenizers import AddedToken, Tokenizer, TokenizerFileError

from ..._errors import ModelError, naming
from ..._folder import read_object
from . import phi3_small
from .framing import frame
from .generation_config import read_search
from .lfs import refuse_pointer
from .search_defaults import usable_search
from .sentencepiece_pieces import of_file
from .source import Text

_TOOL_TEMPLATE = "additional_chat_templates/tool_use.jinja"
FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "generation_config.json",
    "chat_template.jinja",
    "chat_template.json",
    "preprocessor_config.json",
    "processor_config.json",
    _TOOL_TEMPLATE,
)
# Read where there is no tokenizer.json.
OTHER_TOKENIZERS = "tokenizer.model", "added_tokens.json", "tekken.json", phi3_small.RANKS


def read_text(config_file: Path, config: dict[str, Any], notes: list[str]) -> Text:
    folder = config_file.parent

    def optional(name: str) -> dict[str, Any]:
        return read_object(folder / name) if (folder / name).is_file() else {}

    options = optional("tokenizer_config.json")
    generation = optional("generation_config.json")
    special = _special_tokens(optional("special_tokens_map.json")) | _special_tokens(options)
    tokenizer = _tokenizer(folder, options, special, notes)

    def ids(role: str) -> list[int]:
        key = f"{role}_token_id"
        found = _ids(folder / "generation_config.json", generation, key)
        found = found or _ids(config_file, config, key)
        token = special.get(f"{role}_token")
        named = tokenizer.token_to_id(token) if tokenizer and token else None
        return found if named is None or named in found else [*found, named]

    search = read_search(folder, config)
    if config.get("model_type") == "phi3small":
        search = {"suppress_tokens": phi3_small.unused_ids(config)} | search
    template, for_tools = _chat_templates(folder, options | optional("chat_template.json"), notes)
    return Text(
        tokenizer,
        template,
        bos_token_id=next(iter(ids("bos")), None),
        pad_token_id=next(iter(ids("pad")), None),
        eos_token_ids=ids("eos"),
        special_tokens=special,
        search=usable_search(search, notes),
        tool_template=for_tools,
    )


def _ids(file: Path, document: dict[str, Any], key: str) -> list[int]:
    value = document.get(key)
    listed = value if isinstance(value, list) else [] if value is None else [value]
    if not all(type(each) is int for each in listed):
        raise ModelError(f"{file}: {key} is {value!r}, which is not an id or a list of ids")
    # Old checkpoints write -1 for none.
    return [each for each in listed if each >= 0]


def _special_tokens(document: dict[str, Any]) -> dict[str, str]:
    tokens = {
        key: value.get("content") if isinstance(value, dict) else value
        for key, value in document.items()
        if key.endswith("_token")
    }
    return {key: token for key, token in tokens.items() if isinstance(token, str)}


def _chat_templates(
    folder: Path, options: dict[str, Any], notes: list[str]
) -> tuple[str | None, str | None]:
    """Return the default template, and the one for tools."""
    named = {}
    for name, file in ("default", "chat_template.jinja"), ("tool_use", _TOOL_TEMPLATE):
        if (folder / file).is_file():
            with naming(folder / file, OSError):
                named[name] = (folder / file).read_text(encoding="utf-8-sig")
    given = None if "default" in named else options.get("chat_template")
    with naming(folder / "tokenizer_config.json", KeyError, TypeError):
        listed: Any = given if isinstance(given, list) else [{"name": "default", "template": given}]
        for each in listed:
            if not isinstance(template := each["template"], str | None):
                raise ValueError("chat_template is not text")
            if template:
                named.setdefault(each["name"], template.encode().decode())
        kept = named.pop("default", None), named.pop("tool_use", None)
        if named:
            notes.append(f"These chat templates are left out: {', '.join(named)}.")
    return kept


def _tokenizer(
    folder: Path, options: dict[str, Any], special: dict[str, str], notes: list[str]
) -> Tokenizer | None:
    names = "tokenizer.json", "tekken.json", "tokenizer.model", phi3_small.RANKS
    path = next((folder / name for name in names if (folder / name).is_file()), None)
    if path is None:
        return None
    refuse_pointer(path)
    try:
        if path.name == "tokenizer.json":
            tokenizer = Tokenizer.from_file(path)
            # A file keeps whatever its last training run asked for.
            tokenizer.no_truncation()
            tokenizer.no_padding()
            _add_missing(tokenizer, _configured_tokens(folder, options))
            return tokenizer
        if path.name == phi3_small.RANKS:
            return Tokenizer.from_tiktoken(path, "cl100k_base", phi3_small.SPECIAL_TOKENS)
        if path.name == "tekken.json":
            tokenizer = Tokenizer.from_tekken(path)
            # A chat template writes control tokens as text.
            tokenizer.encode_special_tokens = False
            frame(tokenizer, tokenizer.token_to_id("<s>"), None)
            return tokenizer
        if str(options.get("tokenizer_class")).startswith("ChatGLM"):
            notes.append("tokenizer.model is left out: only the model's own code completes it.")
            return None
    except (TokenizerFileError, OSError) as error:
        raise ModelError(str(error)) from error
    added = _listed_tokens(folder / "added_tokens.json") | _configured_tokens(folder, options)
    with naming(path, OSError):
        tokenizer = of_file(path, added)

    def id_if(role: str, usual: bool) -> int | None:
        token = special.get(f"{role}_token")
        is_added = options.get(f"add_{role}_token", usual)
        return tokenizer.token_to_id(token) if token and is_added else None

    frame(tokenizer, id_if("bos", True), id_if("eos", False))
    return tokenizer


def _add_missing(tokenizer: Tokenizer, configured: dict[int, AddedToken]) -> None:
    """Some publishers list a token in tokenizer_config.json alone, and transformers adds it."""
    known = {token.content for token in tokenizer.get_added_tokens_decoder().values()}
    tokens = (configured[id] for id in sorted(configured))
    tokenizer.add_tokens([token for token in tokens if token.content not in known])


def _listed_tokens(path: Path) -> dict[int, AddedToken]:
    listed = read_object(path) if path.is_file() else {}
    with naming(path, TypeError):
        return {int(id): AddedToken(text, normalized=False) for text, id in listed.items()}


def _configured_tokens(folder: Path, options: dict[str, Any]) -> dict[int, AddedToken]:
    added = {}
    with naming(folder / "tokenizer_config.json", AttributeError, KeyError, TypeError):
        for id, token in (options.get("added_tokens_decoder") or {}).items():
            flags = {key: bool(token.get(key)) for key in ("lstrip", "rstrip", "special")}
            added[int(id)] = AddedToken(token["content"], normalized=False, **flags)
    return added
