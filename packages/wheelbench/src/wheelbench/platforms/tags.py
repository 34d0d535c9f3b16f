"""The one parser of platform tags, and what a tag promises."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from wheelbench.platforms import systems
from wheelbench.platforms.systems import MACOSX, MANYLINUX, MUSLLINUX, PLAIN_LINUX, WIN, Family
from wheelbench.platforms.table import Platform, find_platform, platform_name

# By a tag's first word: the family, and how many numbers follow.
_FAMILIES = {
    family.name: (family, numbers)
    for numbers, families in (
        (0, (systems.ANY_SYSTEM, PLAIN_LINUX, WIN)),
        (1, (systems.ANDROID,)),
        (2, (MANYLINUX, MUSLLINUX, MACOSX, systems.IOS, systems.PYODIDE)),
    )
    for family in families
}
_OLD_NAMES = {
    "manylinux1": "manylinux_2_5",
    "manylinux2010": "manylinux_2_12",
    "manylinux2014": "manylinux_2_17",
    "win32": "win_32",
}
_MAC_SETS = {
    "universal2": ("x86_64", "arm64"),
    "intel": ("i386", "x86_64"),
    "fat": ("i386", "ppc"),
    "fat3": ("i386", "ppc", "x86_64"),
    "fat64": ("ppc64", "x86_64"),
    "universal": ("i386", "ppc", "ppc64", "x86_64"),
}
_ELF_ALIASES = {"amd64": "x86_64", "arm64": "aarch64", "arm64_v8a": "aarch64", "x86": "i686"}
_ELF_ALIASES |= {"armeabi_v7a": "armel", "armv6l": "armv7l", "armv8l": "armv7l", "i386": "i686"}
# The programs that each Windows runs besides its own.
_EMULATED = {"win_amd64": ("x86",), "win_arm64": ("x86", "amd64")}
_LINUX = (MANYLINUX, MUSLLINUX, PLAIN_LINUX)
_WINDOWS = ("win32", "win_amd64", "win_arm64", "win_arm32", "win_ia64")
_MAC_MACHINE = re.compile(r"x86_64|arm64|i386|ppc|ppc64|intel|fat|fat3|fat32|fat64|universal2?")
_LINUX_MACHINE = re.compile(
    r"x86_64|i[3-6]86|aarch64|armv\d\w*|ppc\w*|s390x?|riscv\d+|loongarch64|mips\w*|sparc\w*"
)
# Other systems' names for machines, which Linux never reports.
_FOREIGN_MACHINES = ("", "amd64", "arm64", "x64", "x86", "universal2")
# The tags of these systems have a fixed form, so one that does not parse is a mistake.
_FIXED_FORM = re.compile(r"manylinux.*|musllinux.*|macos.*|osx|darwin|windows|win64|ios")
# On these, installers take whatever the system calls itself.
_OTHER_SYSTEM = re.compile(
    r"any|\w+bsd|dragonfly|aix|solaris|sunos|cygwin|msys|mingw|haiku|(?:py)?emscripten|pyodide|wasi"
)


@dataclass(frozen=True)
class PlatformTag:
    """`machine` is as the tag spells it. `system` and `architectures` are as in binaries."""

    text: str
    family: Family
    machine: str
    version: tuple[int, ...] = ()
    system: str = ""
    architectures: tuple[str, ...] = ()

    def __reduce__(self) -> tuple[object, ...]:
        # Families are compared by identity, which a copy from another process has to keep.
        return parse_tag, (self.text,)

    @property
    def name(self) -> str:
        """The tag without its version, as in a cibuildwheel identifier."""
        return platform_name(self.family.name, self.machine)

    def floors(self, python: tuple[int, ...] = ()) -> dict[str, tuple[int, ...]]:
        """The oldest system on each platform that takes the tag, and runs this Python.

        universal2 stands for two platforms.
        """
        if self.family is not MACOSX:
            return {self.name: self.version}
        # python.org's installers need these, and no Mac with arm64 is older than macOS 11.
        least = (10, 15) if python >= (3, 14) else (10, 13) if python >= (3, 12) else ()
        return {
            platform_name(MACOSX.name, each): max(
                self.version, (11, 0) if each == "arm64" else least
            )
            for each in self.architectures
        }

    @property
    def title(self) -> str:
        """The system's name in a message."""
        return self.family.name if self.system == "linux" else self.system

    @property
    def emulated_architectures(self) -> tuple[str, ...]:
        """The other architectures whose programs run here."""
        return _EMULATED.get(self.text, ())

    @property
    def largest_page(self) -> int:
        """The largest page size among its kernels that a binary's layout has to allow for."""
        is_large = self.family in _LINUX and self.machine in ("aarch64", "ppc64", "ppc64le")
        return 1 << 16 if is_large else 1

    @property
    def is_impossible(self) -> bool:
        """Whether no system has this tag."""
        if self.family is WIN:
            return self.text not in _WINDOWS
        if self.family is MACOSX:
            (major, minor), is_arm = self.version, self.machine == "arm64"
            # Since macOS 11, the first on arm64, installers ask for whole versions only.
            is_wrong_version = minor != 0 if major > 10 else major < 10 or minor > 16 or is_arm
            return is_wrong_version or not _MAC_MACHINE.fullmatch(self.machine)
        if self.family in _LINUX:
            oldest = (2, 5) if self.machine in ("x86_64", "i686") else (2, 17)
            is_too_old = self.family is MANYLINUX and self.version < oldest
            return is_too_old or self.machine in _FOREIGN_MACHINES
        return not self.family.format and bool(_FIXED_FORM.fullmatch(self.family.name))

    @property
    def is_known(self) -> bool:
        """Whether some known installer takes this tag."""
        if self.family in _LINUX:
            return not self.is_impossible and bool(_LINUX_MACHINE.fullmatch(self.machine))
        is_system = bool(self.family.format or _OTHER_SYSTEM.fullmatch(self.family.name))
        return is_system and not self.is_impossible

    def installs_on(self, platform: Platform) -> bool:
        """Whether the platform takes a wheel with this tag, whatever its version."""
        is_unrepaired = self.family is PLAIN_LINUX and platform.family in _LINUX
        is_own = self.family is platform.family or is_unrepaired
        fits = self.machine in (platform.architecture, "universal2")
        return self.text == "any" or (is_own and fits)

    def repaired_name(self, needed: Iterable[str]) -> str:
        """Like `name`, but a plain `linux` tag gets the family of the C library that is needed."""
        if self.family is not PLAIN_LINUX:
            return self.name
        musl = any(name == "libc.so" or name.startswith("libc.musl") for name in needed)
        return platform_name((MUSLLINUX if musl else MANYLINUX).name, self.machine)

    def has_triplet(self, triplet: str, python: tuple[int, ...]) -> bool:
        """Whether CPython of this version puts the triplet in an extension's file name."""
        if python < (3, 5) or self.family not in (MACOSX, *_LINUX):
            return True
        if self.family is MACOSX:
            return triplet == "darwin"
        machine, _, libc = triplet.partition("-linux-")
        cpu = find_platform(MANYLINUX.name, self.architectures[0]).cpu
        # Before 3.11, Python said "gnu" on musl too, unless the distribution patched it.
        is_open = self.family is PLAIN_LINUX or (self.family is MUSLLINUX and python < (3, 11))
        is_own_libc = libc.startswith("musl" if self.family is MUSLLINUX else "gnu")
        return machine == (cpu.triplet or cpu.name) and (is_open or is_own_libc)


@lru_cache(maxsize=256)
def parse_tag(text: str) -> PlatformTag:
    """Parse a platform tag. One that is unknown or malformed gets a family of its own."""
    first, *rest = text.split("_")
    name, *words = [*_OLD_NAMES.get(first, first).split("_"), *rest]
    family, count = _FAMILIES.get(name, (None, 0))
    numbers, machine = words[:count], "_".join(words[count:])
    is_versioned = machine and all(re.fullmatch(r"[0-9]{1,4}", number) for number in numbers)
    if not family or (count and not is_versioned):
        system = "wasm" if text.endswith("wasm32") else ""
        return PlatformTag(text, Family(first), "_".join(rest), (), system)
    system, architectures = family.system, _architectures(family, machine)
    if family is systems.IOS and not machine.endswith("_iphoneos"):
        system = "ios-simulator"
    return PlatformTag(text, family, machine, tuple(map(int, numbers)), system, architectures)


def _architectures(family: Family, machine: str) -> tuple[str, ...]:
    if family is MACOSX:
        return _MAC_SETS.get(machine, (machine,))
    if family is systems.IOS:
        return (machine.rpartition("_")[0],)
    if family is WIN:
        return find_platform(WIN.name, machine or "32").binary_architectures
    return (_ELF_ALIASES.get(machine, machine),) if family.format else ()
