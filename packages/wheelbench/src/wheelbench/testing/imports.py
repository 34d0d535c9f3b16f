"""Check that an installed wheel imports with nothing but what it declares."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelbench.errors import StepError
from wheelbench.process import CommandError, Task
from wheelbench.results import Finding
from wheelbench.results.checks import Check, lookup
from wheelbench.results.wording import counted, one_line
from wheelbench.storage import copy_into, payload, write_text
from wheelbench.target.environment import Environment
from wheelbench.target.installation import members_of, metadata_values, top_level_names
from wheelbench.target.source_layout import source_modules
from wheelbench.testing.gil import gil_problems
from wheelbench.testing.request import FindingsError, TestRequest
from wheelbench.testing.windows_libraries import missing_libraries
from wheelbench.wheel import UnreadableError, import_guards, install_location, read_wheel
from wheelbench.wheel.import_gaps import Gap, find_gaps
from wheelbench.workspace.declared import package_requirements
from wheelbench.workspace.package import is_required

_REPORT = re.compile(r"^wheelbench-imports: (\{.*\})$", re.MULTILINE)
# `verify` warns of these in a wheel. They are no part of what it offers, and may do anything.
_STRAYS = frozenset("benchmarks build doc docs examples noxfile scripts setup tools".split())
_OF_THE_BINARY_ITSELF = re.compile(r"undefined symbol|module export function|^the process ")

_FAILED = Check.error(
    "import-failed",
    "In the test step, a package or an extension does not import with what is declared.",
    "Declare what it needs as a dependency, or ship it.",
)
_MISSING = Check.error(
    "import-missing-package",
    "In the test step, the wheel lacks the package of its own name, or all of its source's.",
    "Tell the build backend where the packages are.",
)
_LIBRARY = Check.error(
    "import-missing-dll",
    "In the test step, a binary needs a DLL that this machine has and a clean Windows lacks.",
    "Ship it, as delvewheel does, or link it statically.",
)


@dataclass(frozen=True)
class ImportReport:
    """What `import_modules.py` found. `failed` and `excused` map a module to the cause.

    `absent` are the source's packages that nothing installed has. `alone` says whether the
    environment held only the wheel's dependencies, or the rest was hidden. Only Windows has DLLs.
    `enable_gil` are the extensions that turned a free-threaded Python's GIL on.
    """

    imported: list[str]
    failed: dict[str, str]
    excused: dict[str, str]
    absent: list[str]
    alone: bool
    dependency_dlls: list[str]
    python_dlls: list[str]
    enable_gil: list[str]


# Imports the wheel again with some of its extras. It returns None if that could not be done.
_Importer = Callable[[Sequence[str]], ImportReport | None]


class ImportCheck:
    """Imports one wheel's top-level packages and extensions, and turns failures into findings.

    It also imports the modules in which `verify` suspects an import that nothing supplies.
    """

    def __init__(self, task: Task, request: TestRequest) -> None:
        self._task = task
        self._request = request
        self._members = members_of(request.wheel)
        self._extensions = _extensions(self._members)
        self._tops = _top_level_modules(self._members, request.package.name)
        self._requirements = package_requirements(metadata_values(request.wheel, "Requires-Dist"))
        self._paths = {**self._tops, **self._extensions}
        # The findings with which `judge` let the wheel pass.
        self.warnings: tuple[Finding, ...] = ()
        self._suspects: dict[str, list[str]] = {}
        for gap in _gaps(request):
            if gap.module not in self._tops:
                self._suspects.setdefault(gap.module, []).append(gap.name)
                self._paths[gap.module] = install_location(gap.path)[1]

    def write_scripts(self, folder: Path) -> Path:
        """Write the script that imports the wheel, with all that it reads, and return it."""
        request = self._request
        # A waived package still has to be tried, since its extensions depend on it.
        waived = {
            name
            for name, path in self._extensions.items()
            if request.waives(_FAILED, self._members[path])
        }
        order = {
            "modules": {name: path for name, path in self._paths.items() if name not in waived},
            "sources": [path for path in self._members if path.endswith(".py")],
            "suspects": self._suspects,
            "expected": list(self._expected()),
            "info": [path for path in self._members if path.endswith(".dist-info/RECORD")],
        }
        write_text(folder / "imports.json", json.dumps(order))
        copy_into(payload("testing", "import_declared.py"), folder)
        copy_into(Path(import_guards.__file__), folder)
        return copy_into(payload("testing", "import_modules.py"), folder)

    def run(
        self, environment: Environment, *arguments: str, what: str = "importing the wheel"
    ) -> ImportReport:
        """Run that script in an environment where the wheel is installed."""
        script = self.write_scripts(environment.task.scratch / "imports")
        start = self._task.position
        environment.run_python(what, ["-I", script, *arguments])
        if report := read_report(self._task.output(start)):
            return report
        raise StepError(f"{what} gave no result")

    def judge(self, report: ImportReport, runner: str, with_extras: _Importer) -> str:
        """Say what was imported, or raise FindingsError."""
        request, task = self._request, self._task
        needy = self._needing_extras(report.failed, with_extras)
        excused = sorted({**report.excused, **needy}.items())
        for name, cause in excused:
            task.write(f"{name} is not required to import: {cause}")
        if excused:
            more = f" The log names {len(excused) - 1} more." if excused[1:] else ""
            task.note("{} is not required to import: {}.".format(*excused[0]) + more)
        failed = {name: cause for name, cause in report.failed.items() if name not in needy}
        problems = [
            each for each in self._problems(report, failed) if not request.waives(*each[:2])
        ]
        findings = tuple(check.at(path, found) for check, path, found in problems)
        for finding in findings:
            task.write(f"{finding.code}: {finding.path}: {finding.message}")
        if any(request.strict or finding.severity == "error" for finding in findings):
            more = f", and {len(problems) - 1} more" if problems[1:] else ""
            raise FindingsError(one_line(problems[0][2]) + more, findings, runner)
        self.warnings = findings
        return self._summary(report)

    def require_as_before(self, environment: Environment, what: str) -> str:
        """Import a wheel that has passed on another CPU. Raise CommandError if it now fails."""
        report = self.run(environment, what=what)
        for name, cause in report.failed.items():
            is_waived = self._request.waives(_FAILED, self._members[self._paths[name]])
            if not (is_waived or self._may_need_extra(name, cause)):
                raise CommandError(what, 1, self._task.tail())
        return self._summary(report)

    def _summary(self, report: ImportReport) -> str:
        if extensions := self._extensions.keys() & report.imported:
            return f"imported {counted(len(extensions), 'extension')}"
        return f"imported {counted(len(self._tops.keys() & report.imported), 'top-level module')}"

    def _problems(
        self, report: ImportReport, failed: Mapping[str, str]
    ) -> Iterator[tuple[Check, str, str]]:
        """Yield each check that fails, with the path and what was found."""
        expected = self._expected()
        for name in report.absent:
            found = f"the source has {name}, and the wheel does not"
            yield _MISSING, expected[name], found
        if report.python_dlls:
            wheel = self._request.wheel
            for path, dll in missing_libraries(wheel, report.dependency_dlls, report.python_dlls):
                found = f"{path} needs {dll}, which a clean Windows with python.org's Python lacks"
                yield _LIBRARY, path, found
        for name, cause in failed.items():
            found = f"{name} does not import: {cause.rstrip('.')}"
            yield _FAILED, self._members[self._paths[name]], found
        own = {name: self._members[path] for name, path in self._extensions.items()}
        yield from gil_problems(self._request.wheel, report.enable_gil, own)

    def _expected(self) -> dict[str, str]:
        """Return the source's packages, each with its path, that have to be installed."""
        shipped = top_level_names(self._members)
        modules = source_modules(self._request.package, shipped)
        if set(shipped) - _STRAYS or any(each.name in shipped for each in modules):
            own = self._request.package.name.replace("-", "_")
            namesakes = (each for each in modules if each.name.lower() == own)
            return {each.name: each.path for each in namesakes if each.kind != "namespace"}
        # Beside a metapackage or a wheel of data, a loose module is more likely a script.
        has_files = any(not path.partition("/")[0].endswith(".dist-info") for path in self._members)
        is_void = not has_files and not any(map(is_required, self._requirements))
        return {
            each.name: each.path
            for each in modules
            if is_void or each.evident or each.kind == "package"
        }

    def _may_need_extra(self, name: str, cause: str) -> bool:
        is_public = name in self._tops and "." not in name and not name.startswith("_")
        lacks_something = cause.startswith(("ImportError", "ModuleNotFoundError"))
        return lacks_something and not (is_public or _OF_THE_BINARY_ITSELF.search(cause))

    def _needing_extras(self, failed: Mapping[str, str], with_extras: _Importer) -> dict[str, str]:
        """Return the modules that import once the wheel's extras are installed."""
        doubtful = {name for name, cause in failed.items() if self._may_need_extra(name, cause)}
        if not doubtful:
            return {}
        # An extra may be large, so it is not installed where its name says enough.
        optional = (each.name for each in self._requirements if not is_required(each))
        causes = {f"No module named '{name.lower().replace('-', '_')}'" for name in optional}
        needy = {name for name in doubtful if failed[name].partition(": ")[2] in causes}
        if doubtful - needy and (extras := metadata_values(self._request.wheel, "Provides-Extra")):
            reports = [with_extras(extras)]
            if extras[1:] and not (reports[0] and reports[0].alone):  # They may exclude each other.
                reports += [with_extras([extra]) for extra in extras]
            needy |= {name for each in reports if each for name in doubtful & {*each.imported}}
        return dict.fromkeys(sorted(needy), "it needs an extra")


def read_report(output: str) -> ImportReport | None:
    """Return the report in the script's output."""
    found = _REPORT.search(output)
    return ImportReport(**json.loads(found[1])) if found else None


def _gaps(request: TestRequest) -> Iterator[Gap]:
    """Yield the imports that `verify` warns of, unless those warnings are waived."""
    try:
        gaps = find_gaps(read_wheel(request.wheel))
    except UnreadableError as error:
        raise StepError(str(error)) from error
    for gap in gaps:
        code = "content-missing-module" if gap.is_own else "content-undeclared-import"
        if not request.waives(lookup(code), gap.path):
            yield gap


def _module_name(path: str) -> str:
    """Return the name that imports a file, or "" if none does."""
    *folders, file = path.split("/")
    parts = [*folders, file.partition(".")[0]]
    is_module = all(part.isidentifier() for part in parts) and parts[-1] != "__main__"
    return ".".join(parts).removesuffix(".__init__") if is_module else ""


def _extensions(members: Mapping[str, str]) -> dict[str, str]:
    """Return what may be extensions. The script tells those from plain libraries."""
    names = {_module_name(path): path for path in members if path.endswith((".so", ".pyd"))}
    return {name: path for name, path in sorted(names.items()) if name}


def _top_level_modules(members: Mapping[str, str], distribution: str) -> dict[str, str]:
    """Return the outermost packages and modules. Those of a namespace package lie within it."""
    tops = set(top_level_names(members))
    tops = (tops - (_STRAYS - {distribution})) or tops
    found = {}
    for path in sorted(members):
        name = _module_name(path) if path.endswith((".py", ".so", ".pyd")) else ""
        parts = name.split(".")
        above = ("/".join(parts[:end]) for end in range(1, len(parts)))
        is_outermost = not any(f"{folder}/__init__.py" in members for folder in above)
        if parts[0] in tops and is_outermost and not {"test", "tests", "conftest"} & {*parts[1:]}:
            found[name] = path
    return found
