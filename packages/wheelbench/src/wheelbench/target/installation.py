"""Install a wheel so that whatever runs next uses it, and not its source tree."""

import contextlib
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from email import message_from_string
from itertools import starmap
from pathlib import Path

from packaging.utils import parse_wheel_filename

from wheelbench.errors import StepError
from wheelbench.storage import payload
from wheelbench.target.environment import Environment, Siblings
from wheelbench.target.source_layout import source_modules, tests_within

GUARD = "_wheelbench_prefer_wheel"
# A wheel that ships these by mistake must not hide the project's own.
_NEVER_PREFERRED = frozenset({"conftest", "test", "tests"})
_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_SITE_SCHEME = re.compile(r"^[^/]+\.data/(?:purelib|platlib)/")


def install_wheels(
    environment: Environment,
    wheels: Mapping[Path, Sequence[str]],
    requirements: Sequence[str],
    cwd: Path | None = None,
) -> None:
    """Install wheels, each with its extras, and more requirements, whose paths start at `cwd`."""
    copy = environment.working_folder

    def places(folder: Path) -> list[Path]:
        return [folder, copy, copy / os.path.relpath(folder, cwd or folder)]

    code = guard_code(list(wheels), environment.siblings, places)
    environment.install([*starmap(requirement_for, wheels.items()), *requirements], cwd)
    (environment.site_packages / f"{GUARD}.py").write_text(code, encoding="utf-8")
    (environment.site_packages / f"{GUARD}.pth").write_text(f"import {GUARD}\n", encoding="ascii")


def requirement_for(wheel: Path, extras: Sequence[str] = ()) -> str:
    """Return the requirement that only this file meets."""
    return f"{parse_wheel_filename(wheel.name)[0]}[{','.join(extras)}] @ {wheel.as_uri()}"


def guard_code(
    wheels: Sequence[Path], siblings: Siblings, places: Callable[[Path], Iterable[Path]]
) -> str:
    """Return the module that keeps sources out. `places` says where a package's folder is seen."""
    members = {wheel: members_of(wheel) for wheel in {*wheels, *siblings.wheels.values()}}
    shipped: dict[str, list[str]] = {
        parse_wheel_filename(wheel.name)[0]: top_level_names(paths)
        for wheel, paths in members.items()
    }
    names = {name for each in shipped.values() for name in each}
    sources: dict[str, str] = {}
    tests: set[str] = set()
    for tree in siblings.sources:
        for module in source_modules(tree, shipped.get(tree.name, ())):
            names.update([module.name] if module.evident else [])
            sources |= {str(place / module.path): module.name for place in places(tree.folder)}
            tests |= tests_within(tree, module)
    folders = {path.partition("/")[0] for wheel in wheels for path in members[wheel]}
    infos = sorted(folder for folder in folders if folder.endswith(".dist-info"))
    rules = sorted(names - _NEVER_PREFERRED), sources, sorted(tests), infos
    return f"{payload('target', 'prefer_wheel.py').read_text('utf-8')}\n\nGuard{rules!a}.start()\n"


def members_of(wheel: Path) -> dict[str, str]:
    """Map where each of the wheel's files lands, seen from site-packages, to its path in there."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            return {_SITE_SCHEME.sub("", path): path for path in archive.namelist()}
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise StepError(
            f"{wheel} cannot be read: {error}. `wheelbench verify` says more."
        ) from error


def metadata_values(wheel: Path, field: str) -> list[str]:
    """Return each value of a field of METADATA. The installer says why a wheel is unreadable."""
    with contextlib.suppress(Exception), zipfile.ZipFile(wheel) as archive:
        path = next(filter(_METADATA.fullmatch, archive.namelist()))
        return message_from_string(archive.read(path).decode(errors="replace")).get_all(field, [])
    return []


def top_level_names(members: Iterable[str]) -> list[str]:
    """Return the names that a wheel with these files makes importable."""
    paths = (path for path in members if path.endswith((".py", ".pyc", ".so", ".pyd")))
    tops = {path.split("/")[0] if "/" in path else path.split(".")[0] for path in paths}
    return sorted(name for name in tops - _NEVER_PREFERRED if name.isidentifier())
