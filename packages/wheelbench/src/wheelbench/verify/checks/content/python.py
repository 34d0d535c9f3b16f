"""Checks that a wheel's Python code can be imported: its syntax, and the modules that it needs."""

from collections.abc import Iterator

from wheelbench.results import Finding
from wheelbench.results.checks import Check
from wheelbench.wheel import Wheel
from wheelbench.wheel.import_gaps import find_gaps
from wheelbench.wheel.import_graph import import_graph

SYNTAX = Check.error(
    "content-syntax",
    "A module uses syntax that is too new for the oldest Python that the wheel allows.",
    "Raise requires-python, or write it in the older way.",
)
MISSING_MODULE = Check.warning(
    "content-missing-module",
    "The wheel's code imports a module of its own that the wheel lacks.",
    "Tell the build backend to ship it.",
)
UNDECLARED_IMPORT = Check.warning(
    "content-undeclared-import",
    "An unguarded import needs a module that neither Python nor any requirement seems to supply.",
    "Require the project that has it, or import it under a guard.",
)


def check_syntax(wheel: Wheel) -> Iterator[Finding]:
    """Modules are written for the oldest Python, unless they are imported only on a condition."""
    for path, source in wheel.sources.items():
        if (new := source.new_syntax) and import_graph(wheel).is_offered(path):
            needs, oldest = (".".join(map(str, v or ())) for v in (new.since, wheel.oldest_python))
            found = f"Line {new.line} has {new.feature}, which needs Python {needs}"
            yield SYNTAX.at(path, f"{found}, and the wheel installs on {oldest}")


def check_imports(wheel: Wheel) -> Iterator[Finding]:
    """What a module imports whenever it runs is in the wheel, in Python or in a requirement."""
    for gap in find_gaps(wheel):
        check = MISSING_MODULE if gap.is_own else UNDECLARED_IMPORT
        yield check.at(gap.path, f"It imports {gap.name}, which {gap.cause}")
