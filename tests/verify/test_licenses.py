"""A licence is declared, valid and shipped."""

import pytest

from forge import Draft
from verify.samples import INFO, codes


@pytest.mark.parametrize(
    ("declared", "shipped", "expected"),
    [
        ("a/LICENSE", "licenses/a/LICENSE", ""),
        ("LICENSE", "LICENSE", "metadata-license"),
        ("../LICENSE", "LICENSE", "metadata-license"),
    ],
)
def test_licence_files_lie_under_licenses(declared, shipped, expected):
    draft = Draft(files={f"{INFO}/{shipped}": "MIT"}, metadata=[f"License-File: {declared}"])
    assert codes(draft) == expected


def test_old_metadata_may_keep_licence_files_beside_it():
    draft = Draft(files={f"{INFO}/LICENSE": "MIT"}).edit("METADATA", "2.4", "2.1")
    assert codes(draft.edit("METADATA", "Expression: MIT", "File: doc/LICENSE")) == ""


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("License-Expression: MIT OR", "metadata-license"),
        ("License-Expression: MIT\nLicense: MIT", "metadata-license"),
        ("License: UNKNOWN", "content-no-license"),
        ("Classifier: License :: OSI Approved :: MIT License", ""),
    ],
)
def test_the_licence_is_named_once_and_validly(new, expected):
    assert codes(Draft().edit("METADATA", "License-Expression: MIT", new)) == expected
