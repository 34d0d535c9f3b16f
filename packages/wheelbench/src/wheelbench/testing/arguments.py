"""Give a project's test command the arguments of `test -- ARGS`."""

import re
from collections.abc import Sequence

from wheelbench.errors import StepError

# One command of a line: all up to an operator that is neither quoted nor part of a redirection.
_COMMAND = re.compile(r"""(?:"[^"]*"|'[^']*'|\\\n|[<>]&|[^;&|\n])+""")
_RUNS_TESTS = re.compile(r"""(?:^|[\s/\\"'(])(?:pytest|py\.test|unittest)(?:\.exe)?["']?(?:\s|$)""")
_PHRASE_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|(?<!\S)#(?!\{).*""")
_INSTALLS = re.compile(r"\binstall\s")


def named_arguments(arguments: Sequence[str]) -> dict[str, str]:
    """Return the arguments by their placeholders, which keep each one a single word."""
    return {f"argument{number}": word for number, word in enumerate(arguments)}


def with_arguments(command: str, arguments: Sequence[str]) -> str:
    """Add their placeholders to each run of pytest or unittest, or else to the last command."""
    if not arguments:
        return command
    added = "".join(f" {{{name}}}" for name in named_arguments(arguments))
    masked = _PHRASE_OR_COMMENT.sub(_mask, command)
    parts = [part for part in _COMMAND.finditer(masked) if part[0].strip()]
    runs = [part for part in parts if _RUNS_TESTS.search(part[0]) and not _INSTALLS.search(part[0])]
    if not runs and _RUNS_TESTS.search(command) and not _RUNS_TESTS.search(masked):
        raise StepError(
            "the test command runs its tests within quotes, where no argument can be added. "
            "Run them in `wheelbench shell`."
        )
    for part in reversed(runs or parts[-1:]):
        text = part[0].rstrip()
        while text.endswith(")") and text.count(")") > text.count("("):
            text = text[:-1]
        end = part.start() + len(text)
        command = command[:end] + added + command[end:]
    return command


def _mask(found: re.Match[str]) -> str:
    """Hide a comment, or several words in quotes, and keep every position."""
    if found[0].startswith("#"):
        return ";" * len(found[0])
    return "x" * len(found[0]) if " " in found[0] else found[0]
