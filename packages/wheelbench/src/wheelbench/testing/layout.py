"""Where a package that has no test command keeps its tests, and what they need."""

import dataclasses
import posixpath
import re

from packaging.dependency_groups import resolve_dependency_groups

from wheelbench.errors import UsageError
from wheelbench.storage import payload
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import TestOptions
from wheelbench.workspace.declared import package_requirements
from wheelbench.workspace.settings import read_pyproject, table_at

PYTEST_SCRIPT = payload("testing", "run_pytest.py")
_FOLDER_NAMES = ("tests", "test")
_GROUP_NAMES = ("test", "tests", "testing")
_WITHIN_PACKAGE = re.compile(r"((?:src/|lib/|python/)?\w+)/(?:\w+/)*?tests?(?=/)", re.ASCII)
_ELSEWHERE = re.compile(r"(testing|unit_?tests|(?:src|python)/tests?)/(?:.*/)?test_\w+\.py")
_REQUIREMENTS_FILE = re.compile(
    r"(tests?[-_/]requirements|requirements[-_/]test(s|ing)?)\.txt", re.IGNORECASE
)
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)")


def find_tests(package: Package) -> list[str]:
    """Return `tests` or `test`, or else those within the import packages, or in rarer places."""
    modules = {name for name in package.files if name.endswith(".py")}
    for folder in _FOLDER_NAMES:
        if any(name.startswith(f"{folder}/") for name in modules):
            return [folder]
    found = filter(None, map(_WITHIN_PACKAGE.match, modules))
    within = {each[0] for each in found if f"{each[1]}/__init__.py" in modules}
    return sorted(within or {each[1] for each in map(_ELSEWHERE.fullmatch, modules) if each})


def complete_options(package: Package, options: TestOptions) -> TestOptions:
    """With no test command, add pytest, and the extras, groups and files named for tests."""
    if options.command or not find_tests(package):
        return options
    file = package.folder / "pyproject.toml"
    document = read_pyproject(package.folder)
    extras = table_at(document, "project.optional-dependencies", file)
    groups = table_at(document, "dependency-groups", file)
    try:
        grouped = resolve_dependency_groups(groups, *(n for n in _GROUP_NAMES if n in groups))
    except (ExceptionGroup, ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{file}: dependency-groups: {error}") from error
    return dataclasses.replace(
        options,
        requires=("pytest", *options.requires, *grouped, *_listed_in_files(package)),
        extras=(*options.extras, *(name for name in _GROUP_NAMES if name in extras)),
    )


def _listed_in_files(package: Package) -> list[str]:
    """Take only named packages: a line such as `-e .` would put the source in the wheel's place."""
    names, lines = list(filter(_REQUIREMENTS_FILE.fullmatch, package.files)), []
    for name in names:
        text = (package.folder / name).read_text(encoding="utf-8-sig", errors="replace")
        own = [re.sub(r"\s(#|--|\\$).*", "", line).strip() for line in text.splitlines()]
        lines += own
        for included in filter(None, map(_INCLUDE.fullmatch, own)):
            other = posixpath.normpath(posixpath.join(posixpath.dirname(name), included[1]))
            if other in package.files and other not in names:
                names.append(other)
    return [str(each) for each in package_requirements(lines) if each.name != package.name]
