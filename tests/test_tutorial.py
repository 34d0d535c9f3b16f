"""The tutorial's files and commands are real, and they print what the page shows."""

import re
import shlex
from pathlib import Path

import targets
from samples import edit, git, needs_git, write

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"
BLOCK = re.compile(r"(?:`([^`\n]+)`:\n\n)?^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def outline(text):
    """Leave out what differs between runs and machines: numbers, units, tags and alignment."""
    text = re.sub(r"manylinux[\w.]*?(?=\.whl)|[\d.,]*\d( ?[nµm]?s\b| ?[kKMG]?i?B\b)?", "#", text)
    return " ".join(text.replace("─", "").split())


@needs_git
@targets.needs_wine
@targets.needs_old_x86
def test_the_tutorial_runs_as_it_is_shown(cli, tmp_path):
    for file, language, text in BLOCK.findall(PAGE.read_text(encoding="utf-8")):
        if language == "diff":
            old, new = (line[1:] for line in text.splitlines())
            edit(tmp_path / file, old, new)
        elif file:
            write(tmp_path, {file: text})
        else:
            for step in re.split(r"(?m)^\$ ", text)[1:]:
                perform(cli, tmp_path, *step.splitlines())


def perform(cli, folder, command, *shown):
    program, *arguments = shlex.split(command)
    if program == "git":
        git(folder, *arguments)
        return
    ran = cli(*arguments, expect=int("To reproduce:" in shown))
    print(f"$ {command}\n{ran.stdout}")
    printed = outline(ran.stdout)
    for line in shown:
        assert line.strip(" |") == "..." or outline(line) in printed, line
