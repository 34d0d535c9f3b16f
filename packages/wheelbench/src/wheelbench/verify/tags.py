"""The check that installers take a wheel's tags."""

import re
from collections.abc import Iterator

from packaging.tags import Tag

from wheelbench.results import Finding
from wheelbench.verify.catalog import finding, some
from wheelbench.verify.platforms import Platform, parse_platform
from wheelbench.verify.pythons import parse_python
from wheelbench.wheel import Wheel

_IMPLEMENTATIONS = ("py", "cp", "pp", "ip", "jy", "graalpy", "pyston")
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


def check_tags_are_taken(wheel: Wheel) -> Iterator[Finding]:
    """Some installer would choose this wheel, and each tag is of a known form."""
    tags = wheel.name.tags
    impossible = {
        tag
        for tag in tags
        if _is_impossible_python(tag) or is_impossible(parse_platform(tag.platform))
    }
    if impossible == set(tags):
        yield finding("metadata-tags", "", f"No installer takes the tag {some(map(str, tags))}")
        return
    # Dotted tags multiply into pairs that nobody meant, so each part is judged by itself.
    odd = {tag.platform for tag in tags if not _is_known(parse_platform(tag.platform))}
    odd |= {t.interpreter for t in tags if parse_python(t).implementation not in _IMPLEMENTATIONS}
    odd |= {tag.abi for tag in tags} - {tag.abi for tag in tags if not _is_impossible_python(tag)}
    if odd:
        found = f"No known installer takes a tag with {some(odd)}"
        yield finding("metadata-dubious", "", found, "Change tags with `wheel tags`.")


def is_impossible(platform: Platform) -> bool:
    """Whether no system has this platform tag."""
    if platform.family == "win":
        return platform.tag not in _WINDOWS
    if platform.family == "macosx" and platform.format:
        (major, minor), machine = platform.version, _machine(platform)
        if not _MAC_MACHINE.fullmatch(machine):
            return True
        # Since macOS 11, the first on arm64, installers ask for whole versions only.
        return minor != 0 if major > 10 else major < 10 or minor > 16 or machine == "arm64"
    if platform.family in ("manylinux", "musllinux", "linux") and platform.format:
        machine = _machine(platform)
        oldest = (2, 5) if machine in ("x86_64", "i686") else (2, 17)
        is_too_old = platform.family == "manylinux" and platform.version < oldest
        return is_too_old or machine in _FOREIGN_MACHINES
    return not platform.format and _FIXED_FORM.fullmatch(platform.family) is not None


def _is_known(platform: Platform) -> bool:
    if is_impossible(platform):
        return False
    if platform.family in ("manylinux", "musllinux", "linux"):
        return _LINUX_MACHINE.fullmatch(_machine(platform)) is not None
    return bool(platform.format or _OTHER_SYSTEM.fullmatch(platform.family))


def _machine(platform: Platform) -> str:
    """The architecture as the tag spells it."""
    rest = platform.tag.partition("_")[2]
    return re.sub(r"^\d+_\d+_", "", rest)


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
