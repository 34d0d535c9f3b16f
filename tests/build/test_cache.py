import os
import shutil
import subprocess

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
    assert rebuilds(write(tmp_path, {"src/demo/new.gen": ""}))


@needs_git
def test_a_new_tag_rebuilds_if_the_backend_asks_git(tmp_path, rebuilds):
    backend = package(tmp_path) / "sample_backend.py"
    edit(backend, 'started("sdist")', 'started("sdist"); subprocess.run(["git", "describe"])')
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


@pytest.mark.parametrize("asked_later", [False, True])
def test_a_new_release_of_a_build_requirement_rebuilds(
    tmp_path, rebuilds, monkeypatch, asked_later
):
    tool = package(tmp_path / "tool", "wheelbench-sample-tool")
    Project(tool).build()
    monkeypatch.setenv("UV_FIND_LINKS", (tool / ".wheelbench/wheels").as_uri())
    monkeypatch.setenv("UV_OFFLINE", "1")
    names = ["wheelbench-sample-tool"]
    project = package(tmp_path / "p", builds_with=[] if asked_later else names)
    if asked_later:
        hook = f"get_requires_for_build_wheel = lambda settings: {names}\ndef project"
        edit(project / "sample_backend.py", "def project", hook)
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
        ("SOURCE_DATE_EPOCH", "1600000000"),
        ("READ_BY_A_HOOK", "1"),
        ("LISTED_IN_SETTINGS", "1"),
        ("CIBW_CONFIG_SETTINGS", "flavour=mint"),
        ("CIBW_ENVIRONMENT", "ANYTHING=1"),
    ],
)
def test_a_build_variable_or_setting_rebuilds(tmp_path, rebuilds, monkeypatch, name, value):
    hook = "import os; os.getenv('_'.join(['READ', 'BY', 'A', 'HOOK']))"
    package(tmp_path / "packages/demo", files={"hook.py": hook})
    assert rebuilds(monorepo(tmp_path, 'build-variables = ["LISTED_*"]'))
    monkeypatch.setenv(name, value)
    assert rebuilds(tmp_path)


def test_bytecode_that_is_kept_apart_is_no_input(tmp_path, rebuilds, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    package(tmp_path)
    assert [rebuilds(tmp_path), rebuilds(tmp_path)] == [True, False]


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


@needs_git
def test_a_file_outside_the_package_rebuilds_and_another_clone_hits(tmp_path, rebuilds):
    root = monorepo(write(tmp_path / "first", {"shared/x.py": "1"}))
    backend = package(root / "packages/demo") / "sample_backend.py"
    reads = 'Path("../../shared/x.py").resolve().read_text(); Path("../../flag").exists()'
    edit(backend, 'started("sdist")', f'started("sdist"); {reads}')
    commit(root)
    assert rebuilds(root)
    git(tmp_path, "clone", "--quiet", "first", "second")
    clone = tmp_path / "second"
    assert not rebuilds(write(clone, {"README.md": ""}))
    assert rebuilds(write(clone, {"shared/x.py": "2"}))
    assert rebuilds(write(clone, {"flag": ""}))
    assert not rebuilds(root)


@needs_compiler
def test_a_header_or_a_library_from_the_machine_rebuilds(tmp_path, rebuilds, monkeypatch):
    def library(value):
        write(tmp_path, {"lib/v.c": f"int v(void) {{ return {value}; }}"})
        for command in ["cc", "-fPIC", "-c", "v.c"], ["ar", "rc", "libv.a", "v.o"]:
            subprocess.run(command, cwd=tmp_path / "lib", check=True)

    library(1)
    write(tmp_path, {"early/other.h": "", "late one/v.h": "#define ANSWER 1\n"})
    monkeypatch.setenv("CPATH", os.pathsep.join(str(tmp_path / n) for n in ("early", "late one")))
    monkeypatch.setenv("LIBRARY_PATH", str(tmp_path / "lib"))
    monkeypatch.setenv("CFLAGS", "-include v.h -lv")
    project = package(tmp_path / "p", native=True)
    assert rebuilds(project)
    monkeypatch.setenv("GITHUB_RUN_ID", "2")
    assert not rebuilds(project)
    write(tmp_path, {"late one/v.h": "#define ANSWER 2\n"})
    assert rebuilds(project)
    write(tmp_path, {"early/v.h": "#define ANSWER 3\n"})
    assert rebuilds(project)
    library(2)
    assert rebuilds(project)


def test_a_variable_is_kept_only_as_a_hash(tmp_path, rebuilds, monkeypatch, own_cache):
    monkeypatch.setenv("TOKEN", "hunter2")
    rebuilds(package(tmp_path, files={"hook.py": "import os; os.environ['TOKEN']"}))
    [entry] = own_cache.glob("builds/*/entry.json")
    [record] = tmp_path.glob(".wheelbench/records/*.json")
    assert '"TOKEN"' in entry.read_text()
    assert "hunter2" not in entry.read_text() + record.read_text()


def test_a_copy_of_the_environment_counts_as_reading_all_of_it(tmp_path, rebuilds, monkeypatch):
    assert rebuilds(package(tmp_path, files={"hook.py": "import os; dict(os.environ).get('A')"}))
    monkeypatch.setenv("OLDPWD", "elsewhere")
    assert not rebuilds(tmp_path)
    monkeypatch.setenv("A", "1")
    assert rebuilds(tmp_path)


@needs_sh
def test_a_program_that_appears_on_path_rebuilds(tmp_path, rebuilds, monkeypatch):
    project = package(tmp_path / "p", files={"hook.py": "import shutil; shutil.which('gen')"})
    assert rebuilds(project)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    assert not rebuilds(project)
    (write(tmp_path, {"bin/gen": ""}) / "bin/gen").chmod(0o755)
    assert rebuilds(project)


@needs_sh
@pytest.mark.parametrize(
    "source",
    [
        {"toml": '[tool.cibuildwheel]\nbefore-build = "sh go.sh"', "files": {"go.sh": ""}},
        {"files": {"hook.py": "import subprocess; subprocess.run(['cat', 'hook.py'])"}},
    ],
    ids=["command", "hook"],
)
def test_a_build_that_starts_an_unknown_program_is_not_kept(tmp_path, source):
    [build] = Project(package(tmp_path, **source)).build().outcomes
    assert build.status == "passed"
    assert build.notes[0].endswith("so its inputs are not known")
    assert BuildCache().size() == (0, 0)


@pytest.mark.parametrize("blocked", ["cache/builds", "cache"])
def test_a_cache_that_cannot_be_written_fails_no_build(tmp_path, monkeypatch, blocked):
    write(tmp_path, {blocked: "a file is in the way"})
    monkeypatch.setenv("WHEELBENCH_CACHE_DIR", str(tmp_path / "cache"))
    [build] = Project(package(tmp_path / "p")).build().outcomes
    assert build.status == "passed"
    assert build.notes[0].startswith("not cached: the cache cannot be written")
