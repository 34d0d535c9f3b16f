from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from wheelbench import UsageError
from wheelbench.report.document import Stored
from wheelbench.schema import convert, restore
from wheelbench.workspace.settings import Settings

KEYS = "packages ignore timeout pure old-cpus code reason outcomes step status log findings jobs"
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "build", "x"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=12,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(VALUES)
def test_any_document_gives_its_type_or_an_error_that_names_the_file(document):
    for read, kind in (convert, Settings), (restore, Stored):
        try:
            outcome = read(kind, document, Path("typed.toml"))
        except UsageError as error:
            outcome = str(error)
        assert isinstance(outcome, kind) or outcome.startswith("typed.toml: ")
