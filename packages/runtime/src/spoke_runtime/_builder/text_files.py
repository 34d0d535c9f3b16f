"""Reads a checkpoint's tokenizer, chat template, special tokens and search options."""

from pathlib import Path
from typing import Any

from spoke_tokenizers import AddedToken, Tokenizer, TokenizerFileError

from .._errors import ModelError, naming
from .._folder import read_object
from .framing import frame
from .sentencepiece_pieces import of_file
from .source import Text

FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "generation_config.json",
    "chat_template.jinja",
    "chat_template.json",
)
# Read where there is no tokenizer.json.
OTHER_TOKENIZERS = "tokenizer.model", "added_tokens.json", "tekken.json"

_NUMBER = int, float
_SEARCH: dict[str, tuple[type, ...]] = {
    "do_sample": (bool,),
    "early_stopping": (bool,),
    "length_penalty": _NUMBER,
    "min_p": _NUMBER,
    "no_repeat_ngram_size": (int,),
    "num_beams": (int,),
    "repetition_penalty": _NUMBER,
    "temperature": _NUMBER,
    "top_k": (int,),
    "top_p": _NUMBER,
}
_LEFT_OUT = "bad_words_ids", "forced_bos_token_id", "suppress_tokens", "typical_p"


def read_text(folder: Path, config: dict[str, Any], notes: list[str]) -> Text:
    def optional(name: str) -> dict[str, Any]:
        return read_object(folder / name) if (folder / name).is_file() else {}

    options = optional("tokenizer_config.json")
    generation = optional("generation_config.json")
    special = _special_tokens(optional("special_tokens_map.json")) | _special_tokens(options)
    tokenizer = _tokenizer(folder, options, special, notes)

    def ids(role: str) -> list[int]:
        key = f"{role}_token_id"
        found = _ids(folder / "generation_config.json", generation, key)
        found = found or _ids(folder / "config.json", config, key)
        token = special.get(f"{role}_token")
        named = tokenizer.token_to_id(token) if tokenizer and token else None
        return found if named is None or named in found else [*found, named]

    search = {key: generation[key] for key in _SEARCH if type(generation.get(key)) in _SEARCH[key]}
    if left := [key for key in (*_SEARCH, *_LEFT_OUT) if generation.get(key) and key not in search]:
        notes.append(f"These search options are left out: {', '.join(left)}.")
    return Text(
        tokenizer,
        _chat_template(folder, options | optional("chat_template.json"), notes),
        bos_token_id=next(iter(ids("bos")), None),
        pad_token_id=next(iter(ids("pad")), None),
        eos_token_ids=ids("eos"),
        special_tokens=special,
        search=search,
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


def _chat_template(folder: Path, options: dict[str, Any], notes: list[str]) -> str | None:
    path = folder / "chat_template.jinja"
    if path.is_file():
        with naming(path, OSError):
            return path.read_text(encoding="utf-8-sig")
    template = options.get("chat_template")
    with naming(folder / "tokenizer_config.json", KeyError, TypeError):
        if isinstance(template, list):
            named = {each["name"]: each["template"] for each in template}
            template = named.pop("default", None)
            if named:
                notes.append(f"These chat templates are left out: {', '.join(named)}.")
        if not isinstance(template, str | None):
            raise ValueError("chat_template is not text")
        return template and template.encode().decode()


def _tokenizer(
    folder: Path, options: dict[str, Any], special: dict[str, str], notes: list[str]
) -> Tokenizer | None:
    try:
        if (folder / "tokenizer.json").is_file():
            tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
            # A file keeps whatever its last training run asked for.
            tokenizer.no_truncation()
            tokenizer.no_padding()
            return tokenizer
        if (folder / "tekken.json").is_file():
            tokenizer = Tokenizer.from_tekken(folder / "tekken.json")
            # A chat template writes control tokens as text.
            tokenizer.encode_special_tokens = False
            frame(tokenizer, tokenizer.token_to_id("<s>"), None)
            return tokenizer
        if not (folder / "tokenizer.model").is_file():
            return None
        if str(options.get("tokenizer_class")).startswith("ChatGLM"):
            notes.append("tokenizer.model is left out: only the model's own code completes it.")
            return None
    except (TokenizerFileError, OSError) as error:
        raise ModelError(str(error)) from error
    added = _added_tokens(folder, options)
    with naming(folder / "tokenizer.model", OSError):
        tokenizer = of_file(folder / "tokenizer.model", added)

    def id_if(role: str, usual: bool) -> int | None:
        token = special.get(f"{role}_token")
        is_added = options.get(f"add_{role}_token", usual)
        return tokenizer.token_to_id(token) if token and is_added else None

    frame(tokenizer, id_if("bos", True), id_if("eos", False))
    return tokenizer


def _added_tokens(folder: Path, options: dict[str, Any]) -> dict[int, AddedToken]:
    added, older = {}, folder / "added_tokens.json"
    if older.is_file():
        with naming(older, TypeError):
            listed = read_object(older).items()
            added = {int(id): AddedToken(text, normalized=False) for text, id in listed}
    with naming(folder / "tokenizer_config.json", AttributeError, KeyError, TypeError):
        for id, token in options.get("added_tokens_decoder", {}).items():
            flags = {key: bool(token.get(key)) for key in ("lstrip", "rstrip", "special")}
            added[int(id)] = AddedToken(token["content"], normalized=False, **flags)
    return added
