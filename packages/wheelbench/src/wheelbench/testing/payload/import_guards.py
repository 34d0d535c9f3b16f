"""Read an installed wheel's Python files, to see whether it allows for a module that fails."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

CATCHES_IMPORTS = re.compile(r"'(?:ImportError|ModuleNotFoundError|(?:Base)?Exception)'")
STARTS_NO_MODULE = re.compile(r"does not define module export|failed without raising an exception")


def excuses(site: str, sources: list[str], failed: dict[str, str]) -> dict[str, str]:
    """Return the failed modules that the wheel does not count on, each with the reason."""
    wheel = Sources(Path(site), sources)
    found = {}
    for name, cause in failed.items():
        if wheel.is_guarded(name):
            found[name] = f"it is imported only under a guard ({cause})"
        elif {"test", "tests"} & {*name.split(".")[:-1]} and cause.startswith("ModuleNotFound"):
            found[name] = f"it belongs to the tests ({cause})"
        elif STARTS_NO_MODULE.search(cause) and wheel.is_only_spelled(name):
            found[name] = "it is a library that the wheel opens by name"
    return found


class Sources:
    """The wheel's Python files."""

    def __init__(self, site: Path, paths: list[str]) -> None:
        self.texts = {
            path[:-3].replace("/", "."): (site / path).read_bytes()
            for path in paths
            if (site / path).is_file() and not {"test", "tests"} & {*path.split("/")}
        }
        self.imports: dict[str, list[tuple[str, bool]]] = {}

    def is_guarded(self, name: str) -> bool:
        """Whether every way to the module from a public one leads through a guard."""
        seen, queue, met_guard = {name}, [name], False
        while queue:
            module = queue.pop()
            parent = module.rpartition(".")[0]
            if not parent and not module.startswith("_"):
                return False
            importers = list(self.importers(module))
            met_guard = met_guard or any(guarded for _, guarded in importers)
            if not (importers or parent):
                return False
            # Nothing names this module, so it is there for whoever imports its package.
            reached = (
                {each for each, guarded in importers if not guarded} if importers else {parent}
            )
            queue += reached - seen
            seen |= reached
        return met_guard

    def is_only_spelled(self, name: str) -> bool:
        """Whether the module's name occurs in the code, but in no import."""
        word = name.rpartition(".")[2].encode()
        is_spelled = any(word in text for text in self.texts.values())
        return is_spelled and not any(self.importers(name))

    def importers(self, name: str) -> Iterator[tuple[str, bool]]:
        """Yield each module outside this one that imports it, and whether it does under a guard."""
        word = name.rpartition(".")[2].encode()
        for file, text in self.texts.items():
            if word in text and not f"{file}.".startswith(f"{name}."):
                if file not in self.imports:
                    self.imports[file] = list(imports_in(parsed(text), file.rpartition(".")[0]))
                for imported, guarded in self.imports[file]:
                    if f"{imported}.".startswith(f"{name}."):
                        yield re.sub(r"\.__init__$", "", file), guarded


def parsed(text: bytes) -> ast.AST:
    """A file that is no Python imports nothing."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return ast.Pass()


def imports_in(node: ast.AST, package: str, guarded: bool = False) -> Iterator[tuple[str, bool]]:
    """Yield each absolute name that the code imports, and whether that is under a guard."""
    for name in names_imported_by(node):
        if name.count(".") - name.lstrip(".").count(".") <= len(package and package.split(".")):
            yield resolve_name(name, package), guarded
    for child in ast.iter_child_nodes(node):
        is_for_typing = isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test)
        if not (is_for_typing and child in getattr(node, "body", ())):
            yield from imports_in(child, package, guarded or (guards(node) and not is_for_typing))


def names_imported_by(node: ast.AST) -> list[str]:
    """Return names as they are written, so that a relative one starts with dots."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        start = "." * node.level + (f"{node.module}." if node.module else "")
        return [start + alias.name for alias in node.names]
    if isinstance(node, ast.Call) and re.search("import_module|__import__", ast.dump(node.func)):
        values = (getattr(argument, "value", None) for argument in node.args[:1])
        return [value for value in values if isinstance(value, str)]
    return []


def guards(node: ast.AST) -> bool:
    """Whether a statement runs its code only on a condition, or lives through a failed import."""
    if isinstance(node, ast.Try):
        return any(
            (handler.type is None or CATCHES_IMPORTS.search(ast.dump(handler.type)))
            and not isinstance(handler.body[-1], ast.Raise)
            for handler in node.handlers
        )
    if isinstance(node, ast.With):
        return any("'suppress'" in ast.dump(item) for item in node.items)
    return isinstance(node, (ast.If, ast.IfExp)) or type(node).__name__ == "Match"
