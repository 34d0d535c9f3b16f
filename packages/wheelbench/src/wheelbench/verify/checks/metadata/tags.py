"""The check that installers take a wheel's tags."""

import re
from collections.abc import Iterator

from packaging.tags import Tag

from wheelbench.platforms import parse_tag
from wheelbench.results import Finding
from wheelbench.results.wording import some
from wheelbench.verify.checks.metadata.fields import DUBIOUS, TAGS
from wheelbench.verify.pythons import parse_python
from wheelbench.wheel import Wheel

_IMPLEMENTATIONS = ("py", "cp", "pp", "ip", "jy", "graalpy", "pyston")


def check_tags_are_taken(wheel: Wheel) -> Iterator[Finding]:
    """Some installer would choose this wheel, and each tag is of a known form."""
    tags = wheel.name.tags
    impossible = {
        tag for tag in tags if _is_impossible_python(tag) or parse_tag(tag.platform).is_impossible
    }
    if impossible == set(tags):
        yield TAGS.at("", f"No installer takes the tag {some(map(str, tags))}")
        return
    # Dotted tags multiply into pairs that nobody meant, so each part is judged by itself.
    odd = {tag.platform for tag in tags if not parse_tag(tag.platform).is_known}
    odd |= {t.interpreter for t in tags if parse_python(t).implementation not in _IMPLEMENTATIONS}
    odd |= {tag.abi for tag in tags} - {tag.abi for tag in tags if not _is_impossible_python(tag)}
    if odd:
        found = f"No known installer takes a tag with {some(odd)}"
        yield DUBIOUS.at("", found, "Change tags with `wheel tags`.")


def _is_impossible_python(tag: Tag) -> bool:
    python = parse_python(tag)
    # Installers abbreviate these names.
    if python.implementation in ("python", "cpython", "pypy"):
        return True
    if tag.platform == "any":
        return tag.abi != "none"
    if python.is_stable:
        return re.fullmatch(r"cp3\d+", tag.interpreter) is None
    if not tag.abi.startswith("cp"):
        return python.implementation in ("cp", "py") and tag.abi != "none"
    flags = "d?m?u?" if python.version < (3, 3) else "d?m?" if python.version < (3, 8) else "d?"
    if python.version >= (3, 13):
        flags = "t?d?"
    return re.fullmatch(re.escape(tag.interpreter) + flags, tag.abi) is None
