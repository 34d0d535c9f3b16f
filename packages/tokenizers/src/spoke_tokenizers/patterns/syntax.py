"""Parses a pattern in Oniguruma's syntax, which is that of `tokenizers`."""

import functools
import itertools
from collections.abc import Iterator

from . import tree
from .characters import CharacterReader
from .classes import ANY, Chars, folded_from, folds
from .tree import ATOMIC, CAPTURE, Choice, Group, Look, Node, Repeat, Series, Verbatim

LONGEST_PATTERN = 200_000
MOST_UNROLLED = 500_000
_MOST_REPEATS = 100_000
_BOUNDS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_RETURN_FEED = Series((Chars.of("\r"), tree.NEWLINE))
_ESCAPES: dict[str, Node] = {
    "A": tree.TEXT_START,
    "z": tree.TEXT_END,
    "Z": Look(Series((Repeat(tree.NEWLINE, 0, 1), tree.TEXT_END))),
    "N": ~tree.NEWLINE,
    "O": ANY,
    "R": Group(ATOMIC, Choice((_RETURN_FEED, Chars.of("\n\v\f\r\x85\u2028\u2029")))),
    **{letter: Verbatim(f"\\{letter}") for letter in "GKX"},
}


@functools.lru_cache(maxsize=64)
def parse(pattern: str) -> Node:
    if len(pattern) > LONGEST_PATTERN:
        raise ValueError(f"a pattern may have {LONGEST_PATTERN} characters, not {len(pattern)}")
    try:
        node = _Parser(pattern).whole()
        if tree.unrolled_size(node) > MOST_UNROLLED:
            raise ValueError(f"its repeats make more than {MOST_UNROLLED} parts")
    except (ValueError, OverflowError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise ValueError(f"{pattern!r:.200} is not a regular expression: {cause}") from None
    return node


class _Parser(CharacterReader):
    def __init__(self, pattern: str) -> None:
        super().__init__(pattern)
        self._groups = self._ranges = 0
        self._numbers: dict[str, int] = {}

    def whole(self) -> Node:
        node = self._choice()
        self.need(r"\Z", "a ) closes no group")
        return node

    def _choice(self) -> Node:
        items = [self._series()]
        while self.take(r"\|"):
            items.append(self._series())
        return items[0] if len(items) == 1 else Choice(tuple(items))

    def _series(self) -> Node:
        items: list[Node | str] = []
        while not self._skip_comments().take(r"(?=[|)])|\Z"):
            items.append(self._repeated(self._atom()))
        nodes: list[Node] = []
        for _, run in itertools.groupby(items, lambda item: isinstance(item, str)):
            alike = list(run)
            nodes += self._literal("".join(each for each in alike if isinstance(each, str)))
            nodes += (each for each in alike if not isinstance(each, str))
        return nodes[0] if len(nodes) == 1 else Series(tuple(nodes))

    def _skip_comments(self) -> "_Parser":
        comment = r"\(\?\#(?:\\.|[^)\\])*\)"
        self.take(
            rf"(?:{comment}|[ \t\n\r\f]|\#[^\n]*)*" if "x" in self.flags else f"(?:{comment})*"
        )
        return self

    def _literal(self, text: str) -> Iterator[Node]:
        if "i" not in self.flags:
            return map(Chars.of, text)
        return _folding_to("".join(folds().get(each, each) for each in text))

    def _atom(self) -> Node | str:
        if self.take(r"[?*+]|\{(?:\d+,?\d*|,\d+)\}"):
            raise ValueError("a repeat follows nothing")
        match character := self.need(".", "it ends too soon")[0]:
            case "(":
                return self._group()
            case "[":
                return self._counted(self._class())
            case "\\":
                return self._counted(self._escaped())
            case ".":
                return ANY if self.flags & {"m", "s"} else ~tree.NEWLINE
            case "^" | "$":
                return tree.LINE_START if character == "^" else tree.LINE_END
        return character

    def _counted(self, atom: Node | str) -> Node | str:
        self._ranges += 0 if isinstance(atom, str) else tree.unrolled_size(atom, counts_ranges=True)
        if self._ranges > MOST_UNROLLED:
            raise ValueError(f"its classes have more than {MOST_UNROLLED} ranges of characters")
        return atom

    def _class(self) -> Node:
        chars, is_negated = self.bracket()
        if is_negated or "i" not in self.flags:
            return chars
        # With ß among its members, it matches ss too.
        longer = [text for text, of in folded_from().items() if len(text) > 1 and of[0] in chars]
        others = [Series(tuple(map(_one_folding_to, text))) for text in longer]
        return Choice((chars, *others)) if others else chars

    def _escaped(self) -> Node | str:
        if found := self.take(f"[{''.join(_ESCAPES)}]"):
            return _ESCAPES[found[0]]
        if found := self.take("[bB]"):
            return tree.boundary(self.word_characters(), found[0] == "B")
        if self.take("[yY]"):
            raise ValueError("the boundaries of graphemes are not supported")
        if found := self.take(r"g[<'](-?\w+)[>']"):
            return Verbatim(f"(?{self._number(found[1])})")
        if found := self.take(r"([1-9])(?![0-9])|k[<'](-?\w+)[>']"):
            flags = "if" if "i" in self.flags else ""
            return Verbatim(rf"(?{flags}:\g<{self._number(found[1] or found[2])}>)")
        return self.escape(in_brackets=False)

    def _number(self, name: str) -> int:
        if name.removeprefix("-").isdecimal():
            return int(name) + (self._groups + 1) * name.startswith("-")
        if name not in self._numbers:
            raise ValueError(f"no group before it is named {name}")
        return self._numbers[name]

    def _group(self) -> Node:
        outer = self.flags
        if found := self.take(r"\?(?=[^)])([imsxWDSP]*)(?:-([imsxWDSP]+))?([:)])"):
            self.flags = outer.union(found[1]).difference(found[2] or "")
            # Flags on their own reach to the end of the group around them, over any |.
            node = self._choice() if found[3] == ")" else self._body()
            self.flags = outer
            return node
        if found := self.take(r"\?(<?)([=!])"):
            return Look(self._body(), bool(found[1]), found[2] == "!")
        if self.take(r"\?>"):
            return Group(ATOMIC, self._body())
        if found := self.take(r"\?\([<']?(\w+)[>']?\)"):
            return Group(f"(?({self._number(found[1])})", self._body())
        found = self.need(r"\?P?[<'](\w+)[>']|(?![?*])", "this kind of group is not supported")
        self._groups += 1
        self._numbers[found[1]] = self._groups
        return Group(CAPTURE, self._body())

    def _body(self) -> Node:
        node = self._choice()
        self.need(r"\)", "a ( is not closed")
        return node

    def _repeated(self, atom: Node | str) -> Node | str:
        repeats = r"([?*+])([?+]?)|\{(\d+)\}|\{(?!,\})(\d*),(\d*)\}(\??)"
        while found := self._skip_comments().take(repeats):
            sign, manner, exact, low, high, lazy = found.groups()
            if isinstance(atom, str):
                parts = tuple(self._literal(atom))
                atom = parts[0] if len(parts) == 1 else Series(parts)
            least, most = _BOUNDS.get(sign) or (int(exact or low or 0), _optional(exact or high))
            if max(least, most or 0) > _MOST_REPEATS:
                raise ValueError(f"a repeat is more than {_MOST_REPEATS}")
            if most is not None and least > most:
                least, most, manner = most, least, "+"
            atom = Repeat(atom, least, most, manner == "?" or bool(lazy))
            atom = Group(ATOMIC, atom) if manner == "+" else atom
        return atom


def _optional(digits: str | None) -> int | None:
    return int(digits) if digits else None


def _one_folding_to(character: str) -> Chars:
    return Chars.of(folded_from().get(character, character))


def _folding_to(text: str) -> Iterator[Node]:
    """Two or three letters, such as ss, can also be one character."""
    position = 0
    while position < len(text):
        longer = (text[position : position + size] for size in (3, 2))
        part = next((each for each in longer if each in folded_from()), text[position])
        letters = tuple(map(_one_folding_to, part))
        yield Choice((Series(letters), Chars.of(folded_from()[part]))) if part[1:] else letters[0]
        position += len(part)
