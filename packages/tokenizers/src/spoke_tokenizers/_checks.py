"""Checks a setting against its annotation, whether it comes from Python or from a file."""

import operator
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, Union


class Rule(NamedTuple):
    holds: Callable[[Any], bool]
    wording: str


Char = Annotated[str, Rule(lambda text: len(text) == 1, "one character")]
Count = Annotated[int, Rule(lambda number: 0 <= number < 2**64, "an integer from 0 up")]
Id = Annotated[int, Rule(lambda number: 0 <= number < 2**32, "an integer from 0 to 2**32 - 1")]
Json = dict[str, Any]
Direction = Literal["left", "right"]

_WORDS = {
    bool: "true or false",
    dict: "an object",
    float: "a number",
    int: "an integer",
    list: "an array",
    str: "a string",
    type(None): "None",
}


def checked(value: object, annotation: Any, name: str) -> Any:
    """Return the value in its annotation's own type. Raise TypeError or ValueError."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (Union, types.UnionType):
        if value is None and type(None) in arguments:
            return None
        fitting = (each for each in arguments if type(each) is type and isinstance(value, each))
        return checked(value, next(fitting, arguments[0]), name)
    if origin is Annotated:
        value = checked(value, arguments[0], name)
        if not arguments[1].holds(value):
            raise ValueError(f"{name} must be {arguments[1].wording}, not {value!r:.60}")
        return value
    if origin is Literal:
        if value not in arguments:
            raise ValueError(f"{name} must be one of {', '.join(arguments)}, not {value!r:.60}")
        return value
    if origin is tuple:
        if not isinstance(value, list | tuple) or len(value) != len(arguments):
            raise TypeError(f"{name} must be {len(arguments)} values, not {value!r:.60}")
        return tuple(checked(*each, name) for each in zip(value, arguments, strict=True))
    if origin is list:
        items = list(value) if isinstance(value, tuple) else checked(value, list, name)
        return [checked(item, arguments[0], f"{name}[{index}]") for index, item in enumerate(items)]
    return _of_class(value, annotation, name)


def _of_class(value: Any, wanted: type, name: str) -> Any:
    if wanted in (int, float) and hasattr(value, "__index__") and not isinstance(value, bool):
        return wanted(operator.index(value))
    if not isinstance(value, wanted) or (wanted is int and isinstance(value, bool)):
        words = _WORDS.get(wanted, f"a {wanted.__name__}")
        raise TypeError(f"{name} must be {words}, not {type(value).__name__}")
    if isinstance(value, str):
        value.encode()  # It raises for a lone surrogate.
    return value


def member(document: object, key: str, annotation: Any, *default: object) -> Any:
    """Return a member of a JSON object."""
    fields = checked(document, dict, f"what holds {key}")
    if fields.get(key) is None and default:
        return default[0]
    if key not in fields:
        raise ValueError(f"{key} is missing")
    return checked(fields[key], annotation, key)
