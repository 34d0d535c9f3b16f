"""Post-processors put special tokens around encoded sequences, and trim their offsets."""

import collections.abc
from dataclasses import replace
from typing import Self

from ._checks import Id, member
from ._component import Chain, Component, Json
from ._encoding import Encoding
from ._layout import Layout, Source, joined
from ._templates import (
    Slot,
    SpecialTokenLike,
    TemplateLike,
    parse_template,
    read_template,
    special_token,
)
from ._trimming import trimmed

__all__ = [
    "BertProcessing",
    "ByteLevel",
    "PostProcessor",
    "RobertaProcessing",
    "Sequence",
    "TemplateProcessing",
]


class PostProcessor(Component):
    """The base of all post-processors."""

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        return self._process([Layout()] * (2 if is_pair else 1), True).size

    def process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        layouts = [each._layout for each in (encoding, pair) if each is not None]
        return Encoding._of(self._process(layouts, add_special_tokens))

    def _process(self, layouts: list[Layout], special: bool) -> Layout:
        def numbered(index: int, layout: Layout) -> Layout:
            return layout.throughout(lambda part: part.as_sequence(index)).typed(index)

        return joined(self._apply([numbered(*each) for each in enumerate(layouts)], special))

    def _apply(self, layouts: list[Layout], special: bool) -> list[Layout]:
        raise NotImplementedError("use a subclass of PostProcessor")


class Sequence(PostProcessor, Chain[PostProcessor]):
    """Apply post-processors in turn."""

    _ITEMS_KEY = "processors"

    def __init__(self, processors: list[PostProcessor]) -> None:
        super().__init__(processors)

    def _apply(self, layouts: list[Layout], special: bool) -> list[Layout]:
        for each in self:
            layouts = each._apply(layouts, special)
        return layouts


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
    ) -> None:
        given = add_prefix_space, trim_offsets, use_regex
        self.add_prefix_space, self.trim_offsets, self.use_regex = (
            True if each is None else each for each in given
        )

    def _apply(self, layouts: list[Layout], special: bool) -> list[Layout]:
        layouts = _trim(layouts, self.add_prefix_space) if self.trim_offsets else layouts
        return [layout.as_sequence(index) for index, layout in enumerate(layouts)]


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

    def _apply(self, layouts: list[Layout], special: bool) -> list[Layout]:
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

    def _apply(self, layouts: list[Layout], special: bool) -> list[Layout]:
        def wrap(index: int, layout: Layout) -> Layout:
            before = _token(self.sep if index else self.cls, 0)
            untyped = layout.throughout(lambda part: part.typed(0))
            return _wrapped(untyped, min(index, 1), before, _token(self.sep, 0))

        layouts = _trim(layouts, self.add_prefix_space) if self.trim_offsets else layouts
        return [wrap(*each) if special else each[1].typed(0) for each in enumerate(layouts)]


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
        self._set(parse_template(template), self._pair)
        self._note_edit()

    def __repr__(self) -> str:
        return (
            f"TemplateProcessing(single={self.single!r}, pair={' '.join(map(str, self._pair))!r})"
        )

    def _set(self, single: list[Slot], pair: list[Slot]) -> None:
        if {slot.id for slot in pair if slot.kind == "Sequence"} != {"A", "B"}:
            raise ValueError("Template for `pair` must use both sequences")
        if any(slot.kind == "Sequence" and slot.id != "A" for slot in single):
            raise ValueError("Template for `single` has only the sequence A")
        named = {slot.id for slot in (*single, *pair) if slot.kind == "SpecialToken"}
        if missing := named - self._special.keys():
            raise ValueError(f"Missing SpecialToken(s) with id(s) `{', '.join(sorted(missing))}`")
        self._single, self._pair = single, pair

    def _json(self) -> Json:
        return {
            "type": "TemplateProcessing",
            "single": [slot.json() for slot in self._single],
            "pair": [slot.json() for slot in self._pair],
            "special_tokens": dict(sorted(self._special.items())),
        }

    @classmethod
    def _from_json(cls, document: Json) -> Self:
        processor, special = cls(), member(document, "special_tokens", dict)
        processor._special = {key: special_token(member(special, key, dict)) for key in special}
        processor._set(read_template(document, "single"), read_template(document, "pair"))
        return processor

    @classmethod
    def _required_keys(cls) -> set[str]:
        return {"single", "pair", "special_tokens"}

    def _apply(self, layouts: list[Layout], special: bool) -> list[Layout]:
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
        return replace(part, runs=(*before.runs, *part.runs, *after.runs), ranges=ranges)

    return layout.throughout(wrap)
