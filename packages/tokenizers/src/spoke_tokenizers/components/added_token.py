"""A token that is matched in the text before the model sees it."""

from collections.abc import Iterable
from typing import Any, Self

from .._checks import checked, member

_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


class AddedToken:
    """An added token and the rules for matching it.

    `single_word` refuses a match that touches a word character. `lstrip` and `rstrip` take in the
    whitespace on that side. A `normalized` token is matched in the normalized text; the default is
    the opposite of `special`. `decode` can skip the `special` ones.
    """

    def __init__(
        self,
        content: str | None = None,
        single_word: bool = False,
        lstrip: bool = False,
        rstrip: bool = False,
        normalized: bool | None = None,
        special: bool = False,
    ) -> None:
        self.content: str = "" if content is None else checked(content, str, "a token")
        self.single_word, self.lstrip, self.rstrip = single_word, lstrip, rstrip
        self.special, self._normalized = special, normalized

    @property
    def normalized(self) -> bool:
        return not self.special if self._normalized is None else self._normalized

    def __str__(self) -> str:
        return self.content

    def __repr__(self) -> str:
        names = "rstrip", "lstrip", "single_word", "normalized", "special"
        flags = ", ".join(f"{name}={getattr(self, name)}" for name in names)
        return f'AddedToken("{self.content}", {flags})'

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AddedToken) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.content)

    def __getstate__(self) -> dict[str, Any]:
        return {"content": self.content, **{flag: bool(getattr(self, flag)) for flag in _FLAGS}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(AddedToken(**state)))

    @classmethod
    def from_json(cls, document: object) -> Self:
        flags = {flag: member(document, flag, bool) for flag in _FLAGS}
        return cls(member(document, "content", str), **flags)


def as_added_tokens(
    tokens: Iterable[Any], *, special: bool = False, name: str = "tokens"
) -> list[AddedToken]:
    """Take strings, our tokens and those of `tokenizers`, and return new tokens."""
    if isinstance(tokens, str) or not isinstance(tokens, Iterable):
        raise TypeError(f"{name} must be a list, not one {type(tokens).__name__}")
    found = []
    for each in tokens:
        is_token = type(each).__name__ == "AddedToken" or isinstance(each, AddedToken)
        token = each if is_token else AddedToken(checked(each, str, "a token"))
        # The default of `normalized` follows `special`, and only the token knows if it has that.
        was_special, token.special = token.special, token.special or special
        found.append(AddedToken(**token.__getstate__()))
        token.special = was_special
    return found
