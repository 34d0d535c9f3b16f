"""Streams files, texts or word counts into the core, which keeps only the distinct words."""

import codecs
import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from .. import _core
from .._checks import Count, checked
from .._files import PathLike
from ..compile.plan import Plan
from ..components.models import BPE
from ..components.parts import Parts
from .progress import Progress

Files = PathLike | Iterable[PathLike]
Texts = Iterable[str | Iterable[str]]
WordCounts = Mapping[str, int] | Iterable[tuple[str, int]]
Feed = Callable[[_core.WordCounter, Progress], None]

_Item = TypeVar("_Item")
_STAGE = "Count words"
_BLOCK_BYTES = 1 << 20
_BATCH_BYTES = 4 << 20
# About what Python needs to hold a text, apart from its characters.
_ITEM_BYTES = 64
_SEARCHED_BYTES = 1 << 16


def count_words(parts: Parts, feed: Feed, threads: int, progress: Progress) -> _core.Corpus:
    # An empty BPE takes words as bytes, so that only the distinct ones have to be spelled.
    plan = Plan(dataclasses.replace(parts, model=BPE(), post_processor=None, decoder=None))
    may_cut = not plan.cuts.unsplit_space
    counter = _core.WordCounter(plan.native, may_cut, plan.reads_bytes, plan.needs_python, threads)
    feed(counter, progress)
    return _core.Corpus(counter)


def from_files(files: Files, raw: bool = False) -> Feed:
    """Each line is a text. Unless `raw`, a file loses its BOM and the CR of each CRLF."""
    paths = [Path(each) for each in ([files] if isinstance(files, str | os.PathLike) else files)]

    def feed(counter: _core.WordCounter, progress: Progress) -> None:
        done, total = 0, sum(path.stat().st_size for path in paths) or None
        progress(_STAGE, done, total, "B")
        blocks = (block for path in paths for block in _blocks(path, counter, raw))
        for batch in _batches(blocks, lambda block: len(block[0])):
            counter.add_lines(batch)
            done += sum(len(content) for content, _ in batch)
            progress(_STAGE, done, total, "B")

    return feed


def from_texts(texts: Texts, length: int | None) -> Feed:
    if isinstance(texts, str):
        raise TypeError("the texts must be an iterable of str, not one str")
    total = checked(length, Count | None, "length")

    def feed(counter: _core.WordCounter, progress: Progress) -> None:
        done = 0
        progress(_STAGE, done, total)
        for batch in _batches(_flattened(texts), len):
            counter.add_texts(batch, ())
            done += len(batch)
            progress(_STAGE, done, total)

    return feed


def from_counts(counts: WordCounts) -> Feed:
    def feed(counter: _core.WordCounter, progress: Progress) -> None:
        entries = counts.items() if isinstance(counts, Mapping) else counts
        done, total = 0, len(counts) if isinstance(counts, Mapping) else None
        progress(_STAGE, done, total)
        for batch in _batches(map(_checked_entry, entries), lambda entry: len(entry[0])):
            counter.add_texts(*zip(*batch, strict=True))
            done += len(batch)
            progress(_STAGE, done, total)

    return feed


def _checked_entry(entry: object) -> tuple[str, int]:
    match entry:
        case (str(word), int(count)) if type(count) is int and 0 <= count < 2**64:
            return word, count
        case (str(word), count):
            return word, checked(count, Count, f"the count of {word!r:.60}")
    raise TypeError(f"each entry must be a word and its count, not {entry!r:.60}")


def _flattened(texts: Texts) -> Iterator[str]:
    for item in texts:
        if isinstance(item, str):
            yield item
            continue
        is_batch = isinstance(item, Iterable) and not isinstance(item, bytes | Mapping)
        for text in item if is_batch else [item]:
            if not isinstance(text, str):
                raise TypeError(f"a text must be a str, not {type(text).__name__}")
            yield text


def _batches(items: Iterable[_Item], size: Callable[[_Item], int]) -> Iterator[tuple[_Item, ...]]:
    batch, held = [], 0
    for item in items:
        batch.append(item)
        held += size(item) + _ITEM_BYTES
        if held >= _BATCH_BYTES:
            yield tuple(batch)
            batch, held = [], 0
    if batch:
        yield tuple(batch)


def _blocks(path: Path, counter: _core.WordCounter, raw: bool) -> Iterator[tuple[bytes, bool]]:
    """Yield clean UTF-8, and whether it starts within a line."""
    offset, continues = 0, False
    for block in _cut_up(path, counter):
        try:
            block.decode()
        except UnicodeDecodeError as error:
            raise ValueError(f"{path}: not UTF-8 at byte {offset + error.start}") from None
        content = block if raw or offset else block.removeprefix(codecs.BOM_UTF8)
        yield content if raw or b"\r" not in content else content.replace(b"\r\n", b"\n"), continues
        offset, continues = offset + len(block), not block.endswith(b"\n")


def _cut_up(path: Path, counter: _core.WordCounter) -> Iterator[bytes]:
    """Cut a file after lines, and a very long line where that changes no word."""
    held: list[bytes] = []
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            cut = block.rfind(b"\n") + 1
            if not cut and len(block) > _SEARCHED_BYTES:
                cut = counter.next_cut(block, len(block) - _SEARCHED_BYTES) % len(block)
            if cut:
                yield b"".join([*held, memoryview(block)[:cut]])
                held.clear()
            held.append(block[cut:])
    yield b"".join(held)
