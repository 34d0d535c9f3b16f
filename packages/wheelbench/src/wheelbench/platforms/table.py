"""The table of platforms: one row for each, with what every tool calls it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from wheelbench.errors import UsageError
from wheelbench.platforms import systems
from wheelbench.platforms.systems import Family, OperatingSystem


@dataclass(frozen=True)
class Cpu:
    """An instruction set, by Linux's name. Another name is given only where it differs."""

    name: str
    # ELF's machine number, the word size and the byte order.
    elf: tuple[int, int, str] = (0, 64, "<")
    triplet: str = ""
    qemu: str = ""
    zig: str = ""
    # qemu's models. Without the newest, tests are not emulated.
    old_model: str = ""
    newest_model: str = ""
    # Options that make code too new for the old model.
    new_flags: str = "-march=native"

    @property
    def qemu_program(self) -> str:
        """The name of qemu-user's program, and of its entry in binfmt_misc."""
        return f"qemu-{self.qemu or self.name}"


@dataclass(frozen=True)
class Platform:
    """A family and an architecture, as in a cibuildwheel identifier."""

    os: OperatingSystem
    family: Family
    architecture: str
    cpu: Cpu
    # None, if GitHub has no such machine, and it has to be emulated.
    runner: str | None = None
    conda: str = ""
    # The platform whose conda-forge Python has the headers for a cross build, if zig makes one.
    headers: str = ""
    # conda-forge's first Python, if it lacks older ones. Those get only abi3 wheels from zig.
    abi3_from: str = ""
    # The number in a PE or Mach-O header.
    machine: int = 0
    # The words in cibuildwheel's `archs` that select it, on the machines that CI has.
    selected_by: tuple[str, ...] = ()
    # Whether a pure package is tested here, rather than on the system's other platforms.
    is_usual: bool = False
    # How such a machine runs the system's other architectures.
    also_runs: Mapping[str, str] = field(default_factory=dict, compare=False)
    # The program that pip puts in front of a console script, if wine runs the platform.
    wine_launcher: str = ""
    # How uv asks for its Python, on a machine of another architecture that runs it natively.
    uv_python: str = ""
    # Debian's name for the CPU, if the tests run on uv's musl Python with Debian's loader.
    debian: str = ""

    @property
    def name(self) -> str:
        """The identifier without its Python, such as `manylinux_x86_64` or `win32`."""
        return platform_name(self.family.name, self.architecture)

    @property
    def binary_architectures(self) -> tuple[str, ...]:
        """The architectures of its binaries, as their headers are read."""
        return {"universal2": ("x86_64", "arm64"), "32": ("x86",)}.get(
            self.architecture, (self.architecture,)
        )

    def uv_name(self, glibc_minor: int = 28) -> str:
        """The value of uv's --python-platform."""
        return self.family.uv_name.format(cpu=self.cpu.name, glibc=glibc_minor)

    def is_native_on(self, host: "Platform") -> bool:
        """Whether the host's own Python loads this platform's wheels."""
        return self.family == host.family and self.architecture in (host.architecture, "universal2")

    def emulator_on(self, host: "Platform") -> Literal["qemu", "wine", "rosetta"] | None:
        """What lets the host run this platform's Python, apart from a container."""
        if host.os is self.os is systems.LINUX:
            return "qemu" if self.cpu.newest_model else None
        if host.os is systems.LINUX and host.cpu is _X86_64 and self.wine_launcher:
            return "wine"
        is_translated = host.os is self.os and host.also_runs.get(self.architecture) == "rosetta"
        return "rosetta" if is_translated else None


def platform_name(family: str, architecture: str) -> str:
    """Join the two parts of a platform's name."""
    return "_".join(filter(None, [family, architecture])).replace("win_32", "win32")


def split_name(name: str) -> tuple[str, str] | None:
    """Return the family and the architecture in a platform's name, if the family has rows."""
    family, _, architecture = name.replace("win32", "win_32").partition("_")
    is_listed = architecture and any(row.family.name == family for row in _ROWS)
    return (family, architecture) if is_listed else None


_X86_64 = Cpu("x86_64", (62, 64, "<"), old_model="Nehalem", newest_model="max")
_X86_64 = replace(_X86_64, new_flags="-mavx2 or -march=native")
_AARCH64 = Cpu("aarch64", (183, 64, "<"), new_flags="-march=native or -mcpu=native")
# Pointer authentication with the architected cipher makes qemu several times slower.
_AARCH64 = replace(_AARCH64, old_model="cortex-a53", newest_model="max,pauth-impdef=on")
_I686 = Cpu("i686", (3, 32, "<"), triplet="i386", qemu="i386", zig="x86")
_RARE_CPUS = (
    Cpu("loongarch64", (258, 64, "<")),
    Cpu("ppc64", (21, 64, ">"), triplet="powerpc64"),
    Cpu("ppc64le", (21, 64, "<"), triplet="powerpc64le"),
    Cpu("riscv64", (243, 64, "<")),
    Cpu("s390x", (22, 64, ">")),
)
_ARMV7L = Cpu("armv7l", (40, 32, "<"), triplet="arm", qemu="arm")

# A command that succeeds once Rosetta is installed.
ROSETTA_PROBE = ("/usr/bin/arch", "-x86_64", "/usr/bin/true")
DEFAULT_RUNNER, _ARM_RUNNER = "ubuntu-24.04", "ubuntu-24.04-arm"
_AUTO = ("auto", "auto64", "native")
_glibc = partial(Platform, systems.LINUX, systems.MANYLINUX)
_musl = partial(Platform, systems.LINUX, systems.MUSLLINUX)
_mac = partial(Platform, systems.MACOS, systems.MACOSX)
_win = partial(Platform, systems.WINDOWS, systems.WIN)
# fmt: off
_ROWS = (
    # architecture, CPU, GitHub's runner, conda-forge's name, headers for zig
    _glibc("x86_64", _X86_64, DEFAULT_RUNNER, "linux-64", "manylinux_x86_64",
           selected_by=_AUTO, also_runs={"i686": "native"}, is_usual=True),
    _glibc("aarch64", _AARCH64, _ARM_RUNNER, "linux-aarch64", "manylinux_aarch64",
           selected_by=_AUTO, also_runs={"armv7l": "native"}),
    _glibc("i686", _I686, DEFAULT_RUNNER, "", "manylinux_x86_64"),
    _glibc("armv7l", _ARMV7L, _ARM_RUNNER),
    *(_glibc(cpu.name, cpu) for cpu in _RARE_CPUS),
    # conda-forge has no musl build, and the headers describe the same ABI with either libc.
    _musl("x86_64", _X86_64, DEFAULT_RUNNER, "", "manylinux_x86_64",
          also_runs={"i686": "native"}, debian="amd64"),
    _musl("aarch64", _AARCH64, _ARM_RUNNER, "", "manylinux_aarch64",
          also_runs={"armv7l": "native"}, debian="arm64"),
    _musl("i686", _I686, DEFAULT_RUNNER),
    _musl("armv7l", _ARMV7L, _ARM_RUNNER),
    *(_musl(cpu.name, cpu) for cpu in _RARE_CPUS),
    _mac("x86_64", _X86_64, "macos-15-intel", "osx-64", "macosx_x86_64", machine=0x01000007,
         selected_by=_AUTO, also_runs={"universal2": "native"}),
    _mac("arm64", _AARCH64, "macos-15", "osx-arm64", "macosx_arm64", machine=0x0100000C,
         selected_by=_AUTO, also_runs={"universal2": "native", "x86_64": "rosetta"}, is_usual=True),
    _mac("universal2", Cpu("universal2"), "macos-15"),
    # Windows has one set of headers for every CPU.
    _win("amd64", _X86_64, "windows-2025", "win-64", "win_amd64", machine=0x8664,
         selected_by=_AUTO, also_runs={"32": "native"}, is_usual=True, wine_launcher="t64.exe"),
    _win("arm64", _AARCH64, "windows-11-arm", "win-arm64", "win_amd64", machine=0xAA64,
         selected_by=_AUTO, also_runs={"amd64": "emulation", "32": "emulation"}, abi3_from="cp314"),
    _win("32", _I686, "windows-2025", machine=0x14C, selected_by=("auto",),
         wine_launcher="t32.exe", uv_python="-windows-x86-none"),
    # A pure package's one build, which CI makes on Linux.
    Platform(systems.LINUX, systems.ANY_SYSTEM, "", Cpu(""), DEFAULT_RUNNER),
)
# fmt: on
PLATFORMS = {row.name: row for row in _ROWS}
ELF_MACHINES = {row.cpu.elf: row.cpu.name for row in _ROWS if row.cpu.elf[0]}


def cpu_name(architecture: str) -> str:
    """Return Linux's name for a CPU that another system calls this, such as `amd64`."""
    return next((row.cpu.name for row in _ROWS if row.architecture == architecture), architecture)


def machine_names(binary_format: str) -> dict[int, str]:
    """Map the machine numbers of PE or Mach-O to architectures."""
    rows = (row for row in _ROWS if row.machine and row.family.format == binary_format)
    return {row.machine: row.binary_architectures[0] for row in rows}


def find_platform(family: str, architecture: str) -> Platform:
    """Return a platform's row. An unlisted architecture has one that no tool serves."""
    if listed := PLATFORMS.get(platform_name(family, architecture)):
        return listed
    for row in _ROWS:
        if row.family.name == family:
            return Platform(row.os, row.family, architecture, Cpu(architecture))
    raise UsageError(f"wheelbench builds for Linux, macOS and Windows, and not for {family}.")


# Those whose speed the workflows measure.
MEASURED = "manylinux_x86_64", "manylinux_aarch64", "win_amd64", "macosx_arm64"
