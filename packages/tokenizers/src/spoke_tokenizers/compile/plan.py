"""A tokenizer's parts as they stand at one moment, lowered to the core."""

import itertools
from array import array
from collections.abc import Callable, Sequence

from .. import _core
from .._fields import NO_ID, pack
from ..components import processors
from ..components.added_vocabulary import Matched
from ..components.decoder_steps import JOIN_WITH_SPACES, UNSPELL_BYTES
from ..components.parts import Parts
from ..components.steps import Hook, HookStep, MetaspaceStep, Step, program
from ..encoding import surrogates
from ..encoding.inputs import Single
from ..encoding.layout import Details, Layout, Source
from ..encoding.lengths import NO_LENGTHS, Lengths, Truncation
from . import frames
from .byte_splits import without_spelling
from .cuts import find_cuts

_MOST_FRAMES = 64


class Plan:
    """It never changes. An encoding keeps its plan, to work out its details later."""

    def __init__(self, parts: Parts) -> None:
        self.parts, self._vocabulary = parts, parts.model.vocabulary
        given = parts.post_processor
        self._processor = None if given is None else processors.KINDS.read(given.to_json())
        self.added = {each.id: each for each in parts.added.matched(parts.normalizer)}

        normalizer, splitter, decoder = (
            [] if each is None else each.steps()
            for each in (parts.normalizer, parts.pre_tokenizer, parts.decoder)
        )
        unspelled = without_spelling(splitter)
        self.reads_bytes = unspelled is not None and parts.model.can_read_bytes()
        if unspelled is not None and self.reads_bytes:
            splitter = unspelled
        decodes_bytes = self.reads_bytes and decoder[:1] == [UNSPELL_BYTES]
        decoder = [JOIN_WITH_SPACES] if parts.decoder is None else decoder[decodes_bytes:]
        has_custom = any(isinstance(step, HookStep) for step in (*normalizer, *splitter))
        # Otherwise a second look at a text might not give the same tokens.
        self._is_repeatable = not (has_custom or parts.model.is_random())

        self._frames: dict[tuple[int, bool, Lengths], _core.Frame | None] = {}
        self.with_special = self.frame(1, True, NO_LENGTHS)
        self.without_special = self.frame(1, False, NO_LENGTHS)
        self.around = self._special_ids()
        self.cuts = find_cuts([*normalizer, *splitter], list(self.added.values()))
        hooks: list[Hook] = []
        row = pack(
            *(array("I", ids).tobytes() for ids in self.around or ([], [])),
            *self.cuts,
            b"".join(self._packed(each) for each in self.added.values()),
            program(normalizer, hooks),
            program(splitter, hooks),
            has_custom or _needs_origins(normalizer, splitter),
            decodes_bytes,
            program(decoder, hooks),
        )
        self.needs_python = bool(hooks)
        self.native = _core.Tokenizer(parts.model.native(self.reads_bytes), row, tuple(hooks))

    def frame(self, width: int, special: bool, lengths: Lengths) -> _core.Frame | None:
        """For items of `width` texts, or None if their encodings have to be laid out."""
        key, known = (width, special, lengths), self._frames
        if key not in known:
            slots = frames.slots(self._processor, width, special) if self._is_repeatable else None
            trimming = frames.trimming_of(self._processor)
            if self.parts.replaces_surrogates:
                trimming = frames.Trimming.BY_LAYOUT
            made = _core.Frame(frames.row(slots, trimming, lengths), key) if slots else None
            known = self._frames = {**(known if len(known) < _MOST_FRAMES else {}), key: made}
        return known[key]

    def encode_all(self, texts: tuple[str, ...], threads: int) -> tuple[memoryview, memoryview]:
        """Return the flat ids of the texts, and where those of each start."""
        try:
            return self.native.encode_all(texts, threads, False)
        except UnicodeEncodeError:
            if not self.parts.replaces_surrogates:
                raise
        return self.native.encode_all(tuple(map(surrogates.replaced, texts)), threads, False)

    def sources(self, sequences: Sequence[Sequence[str]], threads: int) -> list[Source]:
        """Encode sequences, each a list of one text or of the words that it was split into."""
        if not self._is_repeatable:
            found = map(self._analyze, sequences)
            return [Source(ids, _constant(details)) for ids, details in found]
        ids, starts = self.encode_all(tuple(itertools.chain.from_iterable(sequences)), threads)
        ends = itertools.accumulate(map(len, sequences), initial=0)
        return [
            self._source(_core.id_list(ids[starts[first] : starts[last]]), sequence)
            for sequence, (first, last) in zip(sequences, itertools.pairwise(ends), strict=True)
        ]

    def lay_out(
        self, texts: list[tuple[str, list[int]]], key: tuple[int, bool, Lengths], length: int
    ) -> Layout:
        """Lay out a packed encoding: its texts with their ids, its frame's key and its padding."""
        _, special, (truncation, padding) = key
        sources = (self._source(ids, Single(text)) for text, ids in texts)
        layouts = [Layout.of(source, index) for index, source in enumerate(sources)]
        whole = self.joined(layouts, special, truncation)
        return padding.apply(whole, length) if padding else whole

    def joined(
        self, layouts: list[Layout], special: bool, truncation: Truncation | None = None
    ) -> Layout:
        if truncation:
            layouts = truncation.apply(
                layouts, processors.added_count(self._processor, len(layouts), special)
            )
        return processors.post_processed(self._processor, layouts, special)

    def _source(self, ids: list[int], sequence: Sequence[str]) -> Source:
        return Source(ids, lambda: self._analyze(sequence)[1])

    def _analyze(self, sequence: Sequence[str]) -> tuple[list[int], Details]:
        all_ids, details, all_padded = list[int](), Details([], [], []), set[int]()
        spelled, mends = self._vocabulary.tokens, self.parts.replaces_surrogates
        for number, text in enumerate(sequence):
            valid = surrogates.replaced(text) if mends else text
            ids, offsets, words, surfaces, padded = self.native.analyze(valid)
            shown = dict(surfaces)
            all_padded.update(len(all_ids) + index for index in padded)
            all_ids += ids
            details.tokens.extend(shown.get(at) or spelled[id] or "" for at, id in enumerate(ids))
            details.offsets.extend(surrogates.original_offsets(text, offsets) if mends else offsets)
            details.words.extend(words if isinstance(sequence, Single) else [number] * len(ids))
        return all_ids, details._replace(padded=frozenset(all_padded))

    def _special_ids(self) -> tuple[list[int], list[int]] | None:
        """Return the ids that go before and after a single text, if that is all that happens."""
        ids = frames.marked(self._processor, 1, True).column(lambda source: source.ids)
        if ids.count(NO_ID) != 1:
            return None
        return ids[: ids.index(NO_ID)], ids[ids.index(NO_ID) + 1 :]

    def _packed(self, added: Matched) -> bytes:
        token = added.token
        is_passed_over = (
            self.parts.encode_special_tokens and token.content in self.parts.added.special
        )
        # In the order of `AddedToken::Flag` in core/added_tokens.hpp.
        flags = token.single_word, token.lstrip, token.rstrip, token.normalized
        bits = enumerate((*flags, added.skippable, is_passed_over))
        return pack(added.text, added.id, sum(bool(is_set) << bit for bit, is_set in bits))


def _constant(details: Details) -> Callable[[], Details]:
    return lambda: details


def _needs_origins(normalizer: list[Step], splitter: list[Step]) -> bool:
    """Without origins, the core knows the start of the input only until a step has moved it."""
    asks = [isinstance(step, MetaspaceStep) and step.scheme == "first" for step in splitter]
    return any(asks if normalizer else asks[1:])
