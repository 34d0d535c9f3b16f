"""Make a full test environment look as if it held only a wheel and its dependencies."""

from __future__ import annotations

import re
import sys
from importlib import machinery, metadata
from pathlib import Path
from typing import Any


def hide_undeclared(wheel: str) -> None:
    """Hide the modules that a wheel does not depend on. It is given as `FILE.whl[EXTRAS]`."""
    installed = {normalized(each.metadata["Name"]): each for each in metadata.distributions()}
    queue, declared = [normalized(re.sub(r"-.*\.whl", "", Path(wheel).name))], set()
    for line in queue:
        name, extras = re.findall(r"^([\w-]+) *(?:\[(.*?)\])?", line)[0]
        if name in installed:
            declared.add(name)
            # Other markers are taken to hold: what they rule out is seldom installed.
            for needed in map(normalized, installed[name].requires or ()):
                guards = set(re.findall(r"""extra *== *['"]([\w-]+)""", needed))
                if needed not in queue and (not guards or guards & {*re.split("[, ]", extras)}):
                    queue.append(needed)
    files = {name: {Path(f.locate()) for f in each.files or ()} for name, each in installed.items()}
    hidden = set().union(*files.values()).difference(*(files[name] for name in declared))

    class Finder(machinery.PathFinder):
        @classmethod
        def find_spec(cls, *arguments: Any, **options: Any) -> machinery.ModuleSpec | None:
            spec = super().find_spec(*arguments, **options)
            return None if spec and Path(spec.origin or "") in hidden else spec

    sys.meta_path[sys.meta_path.index(machinery.PathFinder)] = Finder


def normalized(text: str) -> str:
    """Spell the names of distributions and extras in one way."""
    return re.sub(r"[-_.]+", "-", text).lower()
