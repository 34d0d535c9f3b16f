"""The build requirements: the user's pins of them, and the versions that they come to."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from packaging.utils import canonicalize_name

from wheelbench.build.request import BuildRequest
from wheelbench.errors import StepError
from wheelbench.process import Task
from wheelbench.schema import convert
from wheelbench.target.environment import CONSTRAINT_VARIABLES, Environment, constraint_files
from wheelbench.target.uv import call_uv
from wheelbench.workspace.settings import read_pyproject, table_at

_PIN_VARIABLES = (*CONSTRAINT_VARIABLES, "PIP_BUILD_CONSTRAINT")
_INCLUDE = re.compile(r"\s*(?:-[cr]|--constraint|--requirement)[\s=]*(\S.*?)(\s+#.*)?\s*")
_SETTING = "build-constraint-dependencies"


def user_pins(request: BuildRequest, variables: Mapping[str, str], *, strict: bool = True) -> str:
    """Return every pin as the text of one constraints file.

    Unless `strict`, a file that `environment` names may be absent: a container may have it.
    """
    lines: list[str] = []
    for name in _PIN_VARIABLES:
        assigned = request.options.environment.sets(name)
        value = variables.get(name, "")
        if assigned:
            value = re.sub(r"(?<!\S)(/project|\{project\})/", "", value)
        for url in constraint_files(value, request.root if assigned else Path.cwd()):
            try:
                lines += _lines(url, ())
            except (OSError, UnicodeError) as error:
                if strict or not assigned:
                    raise StepError(f"{name} names a file that cannot be read: {error}") from error
    for folder in dict.fromkeys([request.root, request.package.folder]):
        file = folder / "pyproject.toml"
        pins = table_at(read_pyproject(folder), "tool.uv", file).get(_SETTING, [])
        if isinstance(pins, list):  # A pin with hashes is a table.
            pins = [each.get("requirement") if isinstance(each, dict) else each for each in pins]
        lines += convert(tuple[str, ...], pins, file, f"tool.uv.{_SETTING}")
    return "".join(f"{line}\n" for line in lines)


def with_pins(task: Task, variables: Mapping[str, str], pins: str) -> dict[str, str]:
    """Return variables that hold both pip and uv to the pins."""
    others = {name: value for name, value in variables.items() if name not in _PIN_VARIABLES}
    if not pins:
        return others
    file = task.scratch / "pins.txt"
    file.write_text(pins, encoding="utf-8")
    return others | dict.fromkeys(CONSTRAINT_VARIABLES, file.as_uri())


def resolve(
    task: Task,
    request: BuildRequest,
    python: Path,
    variables: Mapping[str, str],
    added: Iterable[str],
) -> list[str]:
    """Return what the build requirements and `added` resolve to today, without the siblings."""
    lines = [*request.build_requires, *added]
    if not lines:
        return []
    listing = task.scratch / "build-requirements.txt"
    listing.write_text("\n".join(lines), encoding="utf-8")
    arguments = ["pip", "compile", str(listing), "--quiet", "--no-header", "--no-annotate"]
    arguments += ["--color", "never", "--python", str(python)]
    siblings = request.siblings.write_constraints(task.scratch).as_uri()
    for file in (siblings, *variables.get("UV_CONSTRAINT", "").split()):
        arguments += ["--constraint", file]
    for name in request.siblings.names:
        arguments += ["--no-emit-package", name]
    pins = call_uv(task, "resolving the build requirements", arguments, variables=variables)
    return [line for line in pins.splitlines() if line and not line.startswith("#")]


def installed_versions(environment: Environment) -> dict[str, str]:
    """Return the version of each distribution in an environment."""
    stems = (path.stem.partition("-") for path in environment.site_packages.glob("*.dist-info"))
    return {canonicalize_name(name): version for name, _, version in sorted(stems)}


def local_path(url: str) -> Path | None:
    """Return the path that a URL names, if it is one of this machine."""
    parts = urlsplit(url)
    if parts.scheme != "file":
        return None
    from urllib.request import url2pathname  # It is slow to import.

    return Path(url2pathname(parts.path))


def _lines(url: str, including: tuple[Path, ...]) -> Iterator[str]:
    """Yield a constraints file's lines, with those of the files that it includes."""
    path = local_path(url)
    if path is None:
        yield f"-c {url}"
    elif path not in including:
        for line in path.read_text(encoding="utf-8-sig").splitlines():
            include = _INCLUDE.fullmatch(line)
            for inner in constraint_files(include[1], path.parent) if include else []:
                yield from _lines(inner, (*including, path))
            yield from [] if include else [line]
