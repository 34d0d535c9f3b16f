"""Everything that one pass over a wheel learns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

from wheelbench.wheel.binary import Binary
from wheelbench.wheel.faults import Fault
from wheelbench.wheel.filename import FileName
from wheelbench.wheel.metadata import Headers
from wheelbench.wheel.record import Record
from wheelbench.wheel.sources import Source

_Derived = TypeVar("_Derived")


class Member(NamedTuple):
    """One entry of the archive.

    `digest` is the SHA-256 of its bytes as RECORD spells it, or empty if they are unreadable.
    `other_digests` are in whichever other algorithms a RECORD names for it.
    """

    path: str
    size: int
    digest: str
    mode: int = 0
    compression: int = 0
    other_digests: tuple[str, ...] = ()
    # The rest is about Python files only. This CRC-32 leaves carriage returns out.
    text_crc: int = 0
    # Whether it adds a folder to Windows' search for DLLs, or loads one.
    finds_dlls: bool = False
    # Whether it uses the variable PATH. Of one that finds DLLs, this is not known.
    sets_path: bool = False
    # Whether it is the __init__.py of a pkgutil or pkg_resources namespace.
    extends_path: bool = False

    @property
    def is_folder(self) -> bool:
        """Whether the entry stands for a folder."""
        return self.path.endswith("/")


@dataclass(frozen=True, kw_only=True)
class Wheel:
    """A wheel's facts. A part that is absent or unreadable is None."""

    path: Path
    name: FileName
    size: int
    members: tuple[Member, ...]
    dist_info: str | None
    record: Record | None
    metadata: Headers | None
    wheel_file: Headers | None
    # entry_points.txt and the SBOMs, by their paths in the archive.
    documents: Mapping[str, bytes]
    binaries: tuple[Binary, ...]
    # The Python files that users may import, by path, if they import something or start a package.
    sources: Mapping[str, Source]
    # The oldest Python 3 that the tags and Requires-Python allow, if either says.
    oldest_python: tuple[int, ...] | None
    faults: tuple[Fault, ...]
    seconds: float
    # The wheels that are verified with it, among which its dependencies may be.
    neighbours: Sequence[Path] = ()

    @cached_property
    def files(self) -> Mapping[str, Member]:
        """The members that are not folders, by path."""
        return {member.path: member for member in self.members if not member.is_folder}

    @property
    def requirements(self) -> tuple[str, ...]:
        """The Requires-Dist lines."""
        return self.metadata.get_all("Requires-Dist") if self.metadata else ()


def once_per_wheel(derive: Callable[[Wheel], _Derived]) -> Callable[[Wheel], _Derived]:
    """Keep a function's result for as long as its wheel lives."""
    key = f"{derive.__module__}.{derive.__name__}"

    @wraps(derive)
    def cached(wheel: Wheel) -> _Derived:
        if key not in vars(wheel):
            vars(wheel)[key] = derive(wheel)
        return cast(_Derived, vars(wheel)[key])

    return cached


def install_location(path: str) -> tuple[str, str]:
    """Return a member's scheme and its path there. "site" stands for purelib and platlib."""
    if ".data/" in path:
        top, _, rest = path.partition("/")
        scheme, _, inner = rest.partition("/")
        if top.endswith(".data") and inner:
            return "site" if scheme in ("purelib", "platlib") else scheme, inner
    return "site", path
