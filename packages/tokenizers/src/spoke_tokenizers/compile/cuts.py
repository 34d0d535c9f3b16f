"""Works out where a long text may be cut, so that its chunks give the same ids as the whole.

A cut falls between a small letter and a space that has a small letter after it, or after a lone
line feed that has a letter after it. core/cuts.cpp finds them.
"""

import re
import string
from collections.abc import Sequence
from typing import NamedTuple

from .. import _core
from ..components import steps as known
from ..components.added_vocabulary import Matched
from ..components.steps import (
    LiteralMatcher,
    MetaspaceStep,
    NormalFormStep,
    PrecompiledStep,
    PrependStep,
    ReplaceStep,
    ScanStep,
    SentencePieceStep,
    SplitStep,
    Step,
    StripStep,
    TableMatcher,
)
from ..patterns import seams
from ..patterns.classes import Chars, named
from ..patterns.table import Table
from ..patterns.tree import NEWLINE

_WORDS = " ".join(f"a{letter} {letter}" for letter in string.ascii_lowercase)
_SMALL, _SPACE = Chars.of(string.ascii_lowercase), Chars.of(" ")
_FIRST_BYTES_OF_LETTERS = Chars.of(string.ascii_letters) | Chars((0xC2, 0xF5))
# These treat a letter or a space the same whatever lies beyond it, or know when a text continues.
_LOCAL_KINDS = NormalFormStep, PrecompiledStep, PrependStep, SentencePieceStep, StripStep
_LOCAL_STEPS = {known.CLEAN, known.LOWERCASE, known.NMT, known.PAD_CHINESE}
_LOCAL_STEPS |= {known.REMOVE_ACCENTS, known.REMOVE_NONSPACING}


class Cuts(NamedTuple):
    # The letters after which a space may start a chunk.
    letters: str = ""
    # What a space has become, if no step splits at it and so the model has to.
    unsplit_space: str = ""
    after_lines: bool = False


def find_cuts(steps: Sequence[Step], added: Sequence[Matched]) -> Cuts:
    """`steps` are the normalizer's and then the pre-tokenizer's."""
    if any(callable(field) for step in steps for field in step.fields()):
        return Cuts()
    count = next((index for index, step in enumerate(steps) if not _is_local(step)), len(steps))
    before, splitter = steps[:count], steps[count] if count < len(steps) else None
    space = _what_space_becomes(before)
    tables = filter(None, map(_table_of, before))
    if not all(seams.ignores(table, Chars.of(space)) for table in tables):
        return Cuts()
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
        case ReplaceStep(_, LiteralMatcher(old)):
            return old == " " or not re.search("[ A-Za-z]", old)
        case ReplaceStep(_, TableMatcher(table)) | SplitStep(TableMatcher(table), _, False):
            return seams.ignores(table, Chars.of(f" {string.ascii_letters}"))
        case ReplaceStep(_, known.SPACE_RUNS):
            return True
        case SplitStep(known.NUMERIC | known.PUNCTUATION, _, False):
            return True
        case MetaspaceStep(splits=splits):
            return not splits
    return isinstance(step, _LOCAL_KINDS) or step in _LOCAL_STEPS


def _run(steps: Sequence[Step], text: str) -> str:
    pieces = _core.run_steps(known.program(steps, []), (), [(text, None)], text, 0)
    return "".join(piece for piece, _ in pieces)


def _what_space_becomes(steps: Sequence[Step]) -> str:
    """Empty unless it becomes one character, and the letters stay as they are."""
    result = _run(steps, _WORDS)
    space = result[-2:-1]
    is_kept = result.endswith(_WORDS.replace(" ", space)) and not space.isalnum()
    # These are added to a chunk too, unless it starts with them.
    prefixes = {step.prefix for step in steps if isinstance(step, PrependStep) and not step.always}
    prefixes |= {step.symbol for step in steps if isinstance(step, MetaspaceStep)}
    return space if is_kept and prefixes <= {space} else ""


def _splits_at(step: Step, space: str) -> bool:
    if table := _starting_pieces(step):
        return seams.starts_match(table, _SMALL, Chars.of(space), _SMALL)
    match step:
        case MetaspaceStep(symbol):
            return space in (" ", symbol)
        case ScanStep() | SplitStep(known.WORDS, "removed", True):
            return space == " "
        case SplitStep(LiteralMatcher(text), "merged_with_next" | "removed", False):
            return text == space
    return False


def _starting_pieces(step: Step) -> Table | None:
    """Return the step's table, if a piece ends wherever a match of it starts."""
    match step:
        case SplitStep(TableMatcher(table), "isolated" | "removed"):
            return table
        case SplitStep(TableMatcher(table), "merged_with_next", False):
            return table
    return None


def _splits_lines(before: Sequence[Step], splitter: Step, added: Sequence[Matched]) -> bool:
    if any("\n" in each.text or (each.token.lstrip and each.text[:1].isalpha()) for each in added):
        return False
    if splitter in (ScanStep("whitespace"), ScanStep("bert")):
        moves_ends = MetaspaceStep, PrependStep, ReplaceStep, SentencePieceStep
        is_moved = any(isinstance(step, moves_ends) or _table_of(step) for step in before)
        return not is_moved and _run(before, "a\nb").split() == ["a", "b"]
    if table := _starting_pieces(splitter):
        letters = _FIRST_BYTES_OF_LETTERS if table.reads_bytes else named("L")
        return seams.starts_match(table, NEWLINE, letters) and all(map(_keeps_lines, before))
    return isinstance(splitter, ScanStep) and all(map(_keeps_lines, before))


def _table_of(step: Step) -> Table | None:
    matcher = step.matcher if isinstance(step, SplitStep | ReplaceStep) else None
    return matcher.table if isinstance(matcher, TableMatcher) else None


def _keeps_lines(step: Step) -> bool:
    match step:
        case SplitStep(TableMatcher(table), "isolated"):
            return seams.ignores(table, NEWLINE)
        case SplitStep(known.NUMERIC) | NormalFormStep(composed=True, compatible=False):
            return True
    return False
