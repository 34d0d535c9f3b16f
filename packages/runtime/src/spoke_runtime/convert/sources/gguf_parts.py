"""The names that llama.cpp gives the parts of a split GGUF file."""

import re
from pathlib import Path

_PART = re.compile(r"(.*-)\d{5}(-of-(\d{5})\.gguf)", re.ASCII | re.IGNORECASE | re.DOTALL)


def part_paths(path: Path) -> list[Path]:
    """Return the paths of all parts, given one. Any other file is its own one part."""
    if not (named := _PART.fullmatch(path.name)):
        return [path]
    numbers = range(1, int(named[3]) + 1)
    return [path.with_name(f"{named[1]}{number:05}{named[2]}") for number in numbers]
