"""A project's first `[tool.wheelbench]` table."""

import json
import tomllib
from pathlib import Path

from wheelbench.errors import UsageError
from wheelbench.workspace.settings import read_pyproject, table_at
from wheelbench.workspace.sources import is_generated, is_project

_HINTS = """\
# Targets, test-command and test-requires come from each package's [tool.cibuildwheel].
# Tests run again on an emulated old CPU, many times slower. Name a short part of a long suite:
# old-cpu-command = "pytest {package}/tests/test_kernels.py"
# bench = "benchmarks"
# bench-quick = ["GLOB"]
# ignore = [{ code = "CODE", path = "GLOB", reason = "Why it is fine." }]
"""


def with_settings(folder: Path) -> str | None:
    """Return pyproject.toml with the table added at its end, or None if it already has one."""
    file = folder / "pyproject.toml"
    document = read_pyproject(folder)
    if "wheelbench" in table_at(document, "tool", file):
        return None
    table = "[tool.wheelbench]\n"
    is_package = {"project", "build-system"} & document.keys() or (folder / "setup.py").exists()
    if not is_package and not table_at(document, "tool.uv.workspace", file):
        table += f"packages = {json.dumps(_packages_below(folder), ensure_ascii=False)}\n"
    old = file.read_bytes().decode() if file.exists() else ""
    added = ("" if not old else "\n" if old.endswith("\n") else "\n\n") + table + _HINTS
    new = old + (added.replace("\n", "\r\n") if "\r\n" in old else added)
    try:
        tomllib.loads(new.removeprefix("\ufeff"))
    except ValueError as error:
        raise UsageError(f"{file} cannot take another table: {error}. Add it by hand.") from error
    return new


def _packages_below(root: Path) -> list[str]:
    def children(folder: Path) -> list[Path]:
        visible = (path for path in sorted(folder.glob("[!.]*")) if path.is_dir())
        return [path for path in visible if not is_generated(path)]

    found: list[Path] = []
    for child in children(root):
        found += [child] if is_project(child) else filter(is_project, children(child))
    if not found:
        raise UsageError(f"{root} and the folders below it have no pyproject.toml or setup.py.")
    return [path.relative_to(root).as_posix() for path in found]
