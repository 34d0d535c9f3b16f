"""Load a wheel's Python source with griffe, which parses it and runs none of it."""

import contextlib
import logging
import re
import warnings
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import Path

import griffe

from wheelbench.verify.checks.since.layout import is_own, module_of, modules_of
from wheelbench.wheel import Wheel, limits
from wheelbench.wheel.sdist import ZIP_ERRORS

# griffe logs what it cannot follow, which would otherwise reach the terminal.
logging.getLogger("griffe").addHandler(logging.NullHandler())
UNRESOLVED = (griffe.GriffeError, KeyError, RecursionError)


@dataclass
class Source:
    """A wheel's modules by their dotted names.

    `opaque` names those whose members are unknown. Of these, `unread` has a cause for each that
    has source.
    """

    modules: dict[str, griffe.Module] = field(default_factory=dict)
    opaque: set[str] = field(default_factory=set)
    unread: dict[str, str] = field(default_factory=dict)

    def find(self, path: str) -> griffe.Object | griffe.Alias | None:
        """Return what has this dotted name."""
        top, _, rest = path.partition(".")
        with contextlib.suppress(*UNRESOLVED):
            found: griffe.Object | griffe.Alias = self.modules[top]
            return found[rest] if rest else found
        return None


def source_members(wheel: Wheel) -> dict[str, str]:
    """Map each of the project's own modules to the member that describes it best."""
    found = modules_of(wheel)
    for path in wheel.files:
        name = module_of(path[:-1].replace("-stubs/", "/", 1)) if path.endswith(".pyi") else None
        if name and not found.get(name, "").endswith(".py"):
            found[name] = path
    return {n: path for n, path in found.items() if is_own(n.split("."), wheel.name.package)}


def load_source(wheel: Wheel) -> Source:
    """Parse the modules, and follow their `__all__` and `import *`."""
    source, paths = Source(), source_members(wheel)
    loader = griffe.GriffeLoader(allow_inspection=False, store_source=False)
    folders = {name.rsplit(".", n)[0] for name in paths for n in range(name.count(".") + 1)}
    with zipfile.ZipFile(wheel.path) as archive, warnings.catch_warnings(action="ignore"):
        for name in sorted(folders):
            folder, _, own = name.rpartition(".")
            parent, path = source.modules.get(folder), paths.get(name)
            try:
                module = _visit(loader, own, parent, path, _text(archive, path))
            except (SyntaxError, MemoryError, OSError, *ZIP_ERRORS, *UNRESOLVED) as error:
                source.unread[name] = str(error)[:200]
                module = _visit(loader, own, parent, path, "")
            if name in source.unread or (path and not path.endswith((".py", ".pyi"))):
                source.opaque.add(name)
            source.modules[name] = module
            if parent is None:
                loader.modules_collection.set_member(own, module)
            else:
                parent.members[own] = module
    for module in source.modules.values():
        with contextlib.suppress(*UNRESOLVED):
            loader.expand_exports(module)
    for module in source.modules.values():
        with contextlib.suppress(*UNRESOLVED):
            if module.parent is None:
                loader.expand_wildcards(module, external=False)
                # This gives each dataclass its __init__.
                loader.extensions.call("on_package", pkg=module, loader=loader)
    for module in source.modules.values():
        for member in module.members.values():
            if isinstance(member, griffe.Alias) and member.wildcard_imported:
                _mark_if_exported(module, member, is_used=False)
    return source


def _text(archive: zipfile.ZipFile, path: str | None) -> str:
    if path is None or not path.endswith((".py", ".pyi")):
        return ""
    if archive.getinfo(path).file_size > limits.DOCUMENT_BYTES:
        raise ValueError(f"it is over {limits.DOCUMENT_BYTES:,} bytes")
    return decode_source(archive.read(path))


def _visit(
    loader: griffe.GriffeLoader,
    name: str,
    parent: griffe.Module | None,
    path: str | None,
    text: str,
) -> griffe.Module:
    module = griffe.visit(
        name,
        Path(path or f"{name}/__init__.py"),
        text,
        extensions=loader.extensions,
        parent=parent,
        modules_collection=loader.modules_collection,
    )
    words = Counter(re.findall(r"(?<![.\w])\w+", text)) if module.is_init_module else Counter()
    for member in module.members.values():
        if isinstance(member, griffe.Alias) and member.name in words:
            is_redundant = f"{member.name} as {member.name}" in text
            _mark_if_exported(module, member, is_used=words[member.name] > 1 and not is_redundant)
    return module


def _mark_if_exported(module: griffe.Module, alias: griffe.Alias, *, is_used: bool) -> None:
    """griffe takes every import for private. A package imports for its users what it never uses."""
    is_own_name = alias.target_path.partition(".")[0].lstrip("_") == module.path.partition(".")[0]
    is_offered = module.is_init_module and module.exports is None and is_own_name and not is_used
    if is_offered and alias.name.isidentifier() and not alias.name.startswith("_"):
        alias.public = True
