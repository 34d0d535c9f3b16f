"""Rebuilds the tokenizer whose vocabulary a GGUF file holds."""

from dataclasses import dataclass

from spoke_tokenizers import AddedToken, Regex, Tokenizer, decoders, normalizers, pre_tokenizers
from spoke_tokenizers.models import BPE

from ...._errors import naming
from ..sentencepiece_pieces import BYTE, CONTROL, NORMAL, UNKNOWN, UNUSED, USER_DEFINED, of_pieces
from .file import Metadata

_ENDINGS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SIGNS = r" ?[^\s\p{L}\p{N}]+"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"


@dataclass(frozen=True)
class _Splitting:
    """What a tokenizer.json said, of which the file keeps only a name. No `pattern` is GPT-2's."""

    pattern: str | None = None
    splits_digits: bool = False
    composes: bool = False
    ignores_merges: bool = False
    adds_bos: bool = False


def _plain(digits: str) -> str:
    return rf"{_ENDINGS}|{_LEAD}\p{{L}}+|\p{{N}}{digits}|{_SIGNS}[\r\n]*|{_SPACES}"


def _by_case(endings: str, digits: str) -> str:
    words = rf"{_LEAD}{_UPPER}*{_LOWER}+{endings}|{_LEAD}{_UPPER}+{_LOWER}*{endings}"
    return rf"{words}|\p{{N}}{digits}|{_SIGNS}[\r\n/]*|{_SPACES}"


_NAMES = {
    ("gpt-2", "phi-2"): _Splitting(),
    ("olmo", "mpt"): _Splitting(composes=True),
    ("smollm", "starcoder", "refact"): _Splitting(splits_digits=True),
    ("qwen2", "deepseek-r1-qwen"): _Splitting(_plain(""), composes=True),
    ("dbrx", "chatglm-bpe"): _Splitting(_plain("{1,3}")),
    ("smaug-bpe", "glm4"): _Splitting(_plain("{1,3}"), ignores_merges=True),
    ("llama-bpe", "llama3", "llama-v3"): _Splitting(
        _plain("{1,3}"), ignores_merges=True, adds_bos=True
    ),
    ("tekken", "pixtral"): _Splitting(_by_case("", ""), ignores_merges=True, adds_bos=True),
    ("gpt-4o",): _Splitting(_by_case(f"{_ENDINGS}?", "{1,3}")),
}
_SPLITTINGS = {name: splitting for names, splitting in _NAMES.items() for name in names}
_PHI3_KEEPS_SPACES_AFTER = "<unk>", "<s>", "<|endoftext|>"


def read_tokenizer(given: Metadata, model_type: str, notes: list[str]) -> Tokenizer | None:
    """`given` is what stands under tokenizer.ggml."""
    model, splitting = given.get("model", str, "none"), given.get("pre", str, "default")
    if model in ("none", "no_vocab"):
        return None
    if model not in ("gpt2", "llama") or (model == "gpt2" and splitting not in _SPLITTINGS):
        unknown = f"pre-tokenizer {splitting!r}" if model == "gpt2" else f"model {model!r}"
        notes.append(f"The tokenizer is left out: its {unknown} is not known.")
        return None
    tokens = given.items("tokens", str)
    kinds = given.items("token_type", int, len(tokens))
    if not set(kinds) <= set(range(NORMAL, BYTE + 1)):
        raise given.fault("token_type", "has an unknown type")
    # Phi-3's special tokens take the spaces after them, which the file does not say.
    strips = model == "llama" and model_type == "phi3"
    added = [
        AddedToken(
            token,
            special=kind != USER_DEFINED,
            normalized=False,
            rstrip=strips and token not in _PHI3_KEEPS_SPACES_AFTER,
        )
        for token, kind in zip(tokens, kinds, strict=True)
        if kind in (UNKNOWN, CONTROL, USER_DEFINED) and token
    ]
    with naming(f"{given.path}: its tokenizer"):
        if model == "llama":
            tokenizer = _sentencepiece(given, tokens, kinds)
        else:
            tokenizer = _byte_level(given, tokens, kinds, _SPLITTINGS[splitting])
        tokenizer.add_tokens(added)
    return tokenizer


def adds_bos(given: Metadata) -> bool:
    splitting = _SPLITTINGS.get(given.get("pre", str, "default"), _Splitting())
    usual = given.optional("model", str) == "llama" or splitting.adds_bos
    return given.get("add_bos_token", bool, usual)


def _sentencepiece(given: Metadata, tokens: list[str], kinds: list[int]) -> Tokenizer:
    return of_pieces(
        zip(tokens, given.items("scores", float, len(tokens)), kinds, strict=True),
        has_bytes=BYTE in kinds,
        adds_space=given.get("add_space_prefix", bool, True),
        squeezes=given.get("remove_extra_whitespaces", bool, False),
    )


def _byte_level(
    given: Metadata, tokens: list[str], kinds: list[int], splitting: _Splitting
) -> Tokenizer:
    ids = {token: id for id, token in enumerate(tokens) if kinds[id] != UNUSED}
    merges = [tuple(merge.split(" ")) for merge in given.items("merges", str)]
    if any(len(merge) != 2 for merge in merges):
        raise ValueError("a merge is not two tokens and a space")
    tokenizer = Tokenizer(BPE(ids, merges, ignore_merges=splitting.ignores_merges))
    steps: list[pre_tokenizers.PreTokenizer] = []
    if splitting.splits_digits:
        steps.append(pre_tokenizers.Digits(individual_digits=True))
    if splitting.pattern:
        steps.append(pre_tokenizers.Split(Regex(splitting.pattern), "isolated"))
    steps.append(pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=not splitting.pattern))
    tokenizer.normalizer = normalizers.NFC() if splitting.composes else None
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer
