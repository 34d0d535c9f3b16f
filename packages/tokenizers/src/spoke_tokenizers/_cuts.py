"""Works out where a long text may be cut, so that its chunks give the same ids as the whole.

A cut falls between a small letter and a space that has a small letter after it, or after a lone
line feed that has a letter after it. core/cuts.cpp finds them.
"""

import re
import string
from collections.abc import Sequence
from typing import NamedTuple

from . import _core, _steps
from ._added_vocabulary import Matched
from ._steps import Step

_WORDS = " ".join(f"a{letter} {letter}" for letter in string.ascii_lowercase)
# These treat a letter or a space the same whatever lies beyond it, or know when a text continues.
_LOCAL = {"clean", "lowercase", "nmt", "normal form", "pad chinese", "precompiled", "prepend"}
_LOCAL |= {"remove accents", "remove nonspacing", "sentencepiece", "strip"}


class Cuts(NamedTuple):
    # The letters after which a space may start a chunk.
    letters: str = ""
    # What a space has become, if no step splits at it and so the model has to.
    unsplit_space: str = ""
    after_lines: bool = False


def find_cuts(steps: Sequence[Step], added: Sequence[Matched]) -> Cuts:
    """`steps` are the normalizer's and then the pre-tokenizer's."""
    if any(callable(field) for step in steps for field in step):
        return Cuts()
    count = next((index for index, step in enumerate(steps) if not _is_local(step)), len(steps))
    before, splitter = steps[:count], steps[count] if count < len(steps) else None
    space = _what_space_becomes(before)
    if not space or (splitter and not _splits_at(splitter, space)):
        return Cuts()
    letters = set(string.ascii_lowercase)
    for each in added:
        letters -= set(re.findall(f"(.)(?= |{re.escape(space)}|\\Z)", each.text))
        if each.token.single_word and each.text.startswith((" ", space)):
            return Cuts()
    after_lines = bool(splitter and _splits_lines(before, splitter, added))
    return Cuts("".join(sorted(letters)), "" if splitter else space, after_lines)


def _is_local(step: Step) -> bool:
    match step:
        case ("replace", _, "literal", str(old)):
            return old == " " or not re.search("[ A-Za-z]", old)
        case ("replace", _, "spaces") | ("split", _, False, "numeric" | "punctuation"):
            return True
        case ("metaspace", _, _, splits):
            return not splits
    return step[0] in _LOCAL


def _run(steps: Sequence[Step], text: str) -> str:
    pieces = _core.run_steps(_steps.program(steps, []), (), [(text, None)], text, 0)
    return "".join(piece for piece, _ in pieces)


def _what_space_becomes(steps: Sequence[Step]) -> str:
    """Empty unless it becomes one character, and the letters stay as they are."""
    result = _run(steps, _WORDS)
    space = result[-2:-1]
    is_kept = result.endswith(_WORDS.replace(" ", space)) and not space.isalnum()
    # These are added to a chunk too, unless it starts with them.
    prefixes = {
        step[1] for step in steps if step[::2] == ("prepend", False) or step[0] == "metaspace"
    }
    return space if is_kept and prefixes <= {space} else ""


def _splits_at(step: Step, space: str) -> bool:
    if step[0] == "metaspace":
        return space in (" ", step[1])
    if step[0] == "scan" or step == _steps.split(("words",), "removed", invert=True):
        return space == " "
    return step in [_steps.split_by_pattern(space, how) for how in ("merged_with_next", "removed")]


def _splits_lines(before: Sequence[Step], splitter: Step, added: Sequence[Matched]) -> bool:
    if splitter[0] != "scan" or any("\n" in each.text for each in added):
        return False
    if any(each.token.lstrip and each.text[:1].isalpha() for each in added):
        return False
    if splitter[1] in ("whitespace", "bert"):
        moves_ends = any(
            step[0] in ("metaspace", "prepend", "replace", "sentencepiece") for step in before
        )
        return not moves_ends and _run(before, "a\nb").split() == ["a", "b"]
    return all(step == _steps.normal_form("NFC") or step[3:] == ("numeric",) for step in before)
