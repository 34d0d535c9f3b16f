"""Checks the value of one search option, and gives it its one form."""

import math
import numbers
from collections.abc import Callable
from typing import Any

Check = Callable[[str, Any], Any]
Run = tuple[int, ...]
_LARGEST = 2**31 - 1


def flag(name: str, value: Any) -> bool:
    if value not in (False, True):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def flag_or_never(name: str, value: Any) -> bool | str:
    return "never" if value == "never" else flag(name, value)


def real(least: float, most: float = _LARGEST) -> Check:
    def check(name: str, value: Any) -> float:
        _require_range(name, value, least, most)
        return float(value)

    return check


def whole(least: int, most: int = _LARGEST) -> Check:
    def check(name: str, value: Any) -> int:
        _require_range(name, value, least, most)
        # onnxruntime-genai gives every option back as a float.
        if value != math.floor(value):
            raise ValueError(f"{name} must be a whole number, not {value!r}")
        return int(value)

    return check


def texts(name: str, value: Any) -> tuple[str, ...]:
    strings = _listed(value)
    if not all(isinstance(each, str) and each for each in strings):
        raise ValueError(f"{name} must be texts that are not empty, not {value!r}")
    return strings


def ids(name: str, value: Any) -> Run:
    return tuple(whole(0)(f"an id of {name}", each) for each in _listed(value))


def runs(name: str, value: Any) -> tuple[Run, ...]:
    if not all(isinstance(each, list | tuple) and each for each in _listed(value)):
        raise ValueError(f"{name} must be lists of ids that are not empty, not {value!r}")
    return tuple(ids(name, each) for each in value)


def biases(name: str, value: Any) -> tuple[tuple[Run, float], ...]:
    pairs = tuple(value.items()) if isinstance(value, dict) else _listed(value)
    if not all(isinstance(each, list | tuple) and len(each) == 2 for each in pairs):
        raise ValueError(f"{name} must be pairs of a list of ids and a number, not {value!r}")
    biased = runs(name, [run for run, _ in pairs])
    amounts = [real(-math.inf)(f"a bias of {name}", amount) for _, amount in pairs]
    return tuple(zip(biased, amounts, strict=True))


def decay(name: str, value: Any) -> tuple[int, float] | tuple[()]:
    match _listed(value):
        case ():
            return ()
        case (start, factor):
            return whole(0)(f"the start of {name}", start), real(0)(f"the factor of {name}", factor)
    raise ValueError(f"{name} must be a start and a factor, not {value!r}")


def _require_range(name: str, value: Any, least: Any, most: Any) -> None:
    if not isinstance(value, numbers.Real) or not least <= value <= most:
        raise ValueError(f"{name} must be a number from {least} to {most}, not {value!r}")


def _listed(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)
