"""Give a project's test command the arguments of `test -- ARGS`."""

import re
from collections.abc import Sequence

# One command of a line: all up to an operator that is neither quoted nor part of a redirection.
_COMMAND = re.compile(r"""(?:"[^"]*"|'[^']*'|\\\n|[<>]&|[^;&|\n])+""")
_RUNS_TESTS = re.compile(r"""(?:^|[\s/\\"'(])(?:pytest|py\.test|unittest)(?:\.exe)?["']?(?:\s|$)""")
_INSTALLS = re.compile(r"\binstall\s")


def named_arguments(arguments: Sequence[str]) -> dict[str, str]:
    """Return the arguments by their placeholders, which keep each one a single word."""
    return {f"argument{number}": word for number, word in enumerate(arguments)}


def with_arguments(command: str, arguments: Sequence[str]) -> str:
    """Add their placeholders to each run of pytest or unittest, or else to the last command."""
    added = "".join(f" {{{name}}}" for name in named_arguments(arguments))
    parts = [part for part in _COMMAND.finditer(command) if part[0].strip()]
    runs = [part for part in parts if _RUNS_TESTS.search(part[0]) and not _INSTALLS.search(part[0])]
    for part in reversed(runs or parts[-1:]):
        text = part[0].rstrip()
        while text.endswith(")") and text.count(")") > text.count("("):
            text = text[:-1]
        end = part.start() + len(text)
        command = command[:end] + added + command[end:]
    return command
