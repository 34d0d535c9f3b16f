"""Characters as a reader sees them: where they end, how wide they are, and which are hidden."""

import unicodedata

import regex

_GRAPHEME = regex.compile(r"\X")
_HIDDEN = regex.compile(r"[\p{Cc}\p{Cs}\p{GCB=Control}\p{Default_Ignorable_Code_Point}]")
_EMOJI = regex.compile(r"\p{Emoji_Presentation}|\p{Emoji}[\uFE0F\p{Emoji_Modifier}]")
_WIDTHLESS = regex.compile(r"[\p{Mn}\p{Me}\p{Cf}\p{GCB=V}\p{GCB=T}]")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}]")


def graphemes(text: str) -> list[str]:
    return _GRAPHEME.findall(text)


def is_hidden(grapheme: str) -> bool:
    """Whether it shows nothing, or would act on a terminal or on the order of the text."""
    return _HIDDEN.match(grapheme) is not None


def visible(text: str) -> str:
    """Write what is hidden as Python's escapes. The joiners inside an emoji or a word stay."""
    return "".join(ascii(each)[1:-1] if is_hidden(each) else each for each in graphemes(text))


def has_right_to_left(text: str) -> bool:
    return _RIGHT_TO_LEFT.search(text) is not None


def width(text: str) -> int:
    """Return the columns that a visible text takes in a terminal."""
    return len(text) if text.isascii() else sum(map(_grapheme_width, graphemes(text)))


def _grapheme_width(grapheme: str) -> int:
    if _EMOJI.match(grapheme):
        return 2
    spacing = _WIDTHLESS.sub("", grapheme)
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)
