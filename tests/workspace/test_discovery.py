import codecs

import pytest

from samples import edit, monorepo, package, write
from wheelbench import UsageError
from wheelbench.workspace import load_workspace


def test_a_single_package_needs_no_configuration(tmp_path):
    package(tmp_path, "Solo_Package")
    assert list(load_workspace(tmp_path).packages) == ["solo-package"]


def test_packages_come_after_what_they_need_at_build_time_or_run_time(tmp_path):
    monorepo(tmp_path)
    package(tmp_path / "packages/a", "a", needs=["B >= 1", "numpy"])
    package(tmp_path / "packages/b", "b", builds_with=["c"])
    package(tmp_path / "packages/c", "c")
    write(tmp_path, {"packages/notes/README.md": "not a package"})
    assert list(load_workspace(tmp_path).packages) == ["c", "b", "a"]


def test_a_cycle_is_named(tmp_path):
    monorepo(tmp_path)
    for name, needed in ("a", "b"), ("b", "c"), ("c", "a"):
        package(tmp_path / "packages" / name, name, needs=[needed])
    with pytest.raises(UsageError, match="cycle: a -> b -> c -> a"):
        load_workspace(tmp_path)


def test_an_extra_makes_no_cycle(tmp_path):
    monorepo(tmp_path)
    package(tmp_path / "packages/a", "a", toml='optional-dependencies.all = ["b"]')
    package(tmp_path / "packages/b", "b", needs=["a"])
    assert list(load_workspace(tmp_path).packages) == ["a", "b"]


def test_uv_members_are_found_without_the_excluded_and_virtual_ones(tmp_path):
    members = '[tool.uv.workspace]\nmembers = ["libs/*"]\nexclude = ["libs/old"]'
    package(tmp_path, "root", toml=members)
    package(tmp_path / "libs/new", "new")
    package(tmp_path / "libs/old", "old")
    package(tmp_path / "libs/scripts", "scripts", toml="[tool.uv]\npackage = false")
    assert set(load_workspace(tmp_path).packages) == {"root", "new"}


def test_a_member_finds_its_workspace(tmp_path):
    monorepo(tmp_path)
    member = package(tmp_path / "packages/a", "a")
    outsider = package(tmp_path / "examples/b", "b")
    assert load_workspace(member).root == tmp_path
    assert load_workspace(outsider).root == outsider


@pytest.mark.parametrize(
    "files",
    [
        {"setup.py": "import setuptools\nsetuptools.setup(name='Old', install_requires=['six'])"},
        {
            "setup.py": "",
            "setup.cfg": "[metadata]\nname = old\n[options]\ninstall_requires =\n six",
        },
        {"setup.py": "NAME = 'old'\nNEEDS = ['six']\nsetup(name=NAME, install_requires=NEEDS)"},
        {"setup.py": "setup(name=NAME)", "PKG-INFO": "Name: old\nRequires-Dist: six\n"},
        {"pyproject.toml": '[tool.poetry]\nname = "old"\ndependencies = { six = "^1" }'},
    ],
)
def test_older_projects_state_their_name_and_dependencies_elsewhere(tmp_path, files):
    [found] = load_workspace(write(tmp_path, files)).packages.values()
    assert (found.name, [each.name for each in found.requires]) == ("old", ["six"])


def test_members_inherit_settings_unless_they_set_their_own(tmp_path):
    monorepo(tmp_path, 'timeout = 60\nbench = "root-only"')
    package(tmp_path / "packages/a", "a")
    package(tmp_path / "packages/b", "b", toml="[tool.wheelbench]\ntimeout = 5")
    a, b = load_workspace(tmp_path).packages.values()
    assert (a.settings.timeout, b.settings.timeout, a.settings.bench) == (60, 5, None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "packages =",
            "pakages =",
            "unknown key 'tool.wheelbench.pakages'. Did you mean 'packages'",
        ),
        ("tool.wheelbench", "tool.whelbench", "Did you mean 'wheelbench'"),
        ('["packages/*"]', '"packages/*"', "must be a list"),
        ("packages/*", "packages/alpah", "Did you mean 'packages/alpha'"),
        ('["packages/*"]', "[]", "selects no package"),
        ("]\n\n", "]\ntimeout = -1", "timeout must be above 0"),
        ("]\n\n", ']\nignore = [{code = "x"}]', r"'tool.wheelbench.ignore\[0\].reason' is missing"),
        ("]\n\n", "\n", "not valid TOML"),
    ],
)
def test_a_fault_in_the_settings_is_named_with_its_file(tmp_path, old, new, message):
    package(monorepo(tmp_path) / "packages/alpha", "alpha")
    edit(tmp_path / "pyproject.toml", old, new)
    with pytest.raises(UsageError, match=message) as raised:
        load_workspace(tmp_path)
    assert "pyproject.toml" in str(raised.value)


def test_two_packages_cannot_share_a_name(tmp_path):
    monorepo(tmp_path)
    package(tmp_path / "packages/one", "same-name")
    package(tmp_path / "packages/two", "Same_Name")
    with pytest.raises(UsageError, match="both named 'same-name'"):
        load_workspace(tmp_path)


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    file = package(tmp_path, needs=["six"]) / "pyproject.toml"
    file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
    assert [each.name for each in load_workspace(tmp_path).named("DEMO").requires] == ["six"]


@pytest.mark.parametrize(
    ("files", "pure"),
    [
        ({}, True),
        ({"tests/data/sample.c": ""}, True),
        ({"src/fast.pyx": ""}, False),
        ({"setup.py": "setup(ext_modules=mypycify(paths))"}, False),
    ],
)
def test_the_source_shows_whether_a_package_is_pure(tmp_path, files, pure):
    assert load_workspace(package(tmp_path, files=files)).named("demo").pure is pure


def test_a_version_that_is_no_string_is_named(tmp_path):
    edit(package(tmp_path) / "pyproject.toml", '"1.0"', "2026-01-01")
    with pytest.raises(UsageError, match=r"project\.version must be a string"):
        load_workspace(tmp_path)
