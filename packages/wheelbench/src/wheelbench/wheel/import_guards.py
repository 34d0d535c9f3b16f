"""Read a wheel's Python files, to see whether it allows for a module that fails.

The test step also runs this file in the wheel's own Python, so it imports nothing of the harness.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

CATCHES_IMPORTS = re.compile(r"'(?:ImportError|ModuleNotFoundError|(?:Base)?Exception)'")
CATCHES_LOADING = re.compile(r"'(?:ImportError|(?:Base)?Exception)'")
GIVES_UP = re.compile(r"Raise\(|'_?exit'")
STARTS_NO_MODULE = re.compile(r"does not define module export|failed without raising an exception")


def excuses(site: str, sources: list[str], failed: dict[str, str]) -> dict[str, str]:
    """Return the failed modules that the wheel does not count on, each with the reason."""
    paths = (path for path in sources if not {"test", "tests"} & {*path.split("/")})
    files = {path: Path(site, path) for path in paths}
    wheel = Sources({path: file.read_bytes() for path, file in files.items() if file.is_file()})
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
    """The wheel's Python files, by path.

    With `only_handlers`, a condition is no guard: only code that survives a failure to load is.
    """

    def __init__(self, texts: dict[str, bytes], only_handlers: bool = False) -> None:
        self.texts = {path[:-3].replace("/", "."): text for path, text in texts.items()}
        self.only_handlers = only_handlers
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
                    self.imports[file] = self.read(text, file.rpartition(".")[0])
                for imported, guarded in self.imports[file]:
                    if f"{imported}.".startswith(f"{name}.") or imported == "*":
                        yield re.sub(r"\.__init__$", "", file), guarded

    def read(self, text: bytes, package: str) -> list[tuple[str, bool]]:
        """Return each absolute name that the code imports, and whether that is under a guard."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return list(self.imports_in(ast.parse(text), package, False))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            # To the harness's Python, it may only be too new, and may then import anything.
            return [("*", False)] if self.only_handlers else []

    def imports_in(self, node: ast.AST, package: str, guarded: bool) -> Iterator[tuple[str, bool]]:
        """Do as `read` for one node."""
        for name in names_imported_by(node):
            if name.count(".") - name.lstrip(".").count(".") <= len(package and package.split(".")):
                yield resolve_name(name, package), guarded
        is_for_typing = isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test)
        is_guard = survives(node) if self.only_handlers else guards(node) and not is_for_typing
        body = getattr(node, "body", ()) if is_guard or is_for_typing else ()
        for child in ast.iter_child_nodes(node):
            if not (is_for_typing and child in body):
                is_covered = is_guard and (not self.only_handlers or child in body)
                yield from self.imports_in(child, package, guarded or is_covered)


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


def survives(node: ast.AST) -> bool:
    """Whether a statement goes on without a module that its body fails to load."""
    if isinstance(node, ast.With):
        items = "".join(map(ast.dump, node.items))
        return "'suppress'" in items and CATCHES_LOADING.search(items) is not None
    for handler in node.handlers if isinstance(node, ast.Try) else ():
        if handler.type is None or CATCHES_LOADING.search(ast.dump(handler.type)):
            # SWIG's wrappers, and others, only try the same module by another name.
            is_retry = last_names(handler.body) & last_names(getattr(node, "body", []))
            return not (is_retry or GIVES_UP.search(ast.dump(handler)))
    return False


def last_names(body: list[ast.stmt]) -> set[str]:
    """The last part of the name of each module that these statements import."""
    names = [getattr(each, "module", None) or "".join(names_imported_by(each)[:1]) for each in body]
    return {name.rpartition(".")[2] for name in names if name}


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
