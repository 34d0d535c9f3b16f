"""What to run for a package that has no test command."""

from collections.abc import Callable, Sequence
from pathlib import Path

from wheelbench.errors import UnavailableError
from wheelbench.storage import copy_into, payload
from wheelbench.target.environment import Argument, Environment
from wheelbench.target.installation import top_level_names
from wheelbench.testing.layout import find_tests
from wheelbench.testing.summary import imports_in
from wheelbench.workspace import Package

IMPORTS_SCRIPT = payload("testing", "import_modules.py")
PYTEST_SCRIPT = payload("testing", "run_pytest.py")
_NO_TEST = "wheelbench: pytest found no test"


def run(
    environment: Environment,
    package: Package,
    wheel: Path,
    folder: Path,
    *,
    what: str,
    note: Callable[[str], None],
) -> str:
    """Import every extension, then run pytest. Return the end of the output."""
    scratch = environment.task.scratch
    names = top_level_names(wheel)
    arguments: list[Argument] = [copy_into(IMPORTS_SCRIPT, scratch), package.name, *names]
    output = environment.run_python(what or "importing the wheel", arguments, folder)
    imported = imports_in(output)
    folders = find_tests(package)
    note(describe(imported, folders))
    if folders:
        # On a copy, tests find the files around them, and leave nothing in the source tree.
        package.copy_files(folder)
        arguments = [copy_into(PYTEST_SCRIPT, scratch), folder, *folders]
        output += environment.run_python(what or "pytest", arguments, folder)
    require_some_test(imported, folders, output, note)
    return output


def describe(imported: str, folders: Sequence[str]) -> str:
    """Say what stands in for the test command."""
    if not folders:
        return f"no test-command and no tests/: {imported}"
    return f"no test-command: {imported}, then ran pytest on {'/, '.join(folders)}/"


def require_some_test(
    imported: str, folders: Sequence[str], output: str, note: Callable[[str], None]
) -> None:
    """Raise UnavailableError if there was neither a test nor an import."""
    if _NO_TEST in output:
        note("pytest found no test")
    if (_NO_TEST in output or not folders) and imported.startswith("imported 0 "):
        raise UnavailableError("there is no test, and the wheel has nothing to import")
