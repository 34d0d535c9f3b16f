"""A cibuildwheel identifier, parsed once."""

import functools
import re
import sys
import sysconfig
from dataclasses import dataclass
from typing import Self

from packaging.tags import Tag, platform_tags
from packaging.utils import parse_wheel_filename

from wheelbench.errors import UsageError
from wheelbench.platforms import Platform, find_platform, parse_tag
from wheelbench.platforms.systems import System
from wheelbench.platforms.table import split_name

_IDENTIFIER = re.compile(r"([a-z]{2}3\d+t?(?:_\d+)?)-(\w+)")


@dataclass(frozen=True)
class Target:
    """One Python on one platform, such as `cp312-manylinux_aarch64`."""

    python: str
    family: str
    architecture: str

    @classmethod
    def parse(cls, identifier: str) -> Self:
        """Read a cibuildwheel identifier for Linux, macOS or Windows."""
        match = _IDENTIFIER.fullmatch(identifier)
        parts = split_name(match[2]) if match else None
        if not (match and parts):
            raise UsageError(f"'{identifier}' is not a target such as cp312-manylinux_x86_64.")
        return cls(match[1], *parts)

    def __str__(self) -> str:
        return f"{self.python}-{self.platform}" if self.family else "any"

    @property
    def platform(self) -> str:
        """The identifier without its Python."""
        return self.facts.name

    @property
    def facts(self) -> Platform:
        """The platform's row of the table."""
        return find_platform(self.family or "any", self.architecture)

    @property
    def system(self) -> System:
        """The operating system, as cibuildwheel names it."""
        return self.facts.os.name

    @property
    def implementation(self) -> str:
        """`cp`, `pp` or `gp`."""
        return self.python[:2]

    @property
    def minor(self) -> int:
        """The N of Python 3.N."""
        return int(self.python[3:].partition("_")[0].removesuffix("t"))

    @property
    def version(self) -> str:
        """The Python version, such as `3.12`."""
        return f"3.{self.minor}"

    @property
    def free_threaded(self) -> bool:
        """Whether this Python runs without the GIL."""
        return self.python.endswith("t")

    @property
    def abi_flags(self) -> str:
        """What follows the version in the names of this Python's files: `t`, or nothing."""
        return "t" if self.free_threaded else ""

    @property
    def is_native(self) -> bool:
        """Whether this machine runs the target's binaries with no emulator."""
        return self.facts.is_native_on(host_target().facts)

    def on(self, platform: Platform) -> Self:
        """Return the same Python on another platform."""
        return type(self)(self.python, platform.family.name, platform.architecture)

    def on_host(self) -> Self:
        """Return the same Python on this machine's platform."""
        return self.on(host_target().facts)

    def accepts(self, wheel: str) -> bool:
        """Whether the wheel with this file name installs on the target."""
        tags = parse_wheel_filename(wheel)[3]
        own = [tag for tag in tags if parse_tag(tag.platform).installs_on(self.facts)]
        return any(map(self._accepts_python, own))

    def _accepts_python(self, tag: Tag) -> bool:
        match = re.fullmatch(r"([a-z]+)3(\d*)", tag.interpreter)
        if not match:
            return False
        kind, minor = match[1], int(match[2] or 0)
        if kind == "py":
            return tag.abi == "none" and minor <= self.minor
        if kind.replace("graalpy", "gp") != self.implementation:
            return False
        if tag.abi in ("abi3", "abi3t"):
            return minor <= self.minor and tag.abi.endswith("t") == self.free_threaded
        threading_agrees = tag.abi == "none" or tag.abi.endswith("t") == self.free_threaded
        return minor == self.minor and threading_agrees


# The target of a pure package's one build.
ANY = Target("py3", "", "")


@functools.cache
def host_target() -> Target:
    """Return the target of this machine and this Python."""
    prefix = {"cpython": "cp", "pypy": "pp"}.get(sys.implementation.name, "gp")
    suffix = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    python = f"{prefix}3{sys.version_info.minor}{suffix}"
    for tag in map(parse_tag, platform_tags()):
        if parts := split_name(tag.name):
            return Target(python, *parts)
    raise UsageError(f"{sysconfig.get_platform()} is not a platform that has portable wheels.")
