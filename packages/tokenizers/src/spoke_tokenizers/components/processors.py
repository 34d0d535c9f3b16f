"""Post-processors put special tokens around encoded sequences, and trim their offsets."""

import collections.abc
from dataclasses import replace
from typing import Self

from .._checks import Id, Json, member
from ..encoding.encoding import Encoding
from ..encoding.layout import Layout, Source, joined
from ..encoding.trimming import trimmed
from .base import Chain, Component, Kinds
from .editing import EDITING
from .templates import (
    Slot,
    SpecialTokenLike,
    TemplateLike,
    parse_template,
    read_template,
    special_token,
)


class PostProcessor(Component):
    """The base of all post-processors."""

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        return self.join([Layout()] * (2 if is_pair else 1), True).size

    def process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        layouts = [each.layout for each in (encoding, pair) if each is not None]
        return Encoding.of(self.join(layouts, add_special_tokens))

    def join(self, layouts: list[Layout], special: bool) -> Layout:
        def numbered(index: int, layout: Layout) -> Layout:
            return layout.throughout(lambda part: part.as_sequence(index)).typed(index)

        return joined(self.arrange([numbered(*each) for each in enumerate(layouts)], special))

    def arrange(self, layouts: list[Layout], special: bool) -> list[Layout]:
        raise NotImplementedError("use a subclass of PostProcessor")

    def trims(self) -> list[bool | None]:
        """For each processor in it: None if it trims no offsets, else its `add_prefix_space`."""
        return [None]


def added_count(processor: PostProcessor | None, width: int, special: bool) -> int:
    """The room that truncation leaves for the special tokens of `width` sequences."""
    return (
        processor.num_special_tokens_to_add(width == 2) if processor is not None and special else 0
    )


def post_processed(processor: PostProcessor | None, layouts: list[Layout], special: bool) -> Layout:
    if processor is not None:
        return processor.join(layouts, special)
    if len(layouts) == 1:
        return layouts[0]
    return joined(layout.as_sequence(index) for index, layout in enumerate(layouts))


class Sequence(PostProcessor, Chain[PostProcessor]):
    """Apply post-processors in turn."""

    _ITEMS_KEY = "processors"

    def __init__(self, processors: list[PostProcessor]) -> None:
        super().__init__(processors)

    @classmethod
    def _kinds(cls) -> Kinds[PostProcessor]:
        return KINDS

    def arrange(self, layouts: list[Layout], special: bool) -> list[Layout]:
        for each in self:
            layouts = each.arrange(layouts, special)
        return layouts

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        return sum(each.num_special_tokens_to_add(is_pair) for each in self)

    def trims(self) -> list[bool | None]:
        return [found for each in self for found in each.trims()]


class ByteLevel(PostProcessor):
    """Take spaces out of the offsets, if `trim_offsets`. None stands for True."""

    _OPTIONAL = ("use_regex",)

    add_prefix_space: bool
    trim_offsets: bool
    use_regex: bool = True

    def __init__(
        self,
        add_prefix_space: bool | None = None,
        trim_offsets: bool | None = None,
        use_regex: bool | None = None,
        *,
        type: str | None = None,
    ) -> None:
        self._check_type(type)
        given = add_prefix_space, trim_offsets, use_regex
        self.add_prefix_space, self.trim_offsets, self.use_regex = (
            True if each is None else each for each in given
        )

    def arrange(self, layouts: list[Layout], special: bool) -> list[Layout]:
        layouts = _trim(layouts, self.add_prefix_space) if self.trim_offsets else layouts
        return [layout.as_sequence(index) for index, layout in enumerate(layouts)]

    def trims(self) -> list[bool | None]:
        return [self.add_prefix_space if self.trim_offsets else None]


class BertProcessing(PostProcessor):
    """`cls A sep`, and `cls A sep B sep`. Each of the two is a token and its id."""

    sep: tuple[str, Id]
    cls: tuple[str, Id]

    def __init__(
        self,
        sep: tuple[str, int],
        cls_token: tuple[str, int] | None = None,
        *,
        cls: tuple[str, int] | None = None,
    ) -> None:
        self.sep, self.cls = sep, _either(cls_token, cls)

    def arrange(self, layouts: list[Layout], special: bool) -> list[Layout]:
        def wrap(index: int, layout: Layout) -> Layout:
            before = _token(self.cls, 0) if index == 0 else Layout()
            return _wrapped(layout, min(index, 1), before, _token(self.sep, min(index, 1)))

        return [wrap(*each) for each in enumerate(layouts)] if special else layouts


class RobertaProcessing(PostProcessor):
    """`cls A sep`, and `cls A sep sep B sep`, all of type 0; and `ByteLevel`'s trimming."""

    sep: tuple[str, Id]
    cls: tuple[str, Id]
    trim_offsets: bool
    add_prefix_space: bool

    def __init__(
        self,
        sep: tuple[str, int],
        cls_token: tuple[str, int] | None = None,
        trim_offsets: bool = True,
        add_prefix_space: bool = True,
        *,
        cls: tuple[str, int] | None = None,
    ) -> None:
        self.sep, self.cls = sep, _either(cls_token, cls)
        self.trim_offsets, self.add_prefix_space = trim_offsets, add_prefix_space

    def arrange(self, layouts: list[Layout], special: bool) -> list[Layout]:
        def wrap(index: int, layout: Layout) -> Layout:
            before = _token(self.sep if index else self.cls, 0)
            untyped = layout.throughout(lambda part: part.typed(0))
            return _wrapped(untyped, min(index, 1), before, _token(self.sep, 0))

        layouts = _trim(layouts, self.add_prefix_space) if self.trim_offsets else layouts
        return [wrap(*each) if special else each[1].typed(0) for each in enumerate(layouts)]

    def trims(self) -> list[bool | None]:
        return [self.add_prefix_space if self.trim_offsets else None]


class TemplateProcessing(PostProcessor):
    """Follow templates such as `"[CLS] $A [SEP] $B:1 [SEP]:1"`, where `:1` is a type id.

    A special token is a pair of a token and its id, or a dict of `id`, `ids` and `tokens`.
    """

    def __init__(
        self,
        single: TemplateLike | None = None,
        pair: TemplateLike | None = None,
        special_tokens: collections.abc.Sequence[SpecialTokenLike] | None = None,
    ) -> None:
        self._special = {each["id"]: each for each in map(special_token, special_tokens or ())}
        single_slots = parse_template("$A" if single is None else single)
        self._set(single_slots, parse_template("$A $B:1" if pair is None else pair))

    @property
    def single(self) -> str:
        return " ".join(map(str, self._single))

    @single.setter
    def single(self, template: TemplateLike) -> None:
        with EDITING:
            self._set(parse_template(template), self._pair)
            self._note_edit()

    def _set(self, single: list[Slot], pair: list[Slot]) -> None:
        if {slot.id for slot in pair if slot.kind == "Sequence"} != {"A", "B"}:
            raise ValueError("Template for `pair` must use both sequences")
        if any(slot.kind == "Sequence" and slot.id != "A" for slot in single):
            raise ValueError("Template for `single` has only the sequence A")
        named = {slot.id for slot in (*single, *pair) if slot.kind == "SpecialToken"}
        if missing := named - self._special.keys():
            raise ValueError(f"Missing SpecialToken(s) with id(s) `{', '.join(sorted(missing))}`")
        self._single, self._pair = single, pair

    def to_json(self) -> Json:
        return {
            "type": "TemplateProcessing",
            "single": [slot.json() for slot in self._single],
            "pair": [slot.json() for slot in self._pair],
            "special_tokens": dict(sorted(self._special.items())),
        }

    @classmethod
    def from_json(cls, document: Json) -> Self:
        processor = cls()
        processor._read(document)
        return processor

    def _read(self, document: Json) -> None:
        special = member(document, "special_tokens", dict)
        self._special = {key: special_token(member(special, key, dict)) for key in special}
        self._set(read_template(document, "single"), read_template(document, "pair"))

    @classmethod
    def required_keys(cls) -> set[str]:
        return {"single", "pair", "special_tokens"}

    def arrange(self, layouts: list[Layout], special: bool) -> list[Layout]:
        if len(layouts) > 2:
            raise ValueError("a template cannot follow another that adds special tokens")
        filled = []
        for slot in self._pair if len(layouts) == 2 else self._single:
            if slot.kind == "Sequence":
                index = int(slot.id == "B")
                filled.append(layouts[index].typed(slot.type_id).as_sequence(index))
            elif special:
                token = self._special[slot.id]
                source = Source.special_tokens(token["ids"], token["tokens"])
                filled.append(Layout.of(source, slot.type_id))
        return filled


def _either(cls_token: tuple[str, int] | None, cls: tuple[str, int] | None) -> tuple[str, int]:
    """The argument is `cls_token` in `tokenizers` 0.23, and its attribute is `cls`."""
    given = [each for each in (cls_token, cls) if each is not None]
    if len(given) != 1:
        raise TypeError("cls_token must be given once")
    return given[0]


def _token(token: tuple[str, int], type_id: int) -> Layout:
    return Layout.of(Source.special_tokens([token[1]], [token[0]]), type_id)


def _trim(layouts: list[Layout], prefixed: bool) -> list[Layout]:
    return [layout.throughout(lambda part: trimmed(part, prefixed)) for layout in layouts]


def _wrapped(layout: Layout, index: int, before: Layout, after: Layout) -> Layout:
    def wrap(part: Layout) -> Layout:
        ranges = {index: (before.size, before.size + part.size)}
        # As in tokenizers, what an earlier processor has put in now counts as text.
        inner = (run.as_text() for run in part.runs)
        return replace(part, runs=(*before.runs, *inner, *after.runs), ranges=ranges)

    return layout.throughout(wrap)


KINDS = Kinds(
    PostProcessor, Sequence, ByteLevel, BertProcessing, RobertaProcessing, TemplateProcessing
)
