"""What all components share: checked attributes, their JSON, and word of any change to them."""

import base64
import dataclasses
import json
import operator
import typing
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

from .._checks import Json, checked, member
from .._errors import UnsupportedFeatureError
from ..patterns.regex import Regex
from .display import REPR, STR, Display
from .editing import EDITING, Watched, Watcher

_Kind = TypeVar("_Kind", bound="Component")

_SETTINGS: dict[type, dict[str, Any]] = {}


class Component(Watched):
    """Its public annotated attributes are its settings."""

    # The `type` in JSON, if that is not the name of the class.
    _TYPE: ClassVar[str] = ""
    # The JSON keys that differ from the attributes' names.
    _KEYS: ClassVar[Mapping[str, str]] = {}
    # The settings that older files leave out.
    _OPTIONAL: ClassVar[tuple[str, ...]] = ()

    def __setattr__(self, name: str, value: object) -> None:
        annotation = _settings(type(self)).get(name)
        value = value if annotation is None else checked(value, annotation, name)
        with EDITING:
            is_edit = annotation is not None and name in vars(self)
            super().__setattr__(name, value)
            if is_edit:
                self._note_edit()

    def __repr__(self) -> str:
        return self.shown(REPR)

    def __str__(self) -> str:
        return self.shown(STR)

    def __getstate__(self) -> bytes:
        return json.dumps(self.to_json(), ensure_ascii=False, separators=(",", ":")).encode()

    def __setstate__(self, state: bytes) -> None:
        self.become(self.from_json(json.loads(state)))

    def shown(self, display: Display) -> str:
        return display.struct(self.type_name(), self.to_json())

    def become(self, other: Self) -> None:
        """Take its state, in one edit."""
        with EDITING:
            vars(self).update(vars(other))
            self._note_edit()

    def _note_edit(self) -> None:
        self._tell_watchers()

    @classmethod
    def type_name(cls) -> str:
        return cls._TYPE or cls.__name__

    @classmethod
    def _check_type(cls, given: str | None) -> None:
        """Some constructors take the component's own JSON as keywords."""
        if given not in (None, cls.type_name()):
            raise ValueError(f"type must be {cls.type_name()}, not {given!r:.60}")

    def to_json(self) -> Json:
        values = ((name, getattr(self, name)) for name in _settings(type(self)))
        settings = {self._KEYS.get(name, name): _written(name, value) for name, value in values}
        return {"type": self.type_name(), **settings}

    @classmethod
    def from_json(cls, document: Json) -> Self:
        return cls(*cls._read_settings(document).values())

    @classmethod
    def _read_settings(cls, document: Json) -> Json:
        settings = {}
        for name, annotation in _settings(cls).items():
            key = cls._KEYS.get(name, name)
            if key not in document and name not in cls._OPTIONAL:
                raise ValueError(f"{key} is missing")
            value = _read(name, document[key]) if key in document else getattr(cls, name)
            settings[name] = checked(value, annotation, key)
        return settings

    @classmethod
    def required_keys(cls) -> set[str]:
        return {cls._KEYS.get(name, name) for name in _settings(cls) if name not in cls._OPTIONAL}


class Chain(Component, Generic[_Kind]):
    """A component that is a list of others of its kind."""

    _TYPE = "Sequence"
    _ITEMS_KEY: ClassVar[str]

    def __init__(self, items: list[_Kind]) -> None:
        self._items: list[_Kind] = checked(items, list[self._kinds().base], self._ITEMS_KEY)  # type: ignore[misc]

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[_Kind]:
        return iter(self._items)

    def __getitem__(self, index: int) -> _Kind:
        return self._items[index]

    def __setitem__(self, index: int, item: _Kind) -> None:
        item = checked(item, self._kinds().base, "an item")
        if isinstance(item, Chain):
            raise ValueError("an item should not be a sequence")
        with EDITING:
            self._items[operator.index(index)] = item
            self._note_edit()

    def shown(self, display: Display) -> str:
        return (
            f"Sequence({self._ITEMS_KEY}=[{display.listed(each.shown(display) for each in self)}])"
        )

    def watch(self, watcher: Watcher) -> None:
        super().watch(watcher)
        for item in self:
            item.watch(watcher)

    @classmethod
    def _kinds(cls) -> "Kinds[_Kind]":
        raise NotImplementedError

    def to_json(self) -> Json:
        return {"type": "Sequence", self._ITEMS_KEY: [item.to_json() for item in self._items]}

    @classmethod
    def from_json(cls, document: Json) -> Self:
        return cls([cls._kinds().read(item) for item in member(document, cls._ITEMS_KEY, list)])

    @classmethod
    def required_keys(cls) -> set[str]:
        return {cls._ITEMS_KEY}


class Custom(Component):
    """A component that calls an object of the user's."""

    _TYPE = "custom"

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def shown(self, display: Display) -> str:
        return f"Custom({self._inner!r})"

    def to_json(self) -> Json:
        raise TypeError(f"a custom component cannot be saved or pickled: {self._inner!r}")


@typing.dataclass_transform(eq_default=False)
def component(cls: type[_Kind]) -> type[_Kind]:
    """Give a class an `__init__` that takes its settings."""
    return dataclasses.dataclass(cls, eq=False, repr=False, match_args=False)


class Kinds(Generic[_Kind]):
    """The components with one base that JSON can describe."""

    def __init__(self, base: type[_Kind], *known: type[_Kind]) -> None:
        self.base, self.by_name = base, {each.type_name(): each for each in known}

    def read(self, document: object) -> _Kind:
        fields: Json = checked(document, dict, f"a {self.base.__name__}")
        if "type" in fields:
            fitting = [each for name, each in self.by_name.items() if name == fields["type"]]
        else:  # Files from before components had a type are told apart by their keys.
            known = self.by_name.values()
            fitting = [each for each in known if set() < each.required_keys() <= fields.keys()]
        if not fitting:
            name = fields.get("type", "with these keys and no type")
            raise UnsupportedFeatureError(f"the {self.base.__name__} {name!s:.60} is not supported")
        return max(fitting, key=lambda each: len(each.required_keys())).from_json(fields)


def _settings(cls: type) -> dict[str, Any]:
    if cls not in _SETTINGS:
        hints = typing.get_type_hints(cls, include_extras=True)
        _SETTINGS[cls] = {name: hint for name, hint in hints.items() if not name.startswith("_")}
    return _SETTINGS[cls]


def _written(name: str, value: Any) -> object:
    if name == "pattern":
        return {"Regex": value.pattern} if isinstance(value, Regex) else {"String": value}
    if name == "behavior":
        return value.title().replace("_", "")
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def _read(name: str, value: Any) -> object:
    if name == "pattern":
        pattern = member(value, "Regex", str, None)
        return member(value, "String", str) if pattern is None else Regex(pattern)
    if name == "behavior":
        return str(value).replace("With", "_with_").lower()
    if name == "precompiled_charsmap":
        return base64.b64decode(checked(value, str | None, name) or "", validate=True)
    return value
