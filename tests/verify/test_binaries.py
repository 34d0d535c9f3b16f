"""Binaries are for the tag's system, architecture and oldest macOS."""

import pytest

from verify.native import elf, fat, macho, pe
from verify.samples import LINUX, LINUX_SO, MAC, MAC_SO, PYD, WINDOWS, native

ANY, UNIVERSAL = "py3-none-any", "cp312-cp312-macosx_10_9_universal2"
INTEL = macho("x86_64", floor=(10, 9))
CASES = {
    "linux": (LINUX, {LINUX_SO: elf()}, ""),
    "macos": (MAC, {MAC_SO: macho()}, ""),
    "windows": (WINDOWS, {PYD: pe()}, ""),
    "universal": (UNIVERSAL, {MAC_SO: fat(INTEL, macho())}, ""),
    "a spare slice": (MAC, {MAC_SO: fat(INTEL, macho())}, ""),
    "launchers": (ANY, {"demo/a.exe": pe("x86", program=True)}, ""),
    "launchers on linux": (LINUX, {"demo/a.exe": pe(program=True)}, ""),
    "dotnet": (ANY, {"demo/a.dll": pe("x86", managed=True, exports=())}, ""),
    "gpu code": (LINUX, {"demo/a.cubin": elf("cuda")}, ""),
    "a java class": (ANY, {"demo/A.class": b"\xca\xfe\xba\xbe\0\0\0\x34" + bytes(99)}, ""),
    "text that starts with MZ": (ANY, {"demo/a.txt": "MZ is Mozambique"}, ""),
    "pure with an extension": (ANY, {PYD: pe()}, "binary-in-pure-wheel"),
    "pure with a program": (ANY, {"demo/tool": elf(program=True)}, "binary-in-pure-wheel"),
    "pure for all": (ANY, {"demo/a": elf(), "demo/b": macho()}, "binary-portable-set"),
    "mach-o on linux": (LINUX, {LINUX_SO: macho()}, "binary-format"),
    "elf on windows": (WINDOWS, {PYD: elf()}, "binary-format"),
    "a dll on macos": (MAC, {"demo/a.dll": pe()}, "binary-format"),
    "ios on macos": (MAC, {MAC_SO: macho(platform=2)}, "binary-format"),
    "elf in a browser": ("py3-none-pyodide_2024_0_wasm32", {"demo/a": elf()}, "binary-format"),
    "webassembly": ("py3-none-pyodide_2024_0_wasm32", {"demo/a.so": b"\0asm\1\0\0\0"}, ""),
    "arm on intel": (LINUX, {LINUX_SO: elf("aarch64")}, "binary-architecture"),
    "32 bits": (WINDOWS, {PYD: pe("x86")}, "binary-architecture"),
    "byte order": ("py3-none-linux_ppc64le", {"demo/a": elf("ppc64")}, "binary-architecture"),
    "a missing slice": (UNIVERSAL, {MAC_SO: INTEL}, "binary-architecture"),
    "one of two tags": (f"{MAC}.macosx_11_0_x86_64", {MAC_SO: INTEL}, "binary-architecture"),
    "new macos": (MAC, {MAC_SO: macho(floor=(12, 0))}, "binary-macos-floor"),
    "new slice": (UNIVERSAL, {MAC_SO: fat(macho("x86_64"), macho())}, "binary-macos-floor"),
    "macos update": (MAC, {MAC_SO: macho(floor=(11, 3))}, "binary-macos-minor"),
    "cut elf": (LINUX, {LINUX_SO: elf()[:300]}, "binary-unreadable"),
    "cut pe": (WINDOWS, {PYD: pe()[:5000]}, "binary-unreadable"),
    "cut mach-o": (MAC, {MAC_SO: macho()[:2050]}, "binary-unreadable"),
    "no binary": (LINUX, {LINUX_SO: "a pointer to a large file"}, "binary-unreadable"),
}


@pytest.mark.parametrize("case", CASES)
def test_binaries_fit_the_platform_tag(case):
    tag, files, expected = CASES[case]
    assert native(tag, files) == expected
