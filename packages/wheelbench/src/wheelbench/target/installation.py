"""Install a wheel so that whatever runs next uses it, and not its source tree."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from packaging.utils import parse_wheel_filename

from wheelbench.errors import StepError
from wheelbench.storage import payload
from wheelbench.target.environment import Environment

_MODULE = "_wheelbench_prefer_wheel"
# A wheel that ships these by mistake must not hide the project's own.
_NEVER_PREFERRED = frozenset({"conftest", "test", "tests"})


def install_wheel(
    environment: Environment,
    wheel: Path,
    *,
    extras: Sequence[str] = (),
    requirements: Sequence[str] = (),
    cwd: Path | None = None,
) -> None:
    """Install a wheel with its dependencies and more requirements, whose paths start at `cwd`."""
    install_wheels(environment, [(wheel, extras)], requirements, cwd)


def install_wheels(
    environment: Environment,
    wheels: Sequence[tuple[Path, Sequence[str]]],
    requirements: Sequence[str],
    cwd: Path | None,
) -> None:
    """Like `install_wheel`, for several wheels, each with its extras."""
    names = sorted({name for wheel, _ in wheels for name in top_level_names(wheel)})
    wanted = [
        f"{parse_wheel_filename(wheel.name)[0]}[{','.join(extras)}] @ {wheel.as_uri()}"
        for wheel, extras in wheels
    ]
    environment.install([*wanted, *requirements], cwd)
    finder = payload("target", "prefer_wheel.py")
    (environment.site_packages / f"{_MODULE}.py").write_bytes(finder.read_bytes())
    start = f"import {_MODULE}; {_MODULE}.install({names!a})\n"
    (environment.site_packages / f"{_MODULE}.pth").write_text(start, encoding="ascii")


def top_level_names(wheel: Path) -> list[str]:
    """Return the names that the wheel makes importable."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            paths = [path for path in archive.namelist() if path.endswith((".py", ".so", ".pyd"))]
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise StepError(
            f"{wheel} cannot be read: {error}. `wheelbench verify` says more."
        ) from error
    tops = {path.split("/")[0] if "/" in path else path.split(".")[0] for path in paths}
    return sorted(name for name in tops - _NEVER_PREFERRED if name.isidentifier())
