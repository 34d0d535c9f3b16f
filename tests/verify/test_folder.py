"""The wheels of one folder agree with each other."""

import pytest

from forge import SOURCE, Draft
from verify.samples import INFO, LINUX, MAC, WINDOWS
from wheelbench.verify import verify_paths


def codes_of(folder, *drafts):
    outcomes = verify_paths([draft.write(folder) for draft in drafts])
    return [" ".join(sorted({finding.code for finding in each.findings})) for each in outcomes]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"files": {"demo/core.py": SOURCE.replace(b"\n", b"\r\n"), "demo/a.txt": ""}}, ""),
        ({"files": {"demo/__init__.py": "os.add_dll_directory(x)", "demo.libs/order": ""}}, ""),
        ({"files": {"demo/core.py": "stale"}}, "folder-python-files"),
        ({"files": {"demo/more.py": ""}}, "folder-python-files"),
        ({"files": {"demo/_build_config.py": "arm"}}, "folder-build-record"),
        ({"metadata": ["Requires-Dist: six"]}, "folder-metadata"),
        ({"metadata": ["Requires-Python: >=3.9"]}, "folder-metadata"),
        ({"files": {"demo/core.py": "next"}, "version": "1.1"}, ""),
    ],
)
def test_the_odd_wheel_of_a_version_is_blamed(tmp_path, options, expected):
    drafts = Draft(tag=WINDOWS, **options), Draft(tag=LINUX), Draft(tag=MAC)
    assert codes_of(tmp_path, *drafts) == [expected, "", ""]


@pytest.mark.parametrize(
    ("line", "expected"), [("Six (>=1) ; extra=='a'", ""), ('six; extra == "a"', "folder-extras")]
)
def test_requirements_are_compared_by_meaning(tmp_path, line, expected):
    lines = {LINUX: 'six>=1; extra == "a"', MAC: line}
    drafts = [
        Draft(tag=tag, metadata=["Provides-Extra: a", f"Requires-Dist: {text}"])
        for tag, text in lines.items()
    ]
    assert codes_of(tmp_path, *drafts) == ["", expected]


def test_two_packages_may_not_install_one_path(tmp_path):
    other = Draft("other", files={"other-1.0.data/platlib/demo/core.py": SOURCE})
    assert codes_of(tmp_path, Draft(), other) == ["folder-shared-path"] * 2


def test_packages_for_different_systems_never_meet(tmp_path):
    other = Draft("other", tag=MAC, files={"demo/core.py": ""})
    assert codes_of(tmp_path, Draft(tag=LINUX), other) == ["", ""]


def test_portions_of_a_namespace_share_its_init(tmp_path):
    files = {"space/__init__.py": "__path__ = pkgutil.extend_path(__path__, __name__)"}
    assert codes_of(tmp_path, Draft(files=files), Draft("other", files=files)) == ["", ""]


def test_each_folder_stands_alone(tmp_path):
    Draft().write(tmp_path / "old")
    Draft(files={"demo/core.py": "new"}).write(tmp_path / "new")
    assert [outcome.findings for outcome in verify_paths([tmp_path])] == [()] * 2


@pytest.mark.parametrize(
    "files",
    [
        {"other-1.0.dist-info/entry_points.txt": "[gui_scripts]\nx = other:main"},
        {"other-1.0.data/scripts/x": ""},
    ],
)
def test_two_packages_may_not_install_one_command(tmp_path, files):
    demo = Draft(files={f"{INFO}/entry_points.txt": "[console_scripts]\nx = demo:main"})
    assert codes_of(tmp_path, demo, Draft("other", files=files)) == ["folder-shared-path"] * 2


@pytest.mark.parametrize(("tag", "expected"), [(MAC, "folder-shared-path"), (LINUX, "")])
def test_paths_that_differ_in_case_clash_except_on_linux(tmp_path, tag, expected):
    other = Draft("other", tag=tag, files={"Demo/core.py": ""})
    assert codes_of(tmp_path, Draft(), other) == [expected] * 2


def test_an_endless_version_number_is_compared_as_text(tmp_path):
    lines = [f"Requires-Dist: a>={'9' * 5000},<3"]
    drafts = [Draft(tag=tag, metadata=lines) for tag in (LINUX, MAC)]
    assert codes_of(tmp_path, *drafts) == ["metadata-requirement"] * 2


def test_wheels_that_differ_across_subfolders_warn(tmp_path):
    Draft(tag=LINUX).write(tmp_path / "a")
    Draft(tag=MAC).write(tmp_path / "b")
    Draft(tag=WINDOWS, files={"demo/core.py": "stale"}).write(tmp_path / "c")
    found = [[(f.code, f.path) for f in each.findings] for each in verify_paths([tmp_path])]
    assert found == [[], [], [("folder-subfolders", "demo/core.py")]]
