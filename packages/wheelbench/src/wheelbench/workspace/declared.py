"""What a project declares about itself, read without running its build backend."""

import ast
import configparser
import contextlib
import email
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from wheelbench.errors import UsageError
from wheelbench.schema import convert
from wheelbench.workspace.settings import read_pyproject, table_at

# A source of facts: its file, the name that it gives, and the dependencies that it gives.
_Source = tuple[Path, Any, Any]


def name_and_dependencies(folder: Path) -> tuple[str, tuple[Requirement, ...]]:
    """Return each fact from the first file that states it. The folder's name is the last resort."""
    name = dependencies = None
    for file, stated_name, stated_dependencies in _sources(folder):
        if name is None and stated_name is not None:
            name = convert(str, stated_name, file, "name")
        if dependencies is None and stated_dependencies is not None:
            dependencies = parse_requirements(stated_dependencies, file, "dependencies")
        if name is not None and dependencies is not None:
            break
    return folder.name if name is None else name, dependencies or ()


def parse_requirements(lines: object, file: Path, key: str) -> tuple[Requirement, ...]:
    """Parse a list of requirements."""
    try:
        return tuple(map(Requirement, convert(tuple[str, ...], lines, file, key)))
    except InvalidRequirement as error:
        raise UsageError(f"{file}: {key} holds an invalid requirement: {error}") from error


def package_requirements(lines: Iterable[str]) -> list[Requirement]:
    """Parse pip's arguments, passing over options and paths, which name no package."""
    requirements = []
    for line in lines:
        with contextlib.suppress(InvalidRequirement):
            requirements.append(Requirement(line))
    return requirements


def _sources(folder: Path) -> Iterator[_Source]:
    file = folder / "pyproject.toml"
    document = read_pyproject(folder)
    if project := table_at(document, "project", file):
        dynamic = "dependencies" in convert(
            tuple[str, ...], project.get("dynamic", []), file, "project.dynamic"
        )
        yield file, project.get("name"), project.get("dependencies", None if dynamic else [])
    if poetry := table_at(document, "tool.poetry", file):
        yield file, poetry.get("name"), list(table_at(poetry, "dependencies", file))
    readers = {"setup.py": _setup_py, "setup.cfg": _setup_cfg, "PKG-INFO": _pkg_info}
    for name, reader in readers.items():
        file = folder / name
        if file.is_file():
            try:
                yield file, *reader(file)
            except (OSError, SyntaxError, ValueError, configparser.Error) as error:
                raise UsageError(f"{file} cannot be read: {error}") from error


def _setup_py(file: Path) -> tuple[Any, Any]:
    tree = ast.parse(file.read_bytes())
    constants = {
        target.id: node.value
        for node in tree.body
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    literals = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "setup":
            for keyword in node.keywords:
                value = constants.get(ast.unparse(keyword.value), keyword.value)
                with contextlib.suppress(ValueError, TypeError):
                    literals[keyword.arg] = ast.literal_eval(value)
    return literals.get("name"), _lines(literals.get("install_requires"))


def _setup_cfg(file: Path) -> tuple[Any, Any]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#",))
    parser.read(file, encoding="utf-8-sig")
    requires = parser.get("options", "install_requires", fallback=None)
    from_file = requires is not None and requires.strip().startswith("file:")
    return parser.get("metadata", "name", fallback=None), None if from_file else _lines(requires)


def _pkg_info(file: Path) -> tuple[Any, Any]:
    metadata = email.message_from_string(file.read_text("utf-8-sig", "replace"))
    return metadata["Name"], metadata.get_all("Requires-Dist")


def _lines(value: str | Sequence[str] | None) -> list[str] | None:
    if isinstance(value, str):
        return [line.strip() for line in value.splitlines() if line.strip()]
    return list(value) if isinstance(value, list | tuple) else None


def applying(requirements: Iterable[object], markers: Mapping[str, str]) -> list[str]:
    """Return the requirements that apply where these markers hold, each without its marker.

    With no markers, they are left for the installer to judge.
    """
    lines = []
    for line in map(str, requirements):
        parsed = package_requirements([line])
        marker = parsed[0].marker if parsed and markers else None
        if marker is None:
            lines.append(line)
        elif marker.evaluate(dict(markers)):
            parsed[0].marker = None
            lines.append(str(parsed[0]))
    return lines
