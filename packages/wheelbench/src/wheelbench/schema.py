"""Read TOML and JSON into typed dataclasses, and name what is wrong with it."""

import dataclasses
import reprlib
import tomllib
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from wheelbench.errors import UsageError, suggestion

T = TypeVar("T")

_KINDS: dict[object, str] = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "a table",
}


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a TOML file."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error


def convert(kind: type[T], value: object, file: Path, key: str = "") -> T:
    """Return `value` as the dataclass `kind`, whose field `a_b` is the key `a-b`.

    Fields may be scalars, literals, `X | None`, `tuple[X, ...]`, `Mapping[str, X]` and
    dataclasses. A ValueError from `__post_init__` is reported with the file and the key.
    """
    return typing.cast(T, _convert(kind, value, file, key))


def restore(kind: type[T], value: object, file: Path) -> T:
    """Like `convert`, for JSON that a program wrote: keys are the fields' own names.

    Unknown keys are passed over, since a later version may have added them.
    """
    return typing.cast(T, _convert(kind, value, file, "", stored=True))


def _convert(kind: Any, value: Any, file: Path, key: str, stored: bool = False) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _convert(arguments[0], value, file, key, stored)
    if kind is Path:
        return Path(_convert(str, value, file, key))
    if origin is typing.Literal:
        if value not in arguments:
            hint = suggestion(str(value), map(str, arguments))
            raise UsageError(f"{file}: {key} cannot be {value!r}. {hint}")
        return value
    if origin is tuple:
        _expect(list, value, file, key)
        return tuple(
            _convert(arguments[0], item, file, f"{key}[{index}]", stored)
            for index, item in enumerate(value)
        )
    if origin is Mapping:
        _expect(dict, value, file, key)
        return {
            name: _convert(arguments[1], item, file, f"{key}.{name}", stored)
            for name, item in value.items()
        }
    if dataclasses.is_dataclass(kind):
        _expect(dict, value, file, key)
        return _convert_table(kind, value, file, key, stored)
    if kind is float and type(value) is int and abs(value) < 2**63:
        return float(value)
    _expect(kind, value, file, key)
    return value


def _convert_table(kind: Any, table: dict[str, Any], file: Path, key: str, stored: bool) -> Any:
    separator = "_" if stored else "-"
    fields = {field.name.replace("_", separator): field for field in dataclasses.fields(kind)}
    hints = typing.get_type_hints(kind)
    prefix = f"{key}." if key else ""
    values = {}
    for name, value in table.items():
        if name not in fields:
            if stored:
                continue
            raise UsageError(f"{file}: unknown key '{prefix}{name}'. {suggestion(name, fields)}")
        attribute = fields[name].name
        values[attribute] = _convert(hints[attribute], value, file, prefix + name, stored)
    for name, field in fields.items():
        required = field.default is field.default_factory is dataclasses.MISSING
        if required and name not in table:
            raise UsageError(f"{file}: the key '{prefix}{name}' is missing.")
    try:
        return kind(**values)
    except ValueError as error:
        raise UsageError(f"{file}: {key}{': ' if key else ''}{error}") from error


def _expect(kind: type, value: object, file: Path, key: str) -> None:
    if type(value) is not kind:
        raise UsageError(
            f"{file}: {key or 'it'} must be {_KINDS[kind]}, not {reprlib.repr(value)}."
        )
