"""Encodes a prompt in which some spellings of added tokens have to stay ordinary text."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Self

from spoke_tokenizers import AddedToken, Encoding, Tokenizer

# Rare ideographs. Neither a normalizer, a change of case nor `repr` alters them.
_RARE = range(0x20000, 0x2A6D7)
_FLAGS = "single_word", "lstrip", "rstrip", "normalized"


class Prompt(str):
    """A text that knows at which places no added token may begin."""

    literal_places: frozenset[int]

    def __new__(cls, text: str, literal_places: Iterable[int] = ()) -> Self:
        prompt = super().__new__(cls, text)
        prompt.literal_places = frozenset(literal_places)
        return prompt

    def part(self, start: int, end: int) -> "Prompt":
        places = (place - start for place in self.literal_places if start <= place < end)
        return Prompt(self[start:end], places)

    def __add__(self, other: str) -> "Prompt":
        return _joined(self, other) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> "Prompt":
        return _joined(other, self) if isinstance(other, str) else NotImplemented


class _Match(NamedTuple):
    id: int
    token: AddedToken
    # -1 if the text does not spell it, and only a normalizer or the model has made it.
    place: int


def unused_characters(text: str) -> Iterator[str]:
    used = set(text)
    yield from (character for character in map(chr, _RARE) if character not in used)
    raise ValueError("the text holds every rare ideograph, and one is needed as a marker")


def encode_prompt(
    prompt: Prompt, add_special_tokens: bool, tokenizer: Tokenizer, added: Mapping[int, AddedToken]
) -> list[int]:
    encoding = tokenizer.encode(prompt, add_special_tokens=add_special_tokens)
    matches = list(_matches(prompt, encoding, added))
    real = [match for match in matches if not _is_literal(match, prompt)]
    if len(real) == len(matches):
        return encoding.ids
    # A twin of the tokenizer knows only the real tokens, by other names. Encoding the text in parts
    # would not do: some tokenizers put a space only before the first.
    text, aliases = _with_aliases(prompt, real)
    twin = _twin(tokenizer, aliases.values())
    originals = {twin.token_to_id(alias.content): id for id, alias in aliases.items()}
    literal = {match.id: match.token.content for match in matches if _is_literal(match, prompt)}
    encoding, ids = twin.encode(text, add_special_tokens=add_special_tokens), []
    for id, (start, end), is_from_post_processor in _rows(encoding):
        if is_from_post_processor:
            ids.append(id)
        elif id in originals:
            ids.append(originals[id])
        elif id in literal and literal[id] in _normalized(text[start:end], twin):
            # The model itself has the token as a piece, as Unigram models do.
            ids += [piece.id for each in literal[id] for piece in twin.model.tokenize(each)]
        else:
            ids.append(id)
    return ids


def _rows(encoding: Encoding) -> Iterator[tuple[int, tuple[int, int], int]]:
    return zip(encoding.ids, encoding.offsets, encoding.special_tokens_mask, strict=True)


def _matches(text: str, encoding: Encoding, added: Mapping[int, AddedToken]) -> Iterator[_Match]:
    for id, (start, end), is_from_post_processor in _rows(encoding):
        if id in added and not is_from_post_processor:
            yield _Match(id, added[id], text.find(added[id].content, start, end))


def _is_literal(match: _Match, prompt: Prompt) -> bool:
    return match.token.special if match.place < 0 else match.place in prompt.literal_places


def _with_aliases(text: str, matches: list[_Match]) -> tuple[str, dict[int, AddedToken]]:
    """Return the text with another name for each match, and the tokens of those names by id."""
    marker = next(unused_characters(text))
    aliases, parts, copied = dict[int, AddedToken](), list[str](), 0
    # A token that the text does not spell can only be found by its own name.
    unspelled = {match.id for match in matches if match.place < 0}
    for id, token, place in matches:
        name = token.content if id in unspelled else f"{marker}{id}{marker}"
        aliases[id] = AddedToken(name, **{flag: getattr(token, flag) for flag in _FLAGS})
        if place >= 0:
            parts += text[copied:place], name
            copied = place + len(token.content)
    return "".join([*parts, text[copied:]]), aliases


def _twin(tokenizer: Tokenizer, added: Iterable[AddedToken]) -> Tokenizer:
    twin = Tokenizer(tokenizer.model)
    twin.normalizer, twin.pre_tokenizer = tokenizer.normalizer, tokenizer.pre_tokenizer
    twin.post_processor = tokenizer.post_processor
    twin.add_tokens(added)
    return twin


def _normalized(text: str, tokenizer: Tokenizer) -> str:
    return text if tokenizer.normalizer is None else tokenizer.normalizer.normalize_str(text)


def _joined(first: str, second: str) -> Prompt:
    places = [*first.literal_places] if isinstance(first, Prompt) else []
    if isinstance(second, Prompt):
        places += [len(first) + place for place in second.literal_places]
    return Prompt("".join([first, second]), places)
