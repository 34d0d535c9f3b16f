"""tiktoken's rank files and Mistral's Tekken: byte-level BPE in which a token's id is its rank."""

import binascii
import codecs
import re
from array import array
from collections.abc import Mapping

from .. import _core
from .._byte_alphabet import ALPHABET, spell
from .._checks import Count, checked, member
from .._files import parse_json
from ..components import decoders, pre_tokenizers
from ..components.added_token import AddedToken
from ..components.added_vocabulary import AddedVocabulary
from ..components.models import BPE
from ..components.parts import Parts
from ..components.vocabulary import Kind, Vocabulary
from ..patterns import known, regex
from ..patterns.tiktoken import from_tiktoken

# Tekken files before version 8 do not list their special tokens.
_EARLY_TEKKEN = (
    "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] "
    "[/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] "
    "[SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]"
).split()
# As a regex, a name such as "llama3.1" or "meta-llama/Llama-3.1-8B" would drop all other text.
_NAME = re.compile(r"[\w\s.,:/@=+()'\"-]*")
_DOTS = re.compile(r"[.+()]+")


def split_pattern(pattern: str) -> regex.Regex:
    """Take a name, or a regex in tiktoken's syntax."""
    name = checked(pattern, str, "pattern").lower()
    if found := known.NAMED.get(name, known.NAMED.get(f"{name}_base")):
        return regex.Regex(found)
    if _NAME.fullmatch(pattern) and not _DOTS.fullmatch(pattern):
        raise ValueError(f"{pattern!r} is no regex, and none of {', '.join(known.NAMED)}")
    return regex.Regex(from_tiktoken(pattern))


def read_tiktoken(content: bytes, pattern: regex.Regex, special: Mapping[str, int]) -> Parts:
    ranks = {}
    for number, line in enumerate(content.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if words := line.split():
            try:
                encoded, rank = words
                ranks[spell(binascii.a2b_base64(encoded, strict_mode=True))] = int(rank)
            except ValueError:
                raise ValueError(f"line {number} is not a token in base64 and its rank") from None
    return _parts(ranks, pattern, special, encode_special_tokens=False)


def read_tekken(content: bytes) -> Parts:
    document = parse_json(content)
    config = member(document, "config", dict)
    first = member(config, "default_num_special_tokens", Count)
    size = member(config, "default_vocab_size", Count)
    entries = member(document, "vocab", list)
    if not first <= size <= min(first + len(entries), _core.ID_LIMIT):
        raise ValueError(f"vocab does not have the {size} tokens that config asks for")
    ranks = {
        spell(binascii.a2b_base64(entry["token_bytes"], strict_mode=True)): first + entry["rank"]
        for entry in entries[: size - first]
    }
    listed = member(document, "special_tokens", list, None)
    names = _EARLY_TEKKEN if listed is None else [member(each, "token_str", str) for each in listed]
    names = [*names[:first], *(f"<SPECIAL_{number}>" for number in range(len(names), first))]
    special = {name: number for number, name in enumerate(names)}
    pattern = split_pattern(member(config, "pattern", str))
    return _parts(ranks, pattern, special, encode_special_tokens=True)


def _parts(
    ranks: dict[str, int],
    pattern: regex.Regex,
    special: Mapping[str, int],
    encode_special_tokens: bool,
) -> Parts:
    for byte, symbol in enumerate(ALPHABET):
        if symbol not in ranks:
            raise ValueError(f"it has no token for the byte 0x{byte:02X}")
    # tokenizer.json can give an added token a chosen id only through the model's vocabulary.
    tokens = Vocabulary.of_ids({**special, **ranks}).tokens
    kinds = [Kind.NORMAL if each in ranks else Kind.CONTROL * (each is not None) for each in tokens]
    scores = array("f", range(0, -len(tokens), -1)).tobytes()
    added = {number: AddedToken(name, special=True) for name, number in special.items()}
    words = pre_tokenizers.Split(pattern, "removed", invert=True)
    if pattern.pattern in known.SCANNERS:
        words = pre_tokenizers.Split(pattern, "isolated")
    return Parts(
        BPE.of_scores(Vocabulary.of_tokens(tokens, kinds), scores, ignore_merges=True),
        pre_tokenizer=pre_tokenizers.Sequence(
            [words, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)]
        ),
        decoder=decoders.ByteLevel(),
        added=AddedVocabulary.of(added),
        encode_special_tokens=encode_special_tokens,
        replaces_surrogates=True,
    )
