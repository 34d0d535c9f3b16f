"""A token that is matched in the text before the model sees it."""

from dataclasses import dataclass, field


@dataclass(frozen=True, init=False)
class AddedToken:
    """An added token and the rules for matching it.

    `single_word` refuses a match that touches a word character. `lstrip` and `rstrip` take in the
    whitespace on that side. Tokens that are not `normalized` are matched before those that are;
    the default is the opposite of `special`. `decode` can skip the `special` ones.
    """

    content: str
    single_word: bool
    lstrip: bool
    rstrip: bool
    normalized: bool
    special: bool
    _chosen_normalized: bool | None = field(repr=False, compare=False)

    def __init__(
        self,
        content: str = "",
        single_word: bool = False,
        lstrip: bool = False,
        rstrip: bool = False,
        normalized: bool | None = None,
        special: bool = False,
    ) -> None:
        if not isinstance(content, str):
            raise TypeError(f"a token must be a str, not {type(content).__name__}")
        vars(self).update(
            content=content,
            single_word=single_word,
            lstrip=lstrip,
            rstrip=rstrip,
            normalized=not special if normalized is None else normalized,
            special=special,
            _chosen_normalized=normalized,
        )

    def __str__(self) -> str:
        return self.content

    def _as_special(self) -> "AddedToken":
        return AddedToken(
            self.content,
            self.single_word,
            self.lstrip,
            self.rstrip,
            self._chosen_normalized,
            special=True,
        )
