"""Put paths into a project's own shell commands so that they stay paths."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from wheelbench.platforms.systems import HOST_OS, OperatingSystem


def fill(
    command: str, values: Mapping[str, str | os.PathLike[str]], *, windows: bool = HOST_OS.uses_cmd
) -> str:
    """Replace each `{name}`, quoted to suit the quotes that the command puts around it.

    As in cibuildwheel, `#{name}` stands for a literal `{name}`.
    """
    quotes = '"' if windows else "\"'"
    inside = ""

    def replace(match: re.Match[str]) -> str:
        nonlocal inside
        token, name = match.group(), match["name"]
        if name in values:
            if token.startswith("#"):
                return token[1:]
            quote = _quote_for_cmd if windows else _quote_for_sh
            return quote(os.fspath(values[name]), inside)
        if token.startswith("\\") and (windows or inside == "'"):
            token = token[1:]
        if token in quotes and inside in ("", token):
            inside = "" if inside else token
        return match.group()

    escape = r"\\[\"']" if windows else r"\\[\"'\\]"
    return re.sub(rf"#?\{{(?P<name>\w+)\}}|{escape}|[\"']", replace, command)


def hook_places(project: Path, package: Path, system: OperatingSystem) -> dict[str, Path | str]:
    """Return `{project}` and `{package}` for a command that starts in the project's folder.

    Outside a container cibuildwheel makes them relative, and `bash {project}/x.sh` relies on it.
    """
    if system.has_containers:
        return {"project": project, "package": package}
    inner = os.path.relpath(package, project)
    return {"project": ".", "package": str(PureWindowsPath(inner)) if system.uses_cmd else inner}


def _quote_for_sh(value: str, inside: str) -> str:
    if inside == '"':
        return re.sub(r'[\\"$`]', r"\\\g<0>", value)
    if inside == "'":
        return value.replace("'", "'\\''")
    return shlex.quote(value)


def _quote_for_cmd(value: str, inside: str) -> str:
    if re.fullmatch(r"[\w:\\/.~-]+", value):
        return value
    # Programs read two quotes as one, and take the backslashes before a quote in pairs.
    escaped = re.sub(r'(\\*)"', r'\1\1""', value)
    return escaped if inside else '"{}"'.format(re.sub(r"(\\+)$", r"\1\1", escaped))
