"""A cibuildwheel identifier, parsed once."""

import dataclasses
import functools
import re
import sys
import sysconfig
from dataclasses import dataclass
from typing import Literal, Self

from packaging.tags import Tag, platform_tags
from packaging.utils import parse_wheel_filename

from wheelbench.errors import UsageError

System = Literal["linux", "macos", "windows"]

_IDENTIFIER = re.compile(r"([a-z]{2}3\d+t?(?:_\d+)?)-(manylinux|musllinux|macosx|win)_?(\w+)")
_PLATFORM_TAG = re.compile(r"(manylinux|musllinux|linux|macosx|win)(?:\d{1,4}_|_\d+_\d+_|_)?(\w+)")
_SYSTEMS: dict[str, System] = {"macosx": "macos", "win": "windows"}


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
        if not match:
            raise UsageError(f"'{identifier}' is not a target such as cp312-manylinux_x86_64.")
        return cls(*match.groups())

    def __str__(self) -> str:
        return f"{self.python}-{self.platform}" if self.family else "any"

    @property
    def platform(self) -> str:
        """The identifier without its Python."""
        separator = "" if self.architecture == "32" else "_"
        return f"{self.family}{separator}{self.architecture}"

    @property
    def system(self) -> System:
        """The operating system, as cibuildwheel names it."""
        return _SYSTEMS.get(self.family, "linux")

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
    def is_native(self) -> bool:
        """Whether this machine runs the target's binaries with no emulator."""
        host = host_target()
        return self.family == host.family and self.architecture in (host.architecture, "universal2")

    def on_host(self) -> Self:
        """Return the same Python on this machine's platform."""
        host = host_target()
        return dataclasses.replace(self, family=host.family, architecture=host.architecture)

    def accepts(self, wheel: str) -> bool:
        """Whether the wheel with this file name installs on the target."""
        tags = parse_wheel_filename(wheel)[3]
        return any(self._accepts_python(tag) and self._accepts_platform(tag) for tag in tags)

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

    def _accepts_platform(self, tag: Tag) -> bool:
        match = _PLATFORM_TAG.fullmatch(tag.platform)
        if not match:
            return tag.platform == "any"
        family, architecture = match.groups()
        unrepaired = family == "linux" and self.system == "linux"
        return (family == self.family or unrepaired) and (
            architecture in (self.architecture, "universal2")
        )


# The target of a pure package's one build.
ANY = Target("py3", "", "")


@functools.cache
def host_target() -> Target:
    """Return the target of this machine and this Python."""
    prefix = {"cpython": "cp", "pypy": "pp"}.get(sys.implementation.name, "gp")
    suffix = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    python = f"{prefix}3{sys.version_info.minor}{suffix}"
    for tag in platform_tags():
        match = _PLATFORM_TAG.fullmatch(tag)
        if match and match[1] != "linux":
            return Target(python, match[1], match[2])
    raise UsageError(f"{sysconfig.get_platform()} is not a platform that has portable wheels.")
