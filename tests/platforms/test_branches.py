"""Outside platforms/, code asks the table for a fact and names no system or architecture."""

import ast
from pathlib import Path

import pytest

import wheelbench
from wheelbench.platforms import PLATFORMS, systems

SOURCE = Path(wheelbench.__file__).parent
ABOUT_ONE_SYSTEM = {
    # Only `sys.platform` tells mypy that Windows has its calls.
    "process/group.py",
    "target/elf_program.py",
    "target/sysroot.py",
    "target/wine.py",
    "verify/checks/binary/apple.py",
    "verify/checks/binary/linux.py",
    "wheel/elf.py",
    "wheel/macho.py",
    "wheel/pe.py",
    # These two name the three formats, and hand a file to the reader of its own.
    "wheel/binary.py",
    "wheel/formats.py",
}
# They run in another Python, and cannot import the table.
PAYLOADS = {path.relative_to(SOURCE).as_posix() for path in SOURCE.glob("**/payload/*.py")}

NAMES = {"darwin", "nt", "posix", "ios", "android", "pyodide"}
for row in PLATFORMS.values():
    NAMES |= {row.name, row.family.name, row.family.format, row.os.name, row.os.cmake_name}
    NAMES |= {row.os.title, row.architecture, row.cpu.name, *row.binary_architectures}
NAMES -= {"", "any"}
CONSTANTS = {
    name
    for name, value in vars(systems).items()
    if isinstance(value, systems.Family | systems.OperatingSystem) and name != "HOST_OS"
}


def branches(text):
    """Return the lines that name a system or an architecture, or ask which this machine has."""

    def is_branch(node):
        if isinstance(node, ast.Attribute):
            return node.attr in CONSTANTS or ast.unparse(node) in ("sys.platform", "os.name")
        if isinstance(node, ast.alias):
            return node.name in CONSTANTS
        return isinstance(node, ast.Constant) and node.value in NAMES

    return sorted({node.lineno for node in ast.walk(ast.parse(text)) if is_branch(node)})


def test_only_the_listed_modules_name_a_system_or_an_architecture():
    texts = {p.relative_to(SOURCE).as_posix(): p.read_text("utf-8") for p in SOURCE.rglob("*.py")}
    assert texts.keys() >= ABOUT_ONE_SYSTEM
    exempt = ABOUT_ONE_SYSTEM | PAYLOADS | {name for name in texts if name.startswith("platforms/")}
    found = {name: lines for name in texts.keys() - exempt if (lines := branches(texts[name]))}
    assert found == {}


@pytest.mark.parametrize(
    "line",
    [
        'target.system == "windows"',
        'target.architecture in ("x86_64", "arm64")',
        'runners = {"aarch64": 1}',
        'tag.startswith("manylinux")',
        'binary.format != "PE"',
        "is_posix = os.name != other",
        "print(sys.platform)",
        "from wheelbench.platforms.systems import WINDOWS",
        "row.os is systems.MACOS",
    ],
)
def test_the_scan_finds_each_kind_of_branch(line):
    assert branches(f"target.facts.os.scripts_folder\n{line}") == [2]
