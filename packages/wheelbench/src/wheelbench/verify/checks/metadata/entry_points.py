"""The check of entry_points.txt."""

import configparser
import keyword
import re
import sys
from collections.abc import Iterator

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.verify.checks.metadata.fields import DUBIOUS
from wheelbench.verify.checks.metadata.requirements import dependency_names
from wheelbench.wheel import Wheel, install_location

ENTRY_POINT = Check.error(
    "metadata-entry-point",
    "An entry point is malformed, or a script is installed twice or names a missing module.",
    "Write it as `name = package.module:function`, and ship that module.",
)

_REFERENCE = re.compile(
    r"(?P<module>[\w.]+)\s*+(?::\s*+(?P<object>[\w.]+)\s*+)?(?:\[[\w\s,.-]*\])?"
)
_LINE = re.compile(r"[#;]|\[.+\]|[^=]+=")
_SCRIPT_GROUPS = ("console_scripts", "gui_scripts")
_LONGEST_FOLDER = 4096


class _Parser(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def check_entry_points(wheel: Wheel) -> Iterator[Finding]:
    """Entry points parse, and their modules are in the wheel or could be in a dependency."""
    path = f"{wheel.dist_info}/entry_points.txt"
    if path not in wheel.documents:
        return
    try:
        parser = _parse(wheel)
    except (configparser.Error, ValueError) as error:
        yield ENTRY_POINT.at(path, f"It does not parse: {' '.join(str(error)[:300].split())}")
        return
    modules = _Modules(wheel)
    commands = {
        inner for scheme, inner in map(install_location, wheel.files) if scheme == "scripts"
    }
    for group in parser.sections():
        is_script = group in _SCRIPT_GROUPS
        for name, value in parser.items(group):
            label = f"[{group[:80]}] {name[:80]} = {value[:200]}"
            match = _REFERENCE.fullmatch(value)
            if not match or not _is_dotted(match["module"], match["object"]):
                yield ENTRY_POINT.at(path, f"{label} is no object reference")
            elif is_script and (problem := _script_problem(name, match, commands)):
                yield ENTRY_POINT.at(path, f"{label} {problem}")
            elif modules.lacks(match["module"], match["object"]):
                # Except on Windows, a command finds the modules in its own folder.
                is_beside = f"{match['module']}.py" in commands
                check = ENTRY_POINT if is_script and not is_beside else DUBIOUS
                place = "lies among the scripts" if is_beside else "the wheel lacks"
                yield check.at(path, f"{label} names a module that {place}")
            if is_script:
                commands.add(name)


def command_names(wheel: Wheel) -> list[str]:
    """The commands that installers write for the wheel's entry points."""
    try:
        parser = _parse(wheel)
    except (configparser.Error, ValueError):
        return []
    return [name for group in _SCRIPT_GROUPS if group in parser for name in parser[group]]


def _parse(wheel: Wheel) -> _Parser:
    data = wheel.documents.get(f"{wheel.dist_info}/entry_points.txt", b"")
    parser = _Parser(delimiters=("=",), interpolation=None, default_section="")
    parser.read_file(_lines(data.decode()), "the file")
    return parser


def _script_problem(name: str, reference: re.Match[str], commands: set[str]) -> str:
    if not reference["object"]:
        return "names no function"
    if re.search(r"[/\\]", name) or name in (".", ".."):
        return "is a path, not a command"
    if name in commands:
        return "is a command that the wheel installs twice"
    parts = f"{reference['module']}.{reference['object']}".split(".")
    if not all(part.isidentifier() and not keyword.iskeyword(part) for part in parts):
        return "has a name that the script's import statement cannot hold"
    return ""


def _lines(text: str) -> Iterator[str]:
    # Installers take each line by itself, however it is indented. configparser would go on past
    # a bad line, and takes quadratic time over many of them or over a long run of spaces.
    for number, raw in enumerate(text.splitlines(), 1):
        line = " ".join(raw.split())
        if line and not _LINE.match(line):
            raise ValueError(f"line {number} is neither [group] nor name = value")
        yield line


def _is_dotted(module: str, attribute: str | None) -> bool:
    # importlib takes a module whose name starts with a digit. A script's import line does not.
    return all(module.split(".")) and all(map(str.isidentifier, (attribute or "x").split(".")))


class _Modules:
    """The modules and packages that a wheel installs."""

    def __init__(self, wheel: Wheel) -> None:
        self._modules: set[str] = set()
        self._folders: set[str] = set()
        self._namespaces: set[str] = set()
        self._alters_path = False
        self._has_dependencies = bool(dependency_names(wheel))
        for path, member in wheel.files.items():
            scheme, place = install_location(path)
            if scheme != "site":
                continue
            folder, slash, name = place.rpartition("/")
            if name == "__init__.py" and member.extends_path:
                self._namespaces.add(folder)
            if name.endswith((".py", ".pyc", ".so", ".pyd")):
                self._modules.add(folder + slash + name.partition(".")[0])
            self._alters_path |= not folder and name.endswith(".pth")
            while 0 < len(folder) <= _LONGEST_FOLDER and folder not in self._folders:
                self._folders.add(folder)
                folder = folder.rpartition("/")[0]

    def lacks(self, module: str, attribute: str | None) -> bool:
        """Whether nothing that gets installed can supply the module."""
        path, top = module.replace(".", "/"), module.partition(".")[0]
        if path in self._modules or f"{path}/__init__" in self._modules:
            return False
        # A folder without __init__ can be imported, but has no attributes except its modules.
        inner = f"{path}/{attribute.partition('.')[0]}" if attribute else path
        if inner in self._folders or (path in self._folders and inner in self._modules):
            return False
        if self._alters_path or top in sys.stdlib_module_names:
            return False
        is_closed = f"{top}/__init__" in self._modules and top not in self._namespaces
        return is_closed or not self._has_dependencies
