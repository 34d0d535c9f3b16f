"""Tell a wheel's modules from its data, and what is public from what is not."""

import re
from collections.abc import Iterable

from wheelbench.manifest.names import EXTENSION, portable_path
from wheelbench.wheel import Wheel

# Folders and modules that ship with a package, and that its users do not import.
_TESTS = re.compile(r"tests?|conftest|test_\w+|\w+_tests?")
_BORROWED = re.compile(r"_?(vendor|vendored|extern|third_?party)")
_STRAY_AT_TOP = ("benchmarks", "build", "doc", "docs", "example", "examples", "scripts", "setup")
_DEEPEST = 64
_CODE = (".py", ".pyc", EXTENSION)


def module_of(path: str) -> str | None:
    """Return the dotted name by which a member is imported, if it is a module."""
    place = portable_path(path)
    ending = next((each for each in _CODE if place.endswith(each)), None)
    parts = place.removesuffix(ending or "").removesuffix("/__init__").split("/")
    is_importable = all(re.fullmatch(r"\w+", part) for part in parts) and "__pycache__" not in parts
    is_importable &= len(parts) <= _DEEPEST
    return ".".join(parts) if ending and is_importable else None


def modules_of(wheel: Wheel) -> dict[str, str]:
    """Map each module to its member. Where a module is compiled too, that is its source."""
    paths = sorted(wheel.files, key=lambda path: path.endswith(".py"))
    return {name: path for path in paths if (name := module_of(path))}


def with_packages(modules: Iterable[str]) -> set[str]:
    """Return these modules, and every package that holds one."""
    return {name.rsplit(".", n)[0] for name in modules for n in range(name.count(".") + 1)}


def is_own(parts: Iterable[str], package: str) -> bool:
    """Whether a path or a module is the project's own code, and no test or borrowed copy."""
    top, *rest = parts
    if top.lower() != package.replace("-", "_") and (top in _STRAY_AT_TOP or _TESTS.fullmatch(top)):
        return False
    return not any(_TESTS.fullmatch(part) or _BORROWED.fullmatch(part) for part in rest)


def is_public(parts: list[str], package: str) -> bool:
    """Whether users may rely on it. `python -m` runs a __main__."""
    is_hidden = any(part.startswith(("_", ".")) and part != "__main__" for part in parts)
    return not is_hidden and is_own(parts, package)
