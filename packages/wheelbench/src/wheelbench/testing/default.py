"""What to run for a package that has no test command."""

import dataclasses
from collections.abc import Callable
from importlib import resources
from pathlib import Path

from packaging.dependency_groups import resolve_dependency_groups

from wheelbench.errors import UnavailableError, UsageError
from wheelbench.process import CommandError
from wheelbench.target.environment import Argument, Environment
from wheelbench.target.installation import top_level_names
from wheelbench.testing.summary import imports_in
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import TestOptions
from wheelbench.workspace.settings import read_pyproject, table_at

_TEST_NAMES = ("test", "tests", "testing")
_NO_TESTS_COLLECTED = 5


def with_requirements(package: Package, options: TestOptions) -> TestOptions:
    """Add pytest, and the extra or dependency group that is named for tests."""
    if not has_tests(package):
        return options
    file = package.folder / "pyproject.toml"
    document = read_pyproject(package.folder)
    extras = table_at(document, "project.optional-dependencies", file)
    groups = table_at(document, "dependency-groups", file)
    try:
        grouped = resolve_dependency_groups(groups, *(n for n in _TEST_NAMES if n in groups))
    except (ExceptionGroup, ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{file}: dependency-groups: {error}") from error
    return dataclasses.replace(
        options,
        requires=("pytest", *options.requires, *grouped),
        extras=(*options.extras, *(name for name in _TEST_NAMES if name in extras)),
    )


def run(
    environment: Environment,
    package: Package,
    wheel: Path,
    folder: Path,
    *,
    what: str,
    note: Callable[[str], None],
) -> str:
    """Import every extension, then run pytest on `tests/`. Return the end of the output."""
    script = environment.task.scratch / "import_modules.py"
    script.write_bytes(resources.files(__package__).joinpath("payload", script.name).read_bytes())
    arguments: list[Argument] = [script, package.name, *top_level_names(wheel)]
    output = environment.run_python(what or "importing the wheel", arguments, folder)
    imported = imports_in(output)
    if has_tests(package):
        note(f"no test-command: {imported}, then ran pytest on tests/")
        # On a copy, tests find the files around them, and leave nothing in the source tree.
        package.copy_files(folder)
        try:
            return environment.run_python(what or "pytest", ["-m", "pytest", "tests"], folder)
        except CommandError as error:
            if error.returncode != _NO_TESTS_COLLECTED:
                raise
            note("pytest found no test")
    else:
        note(f"no test-command and no tests/: {imported}")
    if imported.startswith("imported 0 "):
        raise UnavailableError("there is no test, and the wheel has nothing to import")
    return output


def has_tests(package: Package) -> bool:
    """Whether the package has a `tests/` folder for pytest."""
    return any(name.startswith("tests/") and name.endswith(".py") for name in package.files)
