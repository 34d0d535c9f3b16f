"""Encodes a batch. Texts and pairs stay packed in the core's buffer; the rest are laid out."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

from .. import _core
from ..encoding.encoding import Encoding
from ..encoding.inputs import as_sequences
from ..encoding.layout import Layout
from ..encoding.lengths import Lengths
from .plan import Plan


def encode_batch(
    plan: Plan,
    items: tuple[Any, ...],
    is_pretokenized: bool,
    special: bool,
    lengths: Lengths,
    threads: int,
) -> list[Encoding]:
    texts, width = items, 1
    if items and all(isinstance(item, tuple | list) and len(item) == 2 for item in items):
        texts, width = tuple(itertools.chain.from_iterable(items)), 2
    if not is_pretokenized and set(map(type, texts)) == {str}:
        frame = plan.frame(width, special, lengths)
        if frame is not None:
            return _packed(plan, frame, texts, width, lengths, threads)
    sequences = [as_sequences(item, is_pretokenized) for item in items]
    return encode_sequences(plan, sequences, special, lengths, threads)


def encode_sequences(
    plan: Plan,
    items: Sequence[Sequence[Sequence[str]]],
    special: bool,
    lengths: Lengths,
    threads: int,
) -> list[Encoding]:
    sources = iter(plan.sources(list(itertools.chain.from_iterable(items)), threads))
    batch = [[Layout.of(next(sources), index) for index in range(len(item))] for item in items]
    return finish(plan, batch, special, lengths)


def finish(
    plan: Plan, batch: list[list[Layout]], special: bool, lengths: Lengths
) -> list[Encoding]:
    """Truncate, add the special tokens, and pad."""
    layouts = [plan.joined(item, special, lengths.truncation) for item in batch]
    if padding := lengths.padding:
        length = padding.length_for(max((layout.size for layout in layouts), default=0))
        layouts = [padding.apply(layout, length) for layout in layouts]
    return list(map(Encoding.of, layouts))


def _packed(
    plan: Plan,
    frame: _core.Frame,
    texts: tuple[str, ...],
    width: int,
    lengths: Lengths,
    threads: int,
) -> list[Encoding]:
    ids, starts = plan.encode_all(texts, threads)
    kept, length = list(map(operator.sub, starts[1:], starts)), 0
    if truncation := lengths.truncation:
        room = truncation.max_length - frame.added
        for index, total in enumerate(_totals(kept, width)):
            if total > room:
                item = slice(index * width, (index + 1) * width)
                kept[item] = truncation.kept(kept[item], frame.added)
    if padding := lengths.padding:
        length = padding.length_for(max(_totals(kept, width)) + frame.added)
    return _core.pack_encodings(Encoding, plan, frame, texts, ids, starts, kept, length)


def _totals(sizes: list[int], width: int) -> list[int]:
    return sizes if width == 1 else list(map(operator.add, sizes[::2], sizes[1::2]))
