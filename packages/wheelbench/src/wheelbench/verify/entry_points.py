"""The check of entry_points.txt."""

import configparser
import re
import sys
from collections.abc import Iterator

from wheelbench.results import Finding
from wheelbench.verify.catalog import finding
from wheelbench.verify.requirements import dependency_names
from wheelbench.wheel import Wheel, install_location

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
    parser = _Parser(delimiters=("=",), interpolation=None, default_section="")
    try:
        parser.read_file(_lines(wheel.documents[path].decode()), "the file")
    except (configparser.Error, ValueError) as error:
        found = f"It does not parse: {' '.join(str(error)[:300].split())}"
        yield finding("metadata-entry-point", path, found)
        return
    modules = _Modules(wheel)
    for group in parser.sections():
        is_script = group in _SCRIPT_GROUPS
        for name, value in parser.items(group):
            label = f"[{group[:80]}] {name[:80]} = {value[:200]}"
            match = _REFERENCE.fullmatch(value)
            if not match or not _is_dotted(match["module"], match["object"]):
                yield finding("metadata-entry-point", path, f"{label} is no object reference")
            elif is_script and not match["object"]:
                yield finding("metadata-entry-point", path, f"{label} names no function")
            elif is_script and (re.search(r"[/\\]", name) or name in (".", "..")):
                yield finding("metadata-entry-point", path, f"{label} is a path, not a command")
            elif modules.lacks(match["module"]):
                code = "metadata-entry-point" if is_script else "metadata-dubious"
                yield finding(code, path, f"{label} names a module that the wheel lacks")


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
        self._alters_path = False
        self._has_dependencies = bool(dependency_names(wheel))
        for path in wheel.files:
            folder, slash, name = install_location(path)[1].rpartition("/")
            if name.endswith((".py", ".pyc", ".so", ".pyd")):
                self._modules.add(folder + slash + name.partition(".")[0])
            self._alters_path |= not folder and name.endswith(".pth")
            while 0 < len(folder) <= _LONGEST_FOLDER and folder not in self._folders:
                self._folders.add(folder)
                folder = folder.rpartition("/")[0]

    def lacks(self, module: str) -> bool:
        """Whether nothing that gets installed can supply the module."""
        path, top = module.replace(".", "/"), module.partition(".")[0]
        if path in self._modules or path in self._folders:
            return False
        if self._alters_path or top in sys.stdlib_module_names:
            return False
        return f"{top}/__init__" in self._modules or not self._has_dependencies
