import os
import shutil

import pytest

from samples import commit, edit, git, monorepo, needs_compiler, needs_git, needs_sh, package, write
from wheelbench import Options, Project
from wheelbench.build.cache import BuildCache

pytestmark = pytest.mark.usefixtures("own_cache")


@pytest.fixture
def rebuilds(backend_calls):
    """Build, and say whether the backend of `demo` was started."""

    def build(folder, **options):
        backend_calls()
        result = Project(folder, Options(**options)).build()
        assert result.ok, result
        started = any(call.startswith("demo ") for call in backend_calls())
        assert result.outcomes[-1].cached is not started
        return started

    return build


def test_a_hit_starts_no_backend_and_restores_the_same_files(tmp_path, rebuilds, monkeypatch):
    project = package(tmp_path / "first")
    assert rebuilds(project)
    wheel = (project / ".wheelbench/wheels/demo-1.0-py3-none-any.whl").read_bytes()
    shutil.rmtree(project / ".wheelbench")
    moved = project.rename(tmp_path / "second")
    os.utime(moved / "src/demo/__init__.py")
    monkeypatch.setenv("SOME_UNRELATED_TOKEN", "1")
    assert not rebuilds(moved)
    assert (moved / ".wheelbench/wheels/demo-1.0-py3-none-any.whl").read_bytes() == wheel
    assert (moved / ".wheelbench/sdists/demo-1.0.tar.gz").is_file()


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: write(folder, {"src/demo/__init__.py": "NAME = 'oned'\n"}),
        lambda folder: write(folder, {"src/demo/new.py": ""}),
        lambda folder: (folder / "src/demo/old.py").unlink(),
        lambda folder: (folder / "src/demo/old.py").rename(folder / "src/demo/new.py"),
        lambda folder: edit(folder / "pyproject.toml", '"1.0"', '"1.1"'),
        lambda folder: write(folder.parent, {"outside.cmake": "changed"}),
    ],
    ids=["edit", "add", "remove", "rename", "version", "build-inputs"],
)
def test_a_change_to_the_source_rebuilds(tmp_path, rebuilds, change):
    table = '[tool.wheelbench]\nbuild-inputs = ["../*.cmake"]'
    project = package(tmp_path / "p", toml=table, files={"src/demo/old.py": ""})
    assert rebuilds(project)
    change(project)
    assert rebuilds(project)


@needs_git
def test_an_ignored_file_counts_only_if_the_backend_took_it(tmp_path, rebuilds):
    files = {".gitignore": "*.gen\nnot-in-sdist\n", "src/demo/a.gen": "1", "not-in-sdist": "1"}
    commit(package(tmp_path, files=files))
    assert rebuilds(tmp_path)
    assert not rebuilds(write(tmp_path, {"not-in-sdist": "2"}))
    assert rebuilds(write(tmp_path, {"src/demo/a.gen": "2"}))


@needs_git
def test_a_new_tag_rebuilds_a_version_that_may_come_from_git(tmp_path, rebuilds):
    edit(package(tmp_path) / "pyproject.toml", 'version = "1.0"', 'dynamic = ["version"]')
    commit(tmp_path)
    assert rebuilds(tmp_path)
    assert not rebuilds(tmp_path)
    git(tmp_path, "tag", "v2.0")
    assert rebuilds(tmp_path)


def test_a_sibling_rebuilds_what_is_built_with_it_but_not_what_runs_with_it(tmp_path, rebuilds):
    monorepo(tmp_path)
    tool, library = (package(tmp_path / "packages" / name, name) for name in ("tool", "library"))
    package(tmp_path / "packages/demo", builds_with=["tool"], needs=["library"])
    assert rebuilds(tmp_path)
    write(library, {"src/library/new.py": ""})
    assert not rebuilds(tmp_path)
    write(tool, {"src/tool/new.py": ""})
    assert rebuilds(tmp_path)


def test_a_new_release_of_a_build_requirement_rebuilds(tmp_path, rebuilds, monkeypatch):
    tool = package(tmp_path / "tool", "wheelbench-sample-tool")
    Project(tool).build()
    monkeypatch.setenv("UV_FIND_LINKS", (tool / ".wheelbench/wheels").as_uri())
    monkeypatch.setenv("UV_OFFLINE", "1")
    project = package(tmp_path / "p", builds_with=["wheelbench-sample-tool"])
    assert rebuilds(project)
    assert not rebuilds(project)
    edit(tool / "pyproject.toml", '"1.0"', '"1.1"')
    Project(tool).build()
    assert rebuilds(project)


@needs_compiler
@needs_sh
def test_another_compiler_behind_the_same_name_rebuilds(tmp_path, rebuilds, monkeypatch):
    wrapper = write(tmp_path, {"my-cc": '#!/bin/sh\nexec cc "$@"\n'}) / "my-cc"
    wrapper.chmod(0o755)
    monkeypatch.setenv("CC", str(wrapper))
    project = package(tmp_path / "p", native=True)
    assert rebuilds(project)
    assert not rebuilds(project)
    edit(wrapper, "cc ", "cc -O1 ")
    assert rebuilds(project)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CXXFLAGS", "-O1"),
        ("NAMED_BY_A_SCRIPT", "1"),
        ("LISTED_IN_SETTINGS", "1"),
        ("CIBW_CONFIG_SETTINGS", "flavour=mint"),
        ("CIBW_ENVIRONMENT", "ANYTHING=1"),
    ],
)
def test_a_build_variable_or_setting_rebuilds(tmp_path, rebuilds, monkeypatch, name, value):
    package(tmp_path / "packages/demo", files={"hook.py": "'NAMED_BY_A_SCRIPT'"})
    assert rebuilds(monorepo(tmp_path, 'build-variables = ["LISTED_*"]'))
    monkeypatch.setenv(name, value)
    assert rebuilds(tmp_path)


def test_no_cache_neither_reads_nor_fills_it(tmp_path, rebuilds):
    package(tmp_path)
    assert [rebuilds(tmp_path, cache=cache) for cache in (False, True, False)] == [True] * 3


@pytest.mark.parametrize("pattern", ["*.whl", "*.json"])
def test_a_damaged_entry_is_built_again(tmp_path, rebuilds, pattern):
    rebuilds(package(tmp_path))
    next(BuildCache().folder.rglob(pattern)).write_bytes(b"[]")
    assert rebuilds(tmp_path)
    assert not rebuilds(tmp_path)


def test_the_least_recently_used_build_goes_at_the_size_limit(tmp_path, rebuilds):
    table = "[tool.wheelbench]\ncache-size-mb = 0.5"
    first, second, third = (
        package(tmp_path / name, toml=table, files={"src/demo/data.txt": name * 200_000})
        for name in "abc"
    )
    assert [rebuilds(each) for each in (first, second, first, third)] == [True, True, False, True]
    assert BuildCache().size()[1] <= 500_000
    assert [rebuilds(each) for each in (first, second)] == [False, True]


def test_cache_clean_empties_it(tmp_path, rebuilds, cli):
    rebuilds(package(tmp_path))
    assert cli("cache", "clean", expect=0).stdout.startswith("Removed 1 build,")
    assert rebuilds(tmp_path)


def test_a_script_or_a_folder_outside_the_package_rebuilds(tmp_path, rebuilds):
    table = """
[tool.cibuildwheel]
before-build = "python {project}/prepare.py"
[tool.wheelbench]
build-inputs = ["../../common"]
"""
    package(tmp_path / "packages/demo", toml=table)
    assert rebuilds(write(monorepo(tmp_path), {"prepare.py": "1", "common/deep/a.h": "1"}))
    assert not rebuilds(write(tmp_path, {"README.md": ""}))
    assert rebuilds(write(tmp_path, {"prepare.py": "2"}))
    assert rebuilds(write(tmp_path, {"common/deep/a.h": "2"}))


def test_a_wheel_of_source_that_has_changed_since_is_not_kept(tmp_path, rebuilds):
    source = str(tmp_path / "src/demo/__init__.py")
    package(tmp_path, files={"hook.py": f"open({source!r}, 'w').write('EDITED = 1')"})
    [build] = Project(tmp_path).build().outcomes
    assert build.notes == ("not cached: an input changed during the build",)
    assert rebuilds(tmp_path)
