"""Judge a wheel whose import turns the GIL of a free-threaded Python back on."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from wheelbench.results.checks import Check
from wheelbench.target.installation import metadata_values

_CLASSIFIER = "Programming Language :: Python :: Free Threading"

_ENABLED = Check.warning(
    "import-enables-gil",
    "In the test step, importing the wheel turns the GIL of a free-threaded Python back on.",
    "Make the extension thread-safe, and give it the slot Py_mod_gil with Py_MOD_GIL_NOT_USED.",
)
_DECLARED = Check.error(
    "import-not-free-threaded",
    "In the test step, importing a wheel that has a Free Threading classifier turns the GIL on.",
    "Give the extension the slot Py_mod_gil with Py_MOD_GIL_NOT_USED, or remove the classifier.",
)


def gil_problems(
    wheel: Path, extensions: Sequence[str], own: Mapping[str, str]
) -> Iterator[tuple[Check, str, str]]:
    """Yield the check, the path and the cause for each extension that turned the GIL on.

    `own` has the path of each extension in the wheel. Another one's name stands for its path.
    """
    for name in extensions:
        found = f"{name} turns the GIL back on"
        if name not in own:
            found = f"the wheel imports {name} from another package, which turns the GIL back on"
        if any(each.startswith(_CLASSIFIER) for each in metadata_values(wheel, "Classifier")):
            yield _DECLARED, own.get(name, name), f"{found}, though free threading is declared"
        else:
            yield _ENABLED, own.get(name, name), found
