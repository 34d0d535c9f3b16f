"""Reads the values of a JSON object, each checked for its type and range."""

import json
from collections.abc import Collection, Mapping
from typing import Any, TypeGuard

# The core's limit on a vocabulary and on a context.
LONGEST = 1 << 24


class Settings:
    """Each reader takes a key. In place of one, it takes a constant, and returns that.

    An absent key has its default, and a null one has no value.
    """

    def __init__(self, values: Mapping[str, Any], defaults: Mapping[str, Any] | None = None):
        self._values = {**(defaults or {}), **values}
        self._read: set[str] = set()

    def get(self, key: object) -> Any:
        if not isinstance(key, str):
            return key
        self._read.add(key)
        return self._values.get(key)

    def has(self, key: object) -> bool:
        return self.get(key) is not None

    def flag(self, key: str | bool) -> bool:
        if not isinstance(self.get(key), bool | None):
            raise self.fault(key, "which is not true or false")
        return bool(self.get(key))

    def whole(self, key: str | int, most: int = LONGEST, *, least: int = 1) -> int:
        value = self.get(key)
        if not _is_number(value) or value != int(value) or not least <= value <= most:
            raise self.fault(key, f"which is not a whole number from {least} to {most}")
        return int(value)

    def number(self, key: str | float | None, otherwise: float | None = None) -> float:
        """Return a positive number, or `otherwise` if that is given and the key has no value."""
        value = self.get(key)
        if otherwise is not None and (value is None or (_is_number(value) and value == otherwise)):
            return otherwise
        if not _is_positive(value):
            raise self.fault(key, "which is not a positive number")
        return float(value)

    def numbers(self, key: str, count: int) -> list[float]:
        values = self.get(key)
        if not (isinstance(values, list) and len(values) == count):
            raise self.fault(key, f"which is not a list of {count} numbers")
        if not all(map(_is_positive, values)):
            raise self.fault(key, "which is not a list of positive numbers")
        return values

    def choice(self, key: str, options: Collection[str]) -> str:
        value = self.get(key)
        if not isinstance(value, str) or value not in options:
            raise self.fault(key, f"which is not supported. These are: {', '.join(options)}")
        return value

    def choices(self, key: str, count: int, options: tuple[Any, ...]) -> list[Any]:
        values = self.get(key)
        if not isinstance(values, list) or len(values) < count:
            raise self.fault(key, f"which is not a list of {count} values")
        for value in values:
            if value not in options:
                raise ValueError(f"{key} holds {_shown(value)}, which is not supported")
        return values[:count]

    def section(self, key: str) -> dict[str, Any]:
        if not isinstance(self.get(key), dict | None):
            raise self.fault(key, "which is not an object")
        return self.get(key) or {}

    def require(self, supported: Mapping[str, Any]) -> None:
        """Refuse any other value. Where false is supported, so is all that is empty."""
        for key, value in supported.items():
            if self.has(key) and (self.get(key) or False) != value:
                raise self.fault(key, "which is not supported")

    def unread(self) -> list[str]:
        given = (key for key, value in self._values.items() if value is not None)
        return [key for key in given if key not in self._read]

    def fault(self, key: object, cause: str) -> ValueError:
        if isinstance(key, str) and key not in self._values:
            return ValueError(f"{key} is missing")
        return ValueError(f"{key} is {_shown(self.get(key))}, {cause}")


def _is_number(value: object) -> TypeGuard[float]:
    """The core keeps numbers in single precision."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e30


def _is_positive(value: object) -> bool:
    return _is_number(value) and value > 1e-30


def _shown(value: object) -> str:
    text = json.dumps(value, default=str)
    return text if len(text) <= 80 else text[:77] + "..."
