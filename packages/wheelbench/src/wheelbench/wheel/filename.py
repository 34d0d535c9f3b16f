"""What a wheel's file name says."""

import re
from dataclasses import dataclass

from packaging.tags import Tag
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from wheelbench.platforms import PlatformTag, parse_tag
from wheelbench.wheel.faults import DamageError


@dataclass(frozen=True)
class FileName:
    """The parts of a file name. `package` is canonical, and `tags` are sorted."""

    text: str
    package: str
    version: Version
    build: str
    tags: tuple[Tag, ...]

    @property
    def platforms(self) -> tuple[str, ...]:
        """The distinct platform tags."""
        return tuple(sorted({tag.platform for tag in self.tags}))

    @property
    def platform_tags(self) -> list[PlatformTag]:
        """The same, parsed, and without those that are another's alias."""
        tags = map(parse_tag, self.platforms)
        return list({(tag.family, tag.version, tag.architectures): tag for tag in tags}.values())

    @property
    def target(self) -> str:
        """The identifier that cibuildwheel would give this wheel's build, or "any"."""
        if self.platforms == ("any",):
            return "any"
        oldest = min(self.tags, key=lambda tag: (len(tag.interpreter), tag.interpreter, tag.abi))
        python = oldest.interpreter
        if re.fullmatch(r"cp\d+td?", oldest.abi):
            python += "t"
        return f"{python}-{parse_tag(self.platforms[-1]).name}"


def parse_file_name(text: str) -> FileName:
    """Split a wheel's file name."""
    try:
        package, version, build, tags = parse_wheel_filename(text)
    except ValueError as error:
        raise DamageError(str(error), "name") from error
    build_text = text.split("-")[2] if build else ""
    return FileName(text, package, version, build_text, tuple(sorted(tags, key=str)))
