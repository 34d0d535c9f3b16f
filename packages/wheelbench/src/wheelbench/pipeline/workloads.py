"""Say which of a package's workloads a command runs, and what they need."""

from collections.abc import Sequence

from wheelbench.pipeline.options import Options
from wheelbench.target import Target
from wheelbench.testing.layout import complete_options
from wheelbench.workspace import Package
from wheelbench.workspace.cibw import Configuration

_MOST_UNCHOSEN = 30


def selection(package: Package, options: Options) -> tuple[str, ...]:
    """Return the patterns of the workloads to run. None at all means every workload."""
    return tuple(options.workloads) or (
        () if options.all_workloads else package.settings.bench_quick
    )


def most(package: Package, options: Options) -> int | None:
    """Return how many workloads `run` takes from a suite that it merely found: some take hours."""
    return None if options.all_workloads or package.settings.bench is not None else _MOST_UNCHOSEN


def needs(package: Package, target: Target) -> tuple[Sequence[str], Sequence[str]]:
    """Return the extras of the package, and the other requirements, that its workloads import."""
    if package.settings.bench is not None:
        return (), package.settings.bench_requires
    # Workloads that no setting names are written beside the tests, and import what they do.
    options = complete_options(package, Configuration(package).test_options(target))
    return options.extras, (*options.requires, *package.settings.bench_requires)
