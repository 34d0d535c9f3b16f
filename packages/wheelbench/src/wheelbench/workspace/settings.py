"""The `[tool.wheelbench]` table."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wheelbench.errors import UsageError, suggestion
from wheelbench.results import Waiver
from wheelbench.schema import convert, read_toml
from wheelbench.workspace.sources import is_project

_WORKSPACE_ONLY = ("packages", "manifests", "cache-size-mb")
_NOT_INHERITED = ("bench", "bench-quick", "build-inputs", "ignore", "pure")


@dataclass(frozen=True)
class Settings:
    """One table's keys. Paths are relative to the file that holds them."""

    packages: tuple[str, ...] | None = None
    manifests: str = "manifests"
    cache_size_mb: float = 2000
    ignore: tuple[Waiver, ...] = ()
    timeout: float = 3600
    pure: bool | None = None
    strip: bool = True
    build_inputs: tuple[str, ...] = ()
    build_variables: tuple[str, ...] = ()
    bench: str | None = None
    bench_quick: tuple[str, ...] = ()
    bench_requires: tuple[str, ...] = ()
    old_cpus: Mapping[str, str] = field(default_factory=dict)
    old_cpu_command: str | None = None
    pythons: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= 1_000_000:
            raise ValueError("timeout must be above 0 and at most 1000000 seconds.")
        if not 0 <= self.cache_size_mb < float("inf"):
            raise ValueError("cache-size-mb must be 0 or more.")


def read_pyproject(folder: Path) -> dict[str, Any]:
    """Return the folder's pyproject.toml, or an empty table where it has none."""
    path = folder / "pyproject.toml"
    return read_toml(path) if path.is_file() else {}


def table_at(document: Mapping[str, Any], key: str, file: Path) -> dict[str, Any]:
    """Return the table at a dotted key, or an empty one."""
    table: Any = document
    for part in key.split("."):
        table = table.get(part, {})
        if not isinstance(table, dict):
            raise UsageError(f"{file}: {key} must be a table, not {table!r}.")
    return dict(table)


def is_configured(folder: Path) -> bool:
    """Whether the folder's project has anything that the harness would apply to its wheels."""
    tools = table_at(read_pyproject(folder), "tool", folder / "pyproject.toml")
    return is_project(folder) and (
        "wheelbench" in tools or "uv" in tools or (folder / Settings.manifests).is_dir()
    )


def read_settings(folder: Path, workspace: Settings | None = None) -> Settings:
    """Read a folder's settings. Those of a member start from its workspace's."""
    file = folder / "pyproject.toml"
    document = read_pyproject(folder)
    for name in table_at(document, "tool", file):
        hint = suggestion(name, ["wheelbench"])
        if name != "wheelbench" and name.lower().startswith("whe") and hint.startswith("Did"):
            raise UsageError(f"{file}: unknown table [tool.{name}]. {hint}")
    table = table_at(document, "tool.wheelbench", file)
    settings = convert(Settings, table, file, "tool.wheelbench")
    if workspace is None:
        return settings
    for key in _WORKSPACE_ONLY:
        if key in table:
            raise UsageError(f"{file}: tool.wheelbench.{key} belongs in the workspace's root.")
    inherited = {
        each.name: getattr(workspace, each.name)
        for each in dataclasses.fields(Settings)
        if each.name.replace("_", "-") not in (*table, *_NOT_INHERITED)
    }
    return dataclasses.replace(settings, **inherited)
