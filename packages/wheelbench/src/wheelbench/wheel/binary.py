"""Facts about compiled code, the same for ELF, PE and Mach-O."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from wheelbench.platforms import PlatformTag

Format = Literal["ELF", "PE", "Mach-O"]
Kind = Literal["library", "program", "other"]

_INITIALIZERS = ("PyInit_", "PyInitU_", "PyModExport_", "PyModExportU_")


@dataclass(frozen=True, kw_only=True, eq=False)
class Image:
    """The code for one architecture, which is named as in the format's own wheel tags."""

    architecture: str
    kind: Kind
    # "linux", "windows", "macos", "ios", "freebsd" and so on.
    system: str
    soname: str = ""
    needed: tuple[str, ...] = ()
    # Weak or delay-loaded: the image loads without them.
    optional: tuple[str, ...] = ()
    # DT_RPATH or LC_RPATH, which the libraries that it loads inherit.
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()
    # Pairs such as ("libc.so.6", "GLIBC_2.17").
    symbol_versions: tuple[tuple[str, str], ...] = ()
    minimum_os: tuple[int, ...] | None = None
    interpreter: str = ""
    # The C symbols that it cannot load without. Of a PE file, only those from Python's DLL.
    imports: frozenset[str] = frozenset()
    # The exported symbols that are named like Python's own.
    exports: frozenset[str] = frozenset()
    # The symbols that it cannot load without, by the library that it names for them, or else by "".
    # Of an ELF file, only those without a version: the linker has seen the others defined.
    undefined: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The hash of each exported name, since the names of a large library take megabytes.
    defined: Sequence[int] = ()
    # Whether a symbol under "" may be one that a needed library had when it was linked.
    is_flat: bool = False
    # Whether it passes another library's symbols off as its own.
    reexports: bool = False
    # Of an ELF file only. It loads with pages of at most `largest_page` bytes.
    has_executable_stack: bool = False
    largest_page: int = 1 << 30
    # Of a Mach-O file for arm64 only.
    signature_problem: str = ""
    # Of a PE file only: whether it exports anything but initializers.
    has_other_exports: bool = False
    # Whether it is a Windows program or a .NET assembly, which packages carry under any tag.
    may_be_data: bool = False
    debug_size: int = 0

    @cached_property
    def initializers(self) -> frozenset[str]:
        """The exported symbols by which Python could start a module."""
        return frozenset(name for name in self.exports if name.startswith(_INITIALIZERS))


@dataclass(frozen=True)
class Binary:
    """A member with compiled code. If its headers are damaged, it has a `problem` and no image."""

    path: str
    format: Format
    images: tuple[Image, ...]
    problem: str = ""

    @property
    def architectures(self) -> tuple[str, ...]:
        """One for each image."""
        return tuple(image.architecture for image in self.images)

    @cached_property
    def needed(self) -> tuple[str, ...]:
        """Every library that any image links to, even weakly."""
        return _distinct(image.needed + image.optional for image in self.images)

    @property
    def search_paths(self) -> tuple[str, ...]:
        """Every RPATH and RUNPATH entry."""
        return _distinct(image.rpath + image.runpath for image in self.images)

    @property
    def os_floor(self) -> tuple[int, ...] | None:
        """The oldest glibc, macOS or Windows that loads every image, if they say."""
        return max((image.minimum_os for image in self.images if image.minimum_os), default=None)

    @property
    def debug_size(self) -> int:
        """Bytes of debug data."""
        return sum(image.debug_size for image in self.images)

    def is_for(self, tag: PlatformTag) -> bool:
        """Whether it is for the tag's operating system, whatever its architecture."""
        return self.format == tag.family.format and tag.system in {i.system for i in self.images}

    def images_for(self, tag: PlatformTag) -> list[Image]:
        """The images that the loader of the tag's platform would map."""
        images = self.images if self.format == tag.family.format else ()
        own = [image for image in images if image.system == tag.system and image.kind != "other"]
        return [image for image in own if image.architecture in tag.architectures]


def _distinct(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))
