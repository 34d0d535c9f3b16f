"""The file name, dist-info, METADATA and WHEEL are valid and agree."""

import pytest

from forge import Draft
from verify.samples import INFO, LINUX, codes


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("METADATA", "Name: demo", "Name: other", "metadata-name"),
        ("METADATA", "Name: demo\n", "", "metadata-name"),
        ("METADATA", "Name: demo", "Name: DEMO", ""),
        ("METADATA", "Version: 1.0", "Version: 1.1", "metadata-version"),
        ("METADATA", "Version: 1.0", "Version: one", "metadata-version"),
        ("METADATA", "Version: 1.0", "Version: 1.0.0", ""),
        ("METADATA", "Version: 1.0", "Version: 1.0\nVersion: 1.0", "metadata-field"),
        ("METADATA", "2.4", "3.0", "metadata-field"),
        ("METADATA", "2.4", "2.99", "metadata-dubious"),
        ("METADATA", "2.4", "2.1", "metadata-dubious"),
        ("METADATA", "MIT\n", "MIT\nDynamic: Version\n", "metadata-field"),
        ("METADATA", "MIT\n", "MIT\nDynamic: Metadata-Version\n", "metadata-field"),
        ("METADATA", "MIT\n", "MIT\nMetadata-Version: 2.4\n", "metadata-field"),
        ("METADATA", "MIT\n", "MIT\nSummary: two\nlines\n", "metadata-syntax"),
        ("METADATA", "MIT\n", "MIT\n\nRequires-Dist: lost\n", "metadata-syntax"),
        ("METADATA", "MIT\n", "MIT\r\n\r\nName: a description\r\n", ""),
        ("METADATA", "MIT\n", "MIT\n\nmore text\nRequires-Dist: lost\n", "metadata-syntax"),
        ("METADATA", "MIT\n", "MIT\n\nmore\n\ntext\nRequires-Dist: lost\n", "metadata-dubious"),
        ("METADATA", "MIT\n", "MIT\n\nRequires-Python: 3.11 or later\n", ""),
        ("METADATA", "MIT\n", "MIT\n\n```\nRequires-Dist: example\n```\n", ""),
        ("METADATA", "Metadata", "\ufeffMetadata", "metadata-syntax"),
        ("WHEEL", "py3", "py2", "metadata-tags"),
        ("WHEEL", "Tag:", "\nTag:", "metadata-tags"),
        ("WHEEL", "Tag:", "Tag: py2-none-any\nTag:", "metadata-tags"),
        ("WHEEL", "Tag:", "Tag: nonsense\nTag:", "metadata-tags"),
        ("WHEEL", "Tag:", "Build: 1\nTag:", "metadata-tags"),
        ("WHEEL", "1.0", "2.0", "metadata-field"),
        ("WHEEL", "1.0", "1.9", "metadata-dubious"),
        ("WHEEL", "true", "maybe", "metadata-field"),
        ("WHEEL", "Tag:", "Generator: repair\nTag:", ""),
    ],
)
def test_each_wrong_field_has_its_code(file, old, new, expected):
    assert codes(Draft().edit(file, old, new)) == expected


def test_metadata_must_be_utf8():
    draft = Draft()
    draft.files[f"{INFO}/METADATA"] = draft.files[f"{INFO}/METADATA"].encode() + b"Author: \xe9\n"
    assert codes(draft) == "metadata-syntax"


@pytest.mark.parametrize("version", ["1!2.0", "1.0+cpu.1", "2.0rc1.post1"])
def test_unusual_names_and_versions_pass(version):
    assert codes(Draft("My-Demo", version)) == ""


def test_a_build_number_in_the_file_name_alone_only_warns():
    draft = Draft()
    draft.file_name = draft.file_name.replace("-1.0-", "-1.0-1-")
    assert codes(draft) == "metadata-dubious"


def test_a_build_number_in_both_places_passes():
    draft = Draft().edit("WHEEL", "Tag:", "Build: 1b\nTag:")
    draft.file_name = "demo-1.0-1b-py3-none-any.whl"
    assert codes(draft) == ""


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("demo.whl", "metadata-file-name"),
        ("demo-2.0-py3-none-any.whl", "metadata-dist-info metadata-version"),
        ("other-1.0-py3-none-any.whl", "metadata-dist-info metadata-name"),
    ],
)
def test_a_renamed_wheel_is_found(name, expected):
    draft = Draft()
    draft.file_name = name
    assert codes(draft) == expected


@pytest.mark.parametrize("tag", ["cp312-cp311-win32", "py3-abi3-win32", "cp312-cp312-any"])
def test_a_tag_that_no_python_has_is_found(tag):
    assert codes(Draft(tag=tag)) == "metadata-tags"


@pytest.mark.parametrize("name", ["METADATA", "WHEEL"])
def test_both_files_are_needed(name):
    draft = Draft(tag=LINUX)
    del draft.files[f"{INFO}/{name}"]
    assert codes(draft) == "metadata-absent"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("other-1.0.dist-info/METADATA", "metadata-dist-info"),
        ("demo/vendor/other-1.0.dist-info/METADATA", ""),
        ("demo-1.0.data/headers/demo.h", ""),
        ("demo-1.0.data/config/x", "metadata-data-layout"),
        ("demo-1.0.data/scripts", "metadata-data-layout"),
        ("demo-1.0.0.data/scripts/x", "metadata-data-layout"),
        ("Demo-1.0.data/scripts/x", "metadata-dubious"),
        ("demo-2.0.data/scripts/x", "metadata-data-layout"),
    ],
)
def test_the_special_folders_have_a_fixed_layout(path, expected):
    assert codes(Draft(files={path: ""})) == expected
