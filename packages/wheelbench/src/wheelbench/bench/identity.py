"""Hash a workload and its input, so that a change to either starts a new series."""

import ast
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from wheelbench.storage import sha256_of
from wheelbench.workspace.sources import source_files

_Node = TypeVar("_Node", bound=ast.AST)
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Sources:
    """The code and the data files in a suite's folder.

    A workload is its functions, every statement of the suite that they reach by name, and every
    file whose name they hold. Comments, layout and other workloads are no part of it.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._modules: dict[Path, ast.Module] = {}
        self._files: dict[str, list[Path]] = defaultdict(list)
        for name in source_files(folder):
            keys = [Path(name).stem + ".py"] if name.endswith(".py") else name.split("/")
            for key in keys:
                self._files[key].append(folder / name)

    def digest(self, locations: Iterable[tuple[str, int]], parameters: object, work: object) -> str:
        """Hash the functions that start at these lines, called with these parameters."""
        reached: dict[ast.AST, None] = {}
        for file, line in locations:
            path = Path(file).resolve()
            if path.is_relative_to(self._folder) and path.suffix == ".py":
                self._reach_function(path, line, reached)
        words = [node.value for each in reached for node in _walk(each, ast.Constant)]
        names = {Path(word).name for word in _strings([words, parameters]) if len(word) < 256}
        data = {path for name in names for path in self._files.get(name, ())}
        code = sorted(map(ast.unparse, reached))
        return digest_of([code, sorted(map(sha256_of, data)), parameters, work])

    def _module(self, path: Path) -> ast.Module:
        if path not in self._modules:
            try:
                self._modules[path] = _without_cases(ast.parse(path.read_bytes()))
            except (SyntaxError, ValueError):
                # It is written for a newer Python than the harness's, so all of its text counts.
                text = path.read_text(encoding="utf-8-sig", errors="replace")
                self._modules[path] = ast.Module([ast.Expr(ast.Constant(text))], [])
        return self._modules[path]

    def _reach_function(self, path: Path, line: int, reached: dict[ast.AST, None]) -> None:
        module = self._module(path)
        scope, around = list(module.body), [each for each in module.body if _spans(each, line)]
        while around and isinstance(around[0], ast.ClassDef):
            members = around[0].body
            scope += members
            # Its attributes and its set-up hooks apply without being named.
            implied = [each for each in members if not isinstance(each, _Function | ast.ClassDef)]
            around = [each for each in members if _spans(each, line)] + implied
        for statement in around or module.body:
            self._reach(statement, scope, reached)

    def _reach(self, start: ast.AST, scope: Sequence[ast.stmt], seen: dict[ast.AST, None]) -> None:
        if start in seen:
            return
        seen[start] = None
        used = {node.id for node in _walk(start, ast.Name)}
        used |= {node.attr for node in _walk(start, ast.Attribute)}
        for statement in scope:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self._reach_import(statement, used, seen)
            elif not used.isdisjoint(_defined(statement)):
                self._reach(statement, scope, seen)

    def _reach_import(
        self, statement: ast.Import | ast.ImportFrom, used: set[str], seen: dict[ast.AST, None]
    ) -> None:
        for alias in statement.names:
            if alias.name == "*" or (alias.asname or alias.name.partition(".")[0]) in used:
                dotted = [getattr(statement, "module", None) or "", alias.name]
                files = (f"{name.rpartition('.')[2]}.py" for name in dotted)
                for path in (path for file in files for path in self._files.get(file, ())):
                    scope = self._module(path).body
                    for other in scope:
                        if not (used | {alias.name}).isdisjoint(_defined(other)):
                            self._reach(other, scope, seen)


def digest_of(value: object) -> str:
    """Hash anything that JSON holds."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _walk(top: ast.AST, kind: type[_Node]) -> list[_Node]:
    return [node for node in ast.walk(top) if isinstance(node, kind)]


def _spans(statement: ast.stmt, line: int) -> bool:
    return statement.lineno <= line <= (statement.end_lineno or 0)


def _defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, _Function | ast.ClassDef):
        return {statement.name}
    return {node.id for node in _walk(statement, ast.Name) if isinstance(node.ctx, ast.Store)}


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _strings(each)


def _without_cases(module: ast.Module) -> ast.Module:
    """Drop docstrings, and the lists of cases: one more case changes none of the others."""
    for node in ast.walk(module):
        if isinstance(node, _Function | ast.ClassDef):
            # Python gives a decorated function the line of its first decorator.
            node.lineno = min(each.lineno for each in (node, *node.decorator_list))
            node.decorator_list = [
                each for each in node.decorator_list if "parametrize(" not in ast.unparse(each)
            ]
            if ast.get_docstring(node) is not None:
                del node.body[0]
        if isinstance(node, ast.ClassDef):
            cases = {"params"}
            node.body = [each for each in node.body if _defined(each) != cases]
    return module
