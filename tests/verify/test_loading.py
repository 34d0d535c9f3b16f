"""What a system asks of a binary before it loads it, and when a fault is only a warning."""

import pytest

from forge import Draft
from verify.native import elf, fat, macho, pe
from verify.samples import (
    INFO,
    LINUX,
    LINUX_SO,
    MAC,
    MAC_SO,
    MUSL,
    MUSL_SO,
    PYD,
    WINDOWS,
    codes,
    findings,
    native,
)

ARM, ARM_SO = (text.replace("x86_64", "aarch64") for text in (LINUX, LINUX_SO))


def severities(tag, files):
    return [(each.code, each.severity) for each in findings(Draft(tag=tag, files=files))]


def test_glibc_opens_no_library_with_an_executable_stack():
    assert native(LINUX, {LINUX_SO: elf(stack=7)}) == "binary-executable-stack"
    assert native(LINUX, {LINUX_SO: elf(stack=None)}) == "binary-executable-stack"
    assert native(ARM, {ARM_SO: elf("aarch64", stack=None)}) == ""
    assert native(MUSL, {MUSL_SO: elf(stack=7)}) == ""


@pytest.mark.parametrize(("shift", "expected"), [(4096, "binary-page-size"), (65536, "")])
def test_aarch64_segments_allow_for_large_pages(shift, expected):
    assert native(ARM, {ARM_SO: elf("aarch64", shift=shift)}) == expected
    assert native(LINUX, {LINUX_SO: elf(shift=shift)}) == ""


@pytest.mark.parametrize(
    ("tag", "program"),
    [(LINUX, elf(program=True, exports=[])), (MAC, macho(program=True, exports=[]))],
    ids=["ELF", "Mach-O"],
)
def test_a_program_needs_its_execute_bit(tag, program):
    draft = Draft(tag=tag, files={"demo/bin/tool": program, "demo/tests/specimen": program})
    assert [(each.code, each.path) for each in findings(draft)] == [
        ("binary-not-executable", "demo/bin/tool")
    ]
    draft.modes["demo/bin/tool"] = 0o100755
    assert codes(draft) == ""


def test_only_a_debug_python_imports_a_debug_build():
    files = {LINUX_SO.replace("312", "312d"): elf()}
    assert native(LINUX, files) == "binary-suffix"
    assert native(LINUX.replace("-cp312-", "-cp312d-"), files) == ""


@pytest.mark.parametrize(
    ("python", "bundled", "expected"),
    [
        ("cp37-cp37m", False, "binary-runtime-library"),
        ("cp37-cp37m", True, ""),
        ("cp38-cp38", False, ""),
    ],
)
def test_a_runtime_comes_with_the_tags_python_or_with_the_wheel(python, bundled, expected):
    files = {"demo/_fast.pyd": pe(imports={"VCRUNTIME140_1.dll": ["__CxxFrameHandler4"]})}
    if bundled:
        files["demo/vcruntime140_1.dll"] = pe(exports=["__CxxFrameHandler4"])
    assert native(f"{python}-win_amd64", files) == expected


def test_arm64_code_is_signed_and_unchanged():
    signed = macho()
    assert native(MAC, {MAC_SO: macho(signed=False)}) == "binary-signature"
    assert native(MAC, {MAC_SO: signed[:-8]}) == "binary-signature"
    for at in (1500, -1, -32 - 44):
        changed = bytearray(signed)
        changed[at] ^= 1
        assert native(MAC, {MAC_SO: bytes(changed)}) == "binary-signature"
    both = "cp312-cp312-macosx_11_0_universal2"
    assert native(both, {MAC_SO: fat(macho("x86_64", signed=False), signed)}) == ""


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        ("try:\n from . import _fast\nexcept ImportError:\n pass", "warning"),
        ("try:\n from . import backend\nexcept Exception:\n pass", "warning"),
        (
            "from contextlib import suppress\nwith suppress(ImportError): import demo._fast",
            "warning",
        ),
        ("from . import _fast", "error"),
        ("", "error"),
        ("if True:\n from . import _fast", "error"),
        ("try:\n from . import _fast\nexcept ModuleNotFoundError:\n pass", "error"),
        ("try:\n from . import _fast\nexcept ImportError:\n if 1: raise", "error"),
        ("try:\n from . import _fast\nexcept ImportError:\n import _fast", "error"),
        ("try:\n import other\nexcept ImportError:\n from . import _fast", "error"),
        ("try:\n from . import _fast\nexcept ImportError:\n pass\nfrom ._fast import f", "error"),
    ],
)
def test_a_guard_that_survives_the_fault_makes_it_a_warning(code, severity):
    files = {"demo/__init__.py": code, "demo/liba.so": elf(exports=["f"], needed=["libb.so"])}
    files[LINUX_SO] = elf(needed=["liba.so"], rpath="$ORIGIN")
    if "backend" in code:
        files["demo/backend.py"] = "from . import _fast"
    assert severities(LINUX, files) == [("binary-needed-library", severity)]


def test_an_unlinked_twin_for_another_architecture_only_warns():
    files = {"demo/attach_x86.dll": pe("x86", exports=["f"])}
    assert severities(WINDOWS, files) == [("binary-architecture", "error")]
    files["demo/attach_amd64.dll"] = pe(exports=["f"])
    assert severities(WINDOWS, files) == [("binary-architecture", "warning")]
    linked = severities(WINDOWS, {**files, PYD: pe(imports={"attach_x86.dll": ["f"]})})
    assert ("binary-architecture", "error") in linked


def test_a_program_whose_library_lies_elsewhere_only_warns_unless_it_is_a_command():
    files = {"demo/serve.exe": pe(program=True, exports=[], imports={"a.dll": ["f"]})}
    files["demo/lib/a.dll"] = pe(exports=["f"])
    assert severities(WINDOWS, files) == [("binary-unreachable-library", "warning")]
    files[f"{INFO}/entry_points.txt"] = "[console_scripts]\nserve = demo.core:times_1"
    assert severities(WINDOWS, files) == [("binary-unreachable-library", "error")]
