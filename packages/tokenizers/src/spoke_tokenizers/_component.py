"""What all components share: checked attributes, their JSON, and word of any change to them."""

import base64
import dataclasses
import json
import reprlib
import typing
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

from ._checks import checked, member
from ._errors import UnsupportedFeatureError
from ._regex import Regex

Json = dict[str, Any]
_Kind = TypeVar("_Kind", bound="Component")

# Components are shared and mutable. Its item is replaced whenever any of them changes, which tells
# a tokenizer, for the cost of one comparison, that its plan may be out of date.
LATEST_EDIT = [object()]
_SETTINGS: dict[type, dict[str, Any]] = {}
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200


class Component:
    """Its public annotated attributes are its settings."""

    # The `type` in JSON, if that is not the name of the class.
    _TYPE: ClassVar[str] = ""
    # The JSON keys that differ from the attributes' names.
    _KEYS: ClassVar[Mapping[str, str]] = {}
    # The settings that older files leave out.
    _OPTIONAL: ClassVar[tuple[str, ...]] = ()

    def __setattr__(self, name: str, value: object) -> None:
        annotation = _settings(type(self)).get(name)
        is_edit = annotation is not None and name in vars(self)
        super().__setattr__(name, value if annotation is None else checked(value, annotation, name))
        if is_edit:
            self._note_edit()

    def __repr__(self) -> str:
        shown = (f"{name}={_SHORT.repr(getattr(self, name))}" for name in _settings(type(self)))
        return f"{type(self).__name__}({', '.join(shown)})"

    def __getstate__(self) -> bytes:
        return json.dumps(self._json(), ensure_ascii=False, separators=(",", ":")).encode()

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(vars(self._from_json(json.loads(state))))
        self._note_edit()

    def _note_edit(self) -> None:
        LATEST_EDIT[0] = object()

    @classmethod
    def _type(cls) -> str:
        return cls._TYPE or cls.__name__

    def _json(self) -> Json:
        values = ((name, getattr(self, name)) for name in _settings(type(self)))
        settings = {self._KEYS.get(name, name): _written(name, value) for name, value in values}
        return {"type": self._type(), **settings}

    @classmethod
    def _from_json(cls, document: Json) -> Self:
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
    def _required_keys(cls) -> set[str]:
        return {cls._KEYS.get(name, name) for name in _settings(cls) if name not in cls._OPTIONAL}


class Chain(Component, Generic[_Kind]):
    """A component that is a list of others of its kind."""

    _TYPE = "Sequence"
    _ITEMS_KEY: ClassVar[str]

    def __init__(self, items: list[_Kind]) -> None:
        self._items: list[_Kind] = checked(items, list[self._kind()], self._ITEMS_KEY)  # type: ignore[misc]

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[_Kind]:
        return iter(self._items)

    def __getitem__(self, index: int) -> _Kind:
        return self._items[index]

    def __setitem__(self, index: int, item: _Kind) -> None:
        self._items[index] = checked(item, self._kind(), "an item")
        self._note_edit()

    def __repr__(self) -> str:
        return f"Sequence({self._ITEMS_KEY}={self._items})"

    @classmethod
    def _kind(cls) -> type[_Kind]:
        return typing.cast(type[_Kind], next(c for c in cls.__mro__ if _is_kind(c)))

    def _json(self) -> Json:
        return {"type": "Sequence", self._ITEMS_KEY: [item._json() for item in self._items]}

    @classmethod
    def _from_json(cls, document: Json) -> Self:
        return cls([read(cls._kind(), item) for item in member(document, cls._ITEMS_KEY, list)])

    @classmethod
    def _required_keys(cls) -> set[str]:
        return {cls._ITEMS_KEY}


class Custom(Component):
    """A component that calls an object of the user's."""

    _TYPE = "custom"

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __repr__(self) -> str:
        return f"Custom({self._inner!r})"

    def _json(self) -> Json:
        raise TypeError(f"a custom component cannot be saved or pickled: {self._inner!r}")


@typing.dataclass_transform(eq_default=False)
def component(cls: type[_Kind]) -> type[_Kind]:
    """Give a class an `__init__` that takes its settings."""
    return dataclasses.dataclass(cls, eq=False, repr=False, match_args=False)


def read(kind: type[_Kind], document: object) -> _Kind:
    """Return the component of this kind that JSON describes."""
    fields: Json = checked(document, dict, f"a {kind.__name__}")
    known = [
        each
        for each in kind.__subclasses__()
        if each.__module__.startswith(__package__) and not issubclass(each, Custom)
    ]
    if "type" in fields:
        fitting = [each for each in known if each._type() == fields["type"]]
    else:  # Files from before components had a type are told apart by their keys.
        fitting = [each for each in known if set() < each._required_keys() <= fields.keys()]
    if not fitting:
        name = fields.get("type", "with these keys and no type")
        raise UnsupportedFeatureError(f"the {kind.__name__} {name!s:.60} is not supported")
    return max(fitting, key=lambda each: len(each._required_keys()))._from_json(fields)


def _is_kind(cls: type) -> bool:
    return cls.__bases__ == (Component,)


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
