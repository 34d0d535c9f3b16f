"""Choose a package's builder."""

from wheelbench.build.local import LocalBuild
from wheelbench.build.request import Build
from wheelbench.importing import IMPORT_LOCK
from wheelbench.workspace import Package


def choose_builder(package: Package, name: str) -> type[Build]:
    """Return the builder of this name. cibuildwheel refuses a pure package, which is built here."""
    if package.pure or name == LocalBuild.name:
        return LocalBuild
    with IMPORT_LOCK:
        from wheelbench.build.cibuildwheel.builder import CibuildwheelBuild
    return CibuildwheelBuild
