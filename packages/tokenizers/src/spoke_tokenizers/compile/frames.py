"""What goes around the ids of a text or a pair, as data. binding/frame.hpp reads it."""

import enum
from array import array
from typing import NamedTuple

from .._fields import NO_ID, pack
from ..components.processors import PostProcessor, added_count, post_processed
from ..encoding.layout import Details, Layout, Source
from ..encoding.lengths import Lengths


class Trimming(enum.IntEnum):
    NONE = 0
    ALL_SPACES = 1
    # One space that starts the text was added.
    ALL_BUT_A_PREFIX = 2
    # Only a layout can work the offsets out.
    BY_LAYOUT = 3


class Slot(NamedTuple):
    """A special token; or a whole sequence, whose index then counts down from NO_ID."""

    id: int
    type_id: int


def marked(processor: PostProcessor | None, width: int, special: bool) -> Layout:
    """Return what becomes of sequences that are each one token, with the id of their slot."""
    marks = [NO_ID - index for index in range(width)]
    sources = (Source([mark], lambda: Details([""], [(0, 0)], [0])) for mark in marks)
    return post_processed(
        processor, [Layout.of(each, at) for at, each in enumerate(sources)], special
    )


def slots(processor: PostProcessor | None, width: int, special: bool) -> list[Slot] | None:
    """None unless each sequence comes once, and all else is special."""
    whole = marked(processor, width, special)
    ids = whole.column(lambda source: source.ids)
    if any(ids.count(NO_ID - index) != (index < width) for index in range(2)):
        return None
    added = sum(whole.mask(lambda run: run.source.special))
    if not added == len(ids) - width == added_count(processor, width, special):
        return None
    return list(map(Slot, ids, whole.mask(lambda run: run.type_id)))


def trimming_of(processor: PostProcessor | None) -> Trimming:
    first, *rest = (processor.trims() if processor is not None else None) or [None]
    if any(each is not None for each in rest):
        return Trimming.BY_LAYOUT
    if first is None:
        return Trimming.NONE
    return Trimming.ALL_BUT_A_PREFIX if first else Trimming.ALL_SPACES


def row(found: list[Slot], trimming: Trimming, lengths: Lengths) -> bytes:
    truncation, padding = lengths
    return pack(
        array("I", [number for slot in found for number in slot]).tobytes(),
        trimming,
        truncation is not None and truncation.direction == "left",
        padding is not None and padding.direction == "left",
        *((padding.pad_id, padding.pad_type_id) if padding else (0, 0)),
    )
