"""CELEX: a word and its structure label, such as `((un)[A|.A],(kind)[A])[A]`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .._entry import Entry

_PIECE = re.compile(r"\((?P<leaf>[^(),]*)\)|(?P<tag>\[[^\[\]]*\])|.")


@dataclass
class _Node:
    morphemes: list[str]
    word_starts: list[int] = field(default_factory=list)
    # An affix's tag has a dot where it stands, as in N|V. for a suffix.
    tag: str = ""


def has_label(line: str) -> bool:
    return re.search(r"[\t\\] *\([^\t\\]*\)\[", line) is not None


def parse(fields: Sequence[str]) -> Entry | None:
    """The fields are the word and the label, or a whole line of a lemma file such as eml.cd."""
    if len(fields) == 1:
        fields = fields[0].split("\\")
    is_numbered = len(fields) > 2 and fields[0].isdecimal()
    word = fields[is_numbered].strip()
    label = next((each for each in fields[1:] if each.startswith("(")), None)
    if label is None and (is_numbered or not any(fields[1:])):
        # CELEX lists the words that it has not analysed, too.
        return None
    if not (word and label):
        raise ValueError("expected a word and a structure label, such as (kind)[A]")
    tree = _tree(label)
    return Entry.of(word, tree.morphemes, tree.word_starts) if tree.morphemes else None


def entries(rows: Sequence[Entry]) -> Iterator[Entry]:
    return iter(rows)


def _tree(label: str) -> _Node:
    levels: list[list[_Node]] = [[]]
    for piece in _PIECE.finditer(label):
        if piece["leaf"] is not None:
            levels[-1].append(_Node([piece["leaf"]] if piece["leaf"] else []))
        elif piece["tag"] and levels[-1]:
            levels[-1][-1].tag = piece["tag"]
        elif piece[0] == "(":
            levels.append([])
        elif piece[0] == ")" and len(levels) > 1:
            children = levels.pop()
            levels[-1].append(_joined(children))
        elif piece[0] not in ", ":
            raise ValueError(f"the structure label has a stray {piece[0]!r:.20}")
    if len(levels) > 1:
        raise ValueError("the structure label lacks a ')'")
    return _joined(levels[0])


def _joined(children: Sequence[_Node]) -> _Node:
    """A prefix or a suffix binds a compound into one word; a linking affix does not."""
    node = _Node([])
    is_affix = ["." in child.tag for child in children]
    is_derived = any(is_affix[:1] + is_affix[-1:])
    for child, is_bound in zip(children, is_affix, strict=True):
        start = len(node.morphemes)
        if not (is_derived or is_bound):
            node.word_starts += [start + index for index in (0, *child.word_starts)]
        node.morphemes += child.morphemes
    return node
