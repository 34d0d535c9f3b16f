"""What runs for a package that has no test command."""

from wheelbench.errors import UnavailableError
from wheelbench.process import Task
from wheelbench.storage import payload
from wheelbench.testing.layout import find_tests
from wheelbench.testing.request import TestRequest
from wheelbench.workspace import Package

PYTEST_SCRIPT = payload("testing", "run_pytest.py")


def announce(task: Task, package: Package, imported: str) -> None:
    """Say what stands in for the test command. Raise UnavailableError if nothing does."""
    if folders := find_tests(package):
        task.note(f"no test-command: {imported}, then ran pytest on {'/, '.join(folders)}/")
    elif imported.startswith("imported 0 "):
        raise UnavailableError("there is no test, and the wheel has nothing to import")
    else:
        task.note(f"no test-command and no tests/: {imported}")


def summary(request: TestRequest, imported: str) -> str:
    """Sum up a run that printed no counts."""
    return "the test command passed" if request.options.command else imported
