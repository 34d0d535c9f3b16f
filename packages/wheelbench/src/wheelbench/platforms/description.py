"""How a platform describes itself to a project: in Python, to meson and cargo, and in its image."""

from wheelbench.platforms.systems import MACOS, MUSLLINUX, WINDOWS
from wheelbench.platforms.table import Platform


def python_markers(platform: Platform) -> dict[str, str]:
    """Return the environment markers that differ between platforms, as on GitHub's runners."""
    name, machine, release = "linux", platform.architecture, "6.8.0"
    if platform.os is WINDOWS:
        name, machine, release = "win32", platform.binary_architectures[0].upper(), "10"
    elif platform.os is MACOS:
        name, release = "darwin", "24.0.0"
    return {
        "os_name": "nt" if platform.os is WINDOWS else "posix",
        "sys_platform": name,
        "platform_system": platform.os.cmake_name,
        "platform_machine": machine,
        "platform_release": release,
        "platform_version": release,
    }


def meson_machine(platform: Platform) -> dict[str, str]:
    """Return the `host_machine` section of a cross file."""
    system, cpu = platform.os.cmake_name.lower(), platform.cpu
    machine = {"system": system, "cpu_family": cpu.zig or cpu.name, "cpu": cpu.name}
    machine["endian"] = "little" if cpu.elf[2] == "<" else "big"
    return machine | ({"subsystem": "macos", "kernel": "xnu"} if platform.os is MACOS else {})


def rust_triple(platform: Platform) -> str:
    """Return rustc's name for the platform that its Python is built for."""
    libc = "musl" if platform.family is MUSLLINUX else "gnu"
    systems = {WINDOWS: "pc-windows-msvc", MACOS: "apple-darwin"}
    return f"{platform.cpu.name}-{systems.get(platform.os, f'unknown-linux-{libc}')}"


def image_variables(platform: Platform) -> dict[str, str]:
    """Return the variables that the platform's standard image sets, if it has one."""
    if not (platform.os.has_containers and platform.family.usual_floor):
        return {}
    policy = "_".join(map(str, [platform.family.name, *platform.family.usual_floor]))
    return {
        "AUDITWHEEL_ARCH": platform.architecture,
        "AUDITWHEEL_POLICY": policy,
        "AUDITWHEEL_PLAT": f"{policy}_{platform.architecture}",
    }
