"""Lays a text's tokens and annotations out in lines, for any medium."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._tokenizer import Tokenizer
from ..components.models import Model, Unigram
from ..encoding.encoding import Encoding
from ..encoding.inputs import Single
from ..encoding.layout import Layout, Offsets
from ._annotation import Annotation
from ._graphemes import graphemes, visible


class Token(NamedTuple):
    id: int
    text: str
    is_unknown: bool = False


@dataclass(frozen=True)
class Piece:
    """Whole graphemes and all their tokens: several if they share one, none if it is dropped."""

    start: int
    end: int
    tokens: tuple[Token, ...]
    # Neighbours differ in it.
    shade: int

    @property
    def is_unknown(self) -> bool:
        return any(token.is_unknown for token in self.tokens)


@dataclass(frozen=True)
class Run:
    """As much of a piece as lies on one line and under the same annotations."""

    text: str
    piece: Piece
    opens_piece: bool
    closes_piece: bool
    # The labels of the annotations that cover it, outermost first.
    labels: tuple[str, ...]
    opened_labels: tuple[str, ...]
    closed_labels: tuple[str, ...]


@dataclass(frozen=True)
class View:
    """One tokenizer's view of a text. The post-processor has put in `before` and `after`."""

    name: str
    before: list[Token]
    lines: list[list[Run]]
    after: list[Token]
    summary: str


def view_of(name: str, tokenizer: Tokenizer, text: str, annotations: Sequence[Annotation]) -> View:
    """Show the whole text. `encode` would truncate it, and trim spaces off its tokens' offsets."""
    plan, unknown_id = tokenizer.state.current(), _unknown_id(tokenizer.model)
    [source] = plan.sources([Single(text)], threads=1)
    spelled = zip(source.ids, source.details.tokens, strict=True)
    tokens = [Token(id, token, id == unknown_id) for id, token in spelled]
    before, after = _added_around(Encoding.of(plan.joined([Layout.of(source, 0)], True)))

    edges = list(itertools.accumulate(map(len, graphemes(text)), initial=0))
    pieces = _pieces(tokens, source.details.offsets, edges)
    widened = [Annotation(*_widened(a.start, a.end, edges), a.label) for a in annotations]
    lines: list[list[Run]] = [[]]
    for run in _runs(text, pieces, widened):
        if lines[-1] and lines[-1][-1].text.endswith("\n"):
            lines.append([])
        lines[-1].append(run)

    count, unknown = len(before + tokens + after), sum(token.is_unknown for token in tokens)
    summary = f"{count:,} token{'s' * (count != 1)}" + f", {unknown:,} unknown" * bool(unknown)
    return View(visible(name), before, lines, after, summary)


def _unknown_id(model: Model) -> int | None:
    if isinstance(model, Unigram):
        return model.unk_id
    token = getattr(model, "unk_token", None)
    return None if token is None else model.token_to_id(token)


def _added_around(encoding: Encoding) -> tuple[list[Token], list[Token]]:
    mask = encoding.special_tokens_mask
    added = list(itertools.compress(map(Token, encoding.ids, encoding.tokens), mask))
    leading = [*mask, 0].index(0)
    return added[:leading], added[leading:]


def _widened(start: int, end: int, edges: Sequence[int]) -> Offsets:
    """Return the graphemes that a span touches. An empty span takes the next one, or the last."""
    first = min(bisect.bisect_right(edges, start), len(edges) - 1) - 1
    last = min(bisect.bisect_left(edges, end), len(edges) - 1)
    return edges[first], edges[max(last, first + 1)]


def _pieces(tokens: list[Token], offsets: list[Offsets], edges: list[int]) -> Iterator[Piece]:
    spans = [_widened(start, end, edges) for start, end in offsets]
    groups: list[tuple[int, int, list[Token]]] = []
    for (start, end), token in sorted(zip(spans, tokens, strict=True), key=lambda each: each[0][0]):
        if groups and start < groups[-1][1]:
            first, last, members = groups[-1]
            members.append(token)
            groups[-1] = first, max(last, end), members
        else:
            groups.append((start, end, [token]))
    position = 0
    for index, (start, end, members) in enumerate(groups):
        if position < start:
            yield Piece(position, start, (), 0)
        yield Piece(start, end, tuple(members), index % 3)
        position = end
    if position < edges[-1]:
        yield Piece(position, edges[-1], (), 0)


def _runs(text: str, pieces: Iterator[Piece], annotations: list[Annotation]) -> Iterator[Run]:
    starting = defaultdict(list)
    for annotation in sorted(annotations, key=lambda each: -each.end):
        starting[annotation.start].append(annotation)
    cuts = {*starting, *(annotation.end for annotation in annotations)}
    active: list[Annotation] = []
    for piece in pieces:
        inside = range(piece.start + 1, piece.end)
        places = [at for at in inside if at in cuts or text[at - 1] == "\n"]
        for start, end in itertools.pairwise([piece.start, *places, piece.end]):
            opened = starting.get(start, [])
            active = [each for each in active if each.end > start] + opened
            yield Run(
                text[start:end],
                piece,
                opens_piece=start == piece.start,
                closes_piece=end == piece.end,
                labels=tuple(each.label for each in active),
                opened_labels=tuple(each.label for each in opened),
                closed_labels=tuple(each.label for each in reversed(active) if each.end == end),
            )
