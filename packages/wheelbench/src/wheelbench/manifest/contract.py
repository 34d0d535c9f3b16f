"""The format of `manifests/PACKAGE.toml`, and what it asks of one platform."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from wheelbench.errors import UsageError, near_miss, suggestion
from wheelbench.manifest.floors import parse_floor
from wheelbench.manifest.patterns import Patterns
from wheelbench.platforms import PLATFORMS
from wheelbench.schema import convert, read_toml

VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What one table states. What is None is not stated, and so is not checked."""

    files: tuple[str, ...] | None = None
    optional_files: tuple[str, ...] | None = None
    libraries: tuple[str, ...] | None = None
    floor: str | None = None
    max_size_mb: float | None = None

    def __post_init__(self) -> None:
        if self.floor is not None:
            parse_floor(self.floor)
        if self.max_size_mb is not None and not 0 < self.max_size_mb < math.inf:
            raise ValueError("max-size-mb must be above 0.")

    @property
    def admit_everything(self) -> bool:
        """Whether no wheel could break these terms. A lone `*` matches every name."""
        listed = {*(self.files or ()), *(self.optional_files or ())}
        is_closed = (self.files, self.optional_files) != (None, None) and "*" not in listed
        limits_files = is_closed or set(self.files or ()) - {"*"}
        limits_libraries = self.libraries is not None and "*" not in self.libraries
        return not (limits_files or limits_libraries or self.floor or self.max_size_mb)


@dataclass(frozen=True, kw_only=True)
class Contract(Terms):
    """The terms for every wheel, and further tables for the platforms that their keys match."""

    version: int
    platforms: Mapping[str, Terms] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.floor is not None:
            raise ValueError('floor belongs in a table such as [platforms."manylinux_*"].')
        for key, terms in self.platforms.items():
            families = {row.family for name, row in PLATFORMS.items() if selects(key, name)}
            if not families:
                globs = ["manylinux_*", "musllinux_*", "macosx_*", "win*"]
                hint = suggestion(key, [*PLATFORMS, *globs])
                raise ValueError(f"platforms: '{key}' matches no platform. {hint}")
            if terms.floor is not None and (len(families) > 1 or not families.pop().floor_name):
                raise ValueError(
                    f"platforms.{key}: a floor is a version of glibc, musl, macOS or Windows, "
                    "so it needs a table that matches just one of these."
                )

    def keys_for(self, platform: str) -> list[str]:
        """Return the keys of the tables that apply to a platform."""
        return [key for key in self.platforms if selects(key, platform)]

    def terms_for(self, platform: str) -> Terms:
        """Add up the lists of the tables that apply. The last floor and the last budget win."""
        merged: dict[str, Any] = {}
        for table in (self, *(self.platforms[key] for key in self.keys_for(platform))):
            for name in Terms.__dataclass_fields__:
                value = getattr(table, name)
                if isinstance(value, tuple):
                    merged[name] = merged.get(name, ()) + value
                elif value is not None:
                    merged[name] = value
        return Terms(**merged)


def selects(key: str, platform: str) -> bool:
    """Whether the key of a table matches a platform."""
    return platform in Patterns([key.lower()])


def parse_contract(document: Mapping[str, Any], path: Path) -> Contract:
    """Type a contract's TOML. `path` is for messages."""
    version = document.get("version", VERSION)
    if type(version) is int and version != VERSION:
        raise UsageError(
            f"{path} is in format {version}, and this wheelbench reads format {VERSION}. "
            "Upgrade wheelbench, or correct `version`."
        )
    return convert(Contract, document, path)


def read_contract(path: Path) -> Contract:
    """Read a contract."""
    return parse_contract(read_toml(path), path)


def contract_paths(folder: Path, packages: Collection[str]) -> dict[str, Path]:
    """Find the contracts that exist for these packages, under any spelling of their names."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Name a folder in tool.wheelbench.manifests.")
    paths: dict[str, Path] = {}
    for path in sorted(folder.glob("*.[tT][oO][mM][lL]")):
        name = canonicalize_name(path.stem)
        if name in paths and name in packages:
            raise UsageError(f"{paths[name]} and {path} are for the same package. Remove one.")
        paths[name] = path
    lacking = set(packages) - set(paths)
    for stray in sorted(paths.keys() - set(packages)):
        # A misnamed contract would check nothing. Other files may share the folder, though.
        is_near = near_miss(stray, lacking)
        if _is_contract(paths[stray]) or (is_near and "version" in read_toml(paths[stray])):
            advice = suggestion(stray, lacking) if lacking else "Remove it."
            raise UsageError(f"{paths[stray]} is named after no package of this project. {advice}")
    return {name: path for name, path in paths.items() if name in packages}


def _is_contract(path: Path) -> bool:
    """Whether a file has only the keys that a contract has."""
    keys = {name.replace("_", "-") for name in Contract.__dataclass_fields__}
    try:
        document = read_toml(path)
    except UsageError:
        return False
    return type(document.get("version")) is int and document.keys() <= keys
