"""Put paths into a project's own shell commands so that they stay paths."""

import os
import re
import shlex
from collections.abc import Mapping

from wheelbench.platforms import HOST_OS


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


def _quote_for_sh(value: str, inside: str) -> str:
    if inside == '"':
        return re.sub(r'[\\"$`]', r"\\\g<0>", value)
    if inside == "'":
        return value.replace("'", "'\\''")
    return shlex.quote(value)


def _quote_for_cmd(value: str, inside: str) -> str:
    return value if inside or re.fullmatch(r"[\w:\\/.~-]+", value) else f'"{value}"'
