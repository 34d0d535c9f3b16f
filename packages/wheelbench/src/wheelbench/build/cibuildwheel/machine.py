"""Which targets cibuildwheel can run on this machine."""

import platform
from pathlib import Path

from wheelbench.errors import UnavailableError
from wheelbench.process import query
from wheelbench.target import Target, host_target

_SYSTEM_NAMES = {"linux": "Linux", "macos": "macOS", "windows": "Windows"}
# What a machine runs with no set-up, beside its own architecture.
_ALSO_RUNS = {
    ("linux", "x86_64"): {"i686": "native"},
    ("linux", "aarch64"): {"armv7l": "native"},
    ("macos", "x86_64"): {"universal2": "native"},
    ("macos", "arm64"): {"universal2": "native"},
    ("windows", "amd64"): {"32": "native"},
    ("windows", "arm64"): {"amd64": "emulation", "32": "emulation"},
}
_QEMU_NAMES = {"armv7l": "arm", "i686": "i386"}
_BINFMT = Path("/proc/sys/fs/binfmt_misc")


def runner_of(target: Target) -> str:
    """Return what runs the target's code: `native` or an emulator. Raise if nothing does."""
    system, machine = host_target().system, platform.machine().lower()
    if target.system != system:
        raise UnavailableError(
            f"cibuildwheel needs a {_SYSTEM_NAMES[target.system]} machine for {target.platform}"
        )
    runners = {machine: "native", **_ALSO_RUNS.get((system, machine), {})}
    if target.architecture in runners:
        return runners[target.architecture]
    cause = f"this {machine} machine cannot run {target.platform}"
    if system == "linux":
        if _has_qemu(target.architecture):
            return "qemu"
        raise UnavailableError(f"{cause} containers: binfmt_misc has no qemu-user-static for them")
    if (system, target.architecture) == ("macos", "x86_64"):
        if query(["arch", "-x86_64", "/usr/bin/true"]) is not None:
            return "rosetta"
        raise UnavailableError(f"{cause} until `softwareupdate --install-rosetta` has run")
    raise UnavailableError(cause)


def _has_qemu(architecture: str) -> bool:
    """Only an emulator with the flag F, which the kernel holds open, is found in a container."""
    try:
        entry = (_BINFMT / f"qemu-{_QEMU_NAMES.get(architecture, architecture)}").read_text()
    except OSError:
        return False
    lines = entry.splitlines()
    fixed = any(line.startswith("flags:") and "F" in line for line in lines)
    return "enabled" in lines and fixed
