"""A tokenizer's parts as they stand at one moment, lowered to the core."""

import itertools
from array import array
from collections.abc import Callable, Sequence

from . import _core, _steps, _surrogates
from ._added_vocabulary import Matched
from ._component import LATEST_EDIT, read
from ._cuts import find_cuts
from ._fields import pack
from ._layout import Details, Layout, Source, joined
from ._parts import Parts
from ._steps import Step
from .processors import PostProcessor

_MARKER = -1


class Plan:
    """It never changes. An encoding keeps its plan, to work out its details later."""

    def __init__(self, parts: Parts) -> None:
        self.edit, self.parts = LATEST_EDIT[0], parts
        self._vocabulary = parts.model._vocabulary
        processor = parts.post_processor
        self._processor = None if processor is None else read(PostProcessor, processor._json())
        self.added = {each.id: each for each in parts.added.matched(parts.normalizer)}

        normalizer, splitter, decoder = (
            [] if each is None else each._steps()
            for each in (parts.normalizer, parts.pre_tokenizer, parts.decoder)
        )
        self.reads_bytes = splitter[-1:] == [_steps.SPELL_BYTES] and parts.model._can_read_bytes()
        splitter = splitter[:-1] if self.reads_bytes else splitter
        decodes_bytes = self.reads_bytes and decoder[:1] == [("bytes",)]
        decoder = [("spaces",)] if parts.decoder is None else decoder[decodes_bytes:]

        has_custom = any(step[0] == "hook" for step in (*normalizer, *splitter))
        # A second look at a text might not give the same tokens.
        self._is_fickle = has_custom or parts.model._is_random()
        self.around = self._special_ids()
        # Whether the core alone can give the ids of a single text.
        self.is_plain = self.around is not None and not self._is_fickle
        self.cuts = find_cuts([*normalizer, *splitter], list(self.added.values()))

        hooks: list[_steps.Hook] = []
        program = pack(
            *(array("I", ids).tobytes() for ids in self.around or ([], [])),
            *self.cuts,
            b"".join(self._packed(each) for each in self.added.values()),
            _steps.program(normalizer, hooks),
            _steps.program(splitter, hooks),
            has_custom or _needs_origins(normalizer, splitter),
            decodes_bytes,
            _steps.program(decoder, hooks),
        )
        self.needs_python = bool(hooks)
        self.native = _core.Tokenizer(parts.model._native(self.reads_bytes), program, tuple(hooks))

    def encode_all(
        self, texts: tuple[str, ...], threads: int, special: bool
    ) -> tuple[memoryview, memoryview]:
        """Return the flat ids of the texts, and where those of each start."""
        try:
            return self.native.encode_all(texts, threads, special, False)
        except UnicodeEncodeError:
            if not self.parts.replaces_surrogates:
                raise
        valid = tuple(map(_surrogates.replaced, texts))
        return self.native.encode_all(valid, threads, special, False)

    def sources(self, sequences: Sequence[Sequence[str]], threads: int) -> list[Source]:
        """Encode sequences, each a list of one text or of the words that it was split into."""
        if self._is_fickle:
            found = map(self._analyze, sequences)
            return [Source(ids, _constant(details)) for ids, details in found]
        texts = tuple(itertools.chain.from_iterable(sequences))
        ids, starts = self.encode_all(texts, threads, False)
        ends = itertools.accumulate(map(len, sequences), initial=0)
        return [
            self._source(_core.id_list(ids[starts[first] : starts[last]]), sequence)
            for sequence, (first, last) in zip(sequences, itertools.pairwise(ends), strict=True)
        ]

    def lay_out(self, ids: list[int], text: str, special: bool) -> Layout:
        """Lay out a single text that the core has encoded."""
        if special and self.around:
            ids = ids[len(self.around[0]) : len(ids) - len(self.around[1])]
        return self.process([Layout.of(self._source(ids, Single(text)), 0)], special)

    def process(self, layouts: list[Layout], special: bool) -> Layout:
        if self._processor is not None:
            return self._processor._process(layouts, special)
        if len(layouts) == 1:
            return layouts[0]
        return joined(layout.as_sequence(index) for index, layout in enumerate(layouts))

    def _source(self, ids: list[int], sequence: Sequence[str]) -> Source:
        return Source(ids, lambda: self._analyze(sequence)[1])

    def _analyze(self, sequence: Sequence[str]) -> tuple[list[int], Details]:
        all_ids, details, padded = list[int](), Details([], [], []), set()
        spelled = self._vocabulary.tokens
        for number, text in enumerate(sequence):
            if self.parts.replaces_surrogates:
                ids, offsets, words, surfaces = self.native.analyze(_surrogates.replaced(text))
                offsets = _surrogates.original_offsets(text, offsets)
            else:
                ids, offsets, words, surfaces = self.native.analyze(text)
            shown = {index: surface for index, surface, _ in surfaces}
            tokens = [shown.get(index) or spelled[id] or "" for index, id in enumerate(ids)]
            for index in (index + 1 for index, _, is_added in surfaces if is_added):
                if index < len(ids) and not text[min(offsets[index][0], len(text) - 1)].isspace():
                    padded.add(len(all_ids) + index)
            all_ids += ids
            details.tokens.extend(tokens)
            details.offsets.extend(offsets)
            details.words.extend(words if isinstance(sequence, Single) else [number] * len(ids))
        return all_ids, details._replace(padded=frozenset(padded))

    def _special_ids(self) -> tuple[list[int], list[int]] | None:
        """Return the ids that go before and after a single text, if that is all that happens."""
        text = Layout.of(Source.special_tokens([_MARKER], [""]), 0)
        ids = self.process([text], True).column(lambda source: source.ids)
        if ids.count(_MARKER) != 1:
            return None
        return ids[: ids.index(_MARKER)], ids[ids.index(_MARKER) + 1 :]

    def _packed(self, added: Matched) -> bytes:
        token = added.token
        is_passed_over = (
            self.parts.encode_special_tokens and token.content in self.parts.added.special
        )
        # In the order of `AddedToken::Flag` in core/added_tokens.hpp.
        flags = token.single_word, token.lstrip, token.rstrip, token.normalized
        bits = enumerate((*flags, added.skippable, is_passed_over))
        return pack(added.text, added.id, sum(bool(is_set) << bit for bit, is_set in bits))


class Single(tuple[str]):
    """A sequence that is one text, which the tokenizer splits into words."""

    def __new__(cls, text: str) -> "Single":
        return super().__new__(cls, (text,))


def _constant(details: Details) -> Callable[[], Details]:
    return lambda: details


def _needs_origins(normalizer: list[Step], splitter: list[Step]) -> bool:
    """Without origins, the core knows the start of the input only until a step has moved it."""
    asks = [index for index, step in enumerate(splitter) if step[:3:2] == ("metaspace", "first")]
    return bool(asks) and (bool(normalizer) or asks != [0])
