import os
import tarfile
import zipfile

import pytest

from samples import commit, edit, git, monorepo, needs_git, needs_sh, package, write
from wheelbench import Project
from wheelbench.build.work_copy import WorkCopy
from wheelbench.process import Task
from wheelbench.workspace import load_workspace

pytestmark = pytest.mark.usefixtures("own_cache")

MESON_PROJECT = {
    "pyproject.toml": """
[build-system]
requires = ["meson-python"]
build-backend = "mesonpy"

[project]
name = "demo"
version = "1.0"
""",
    "meson.build": """
project('demo')
import('python').find_installation().install_sources('demo.py')
""",
    "demo.py": "committed",
}


@needs_git
@pytest.mark.parametrize("in_repository", [False, True])
def test_meson_builds_the_files_as_they_are_now(tmp_path, in_repository):
    folder = write(tmp_path / "demo", MESON_PROJECT)
    if in_repository:
        commit(tmp_path)
    write(folder, {"demo.py": "edited"})
    [built] = Project(folder).build().outcomes
    assert built.status == "passed", built.log_tail
    with zipfile.ZipFile(folder / ".wheelbench/wheels" / built.wheel) as wheel:
        assert wheel.read("demo.py") == b"edited"
    if in_repository:
        assert git(tmp_path, "status", "--porcelain") == " M demo/demo.py\n"


def contents(folder):
    files = (path for path in folder.rglob("*") if ".wheelbench" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in files}


def sdist_of(folder):
    [built] = Project(folder).build().outcomes
    assert built.status == "passed", built.log_tail
    with tarfile.open(folder / ".wheelbench/sdists/demo-1.0.tar.gz") as archive:
        files = (member for member in archive if member.isfile())
        return {each.name.partition("/")[2]: archive.extractfile(each).read() for each in files}


def before_sdist(folder, statement):
    edit(folder / "sample_backend.py", 'started("sdist")', f'started("sdist"); {statement}')


@pytest.fixture
def copy_of(tmp_path_factory):
    with Task(tmp_path_factory.mktemp("log") / "log", 60) as task:

        def make(folder):
            workspace = load_workspace(folder)
            copy = WorkCopy(task, workspace.root, workspace.named("demo"))
            return copy.place_of(folder.resolve())

        yield make


@needs_git
@needs_sh
def test_neither_the_backend_nor_a_command_writes_to_the_work_tree(tmp_path):
    toml = '[tool.cibuildwheel]\nbefore-build = "echo 1 > made && echo 2 > kept.gen && git tag x"'
    folder = package(tmp_path / "packages/demo", toml=toml, files={"version.gen": "old"})
    before_sdist(folder, 'Path("version.gen").write_text("new"); Path("made.c").touch()')
    commit(write(monorepo(tmp_path), {".gitignore": "*.gen", "kept.gen": "old"}))
    before = contents(tmp_path)
    assert sdist_of(tmp_path)["version.gen"] == b"new"
    assert contents(tmp_path) == before


@needs_git
def test_the_backend_sees_ignored_and_outside_files_but_no_stale_egg_info(tmp_path):
    files = {".gitignore": "*.gen\n*.egg-info", "a.gen": "1", "demo.egg-info/SOURCES.txt": ""}
    folder = package(write(tmp_path, {"shared/x.py": "outside"}) / "p", files=files)
    before_sdist(folder, 'Path("x.py").write_text(Path("../shared/x.py").read_text())')
    commit(folder)
    packed = sdist_of(folder)
    assert (packed["a.gen"], packed["x.py"]) == (b"1", b"outside")
    assert "demo.egg-info/SOURCES.txt" not in packed


def test_an_unpacked_sdist_keeps_its_egg_info(tmp_path, copy_of):
    package(tmp_path, files={"PKG-INFO": "", "demo.egg-info/SOURCES.txt": ""})
    assert (copy_of(tmp_path) / "demo.egg-info/SOURCES.txt").is_file()


@needs_git
@pytest.mark.parametrize("state", ["clean", "dirty", "linked", "byte order mark"])
def test_git_describes_the_copy_as_it_does_the_work_tree(tmp_path, copy_of, state):
    folder = package(tmp_path / "p")
    if state == "byte order mark":
        edit(folder / "pyproject.toml", "[build-system]", "\ufeff[build-system]")
    commit(folder)
    git(folder, "tag", "v1")
    commit(folder)
    if state == "linked":
        git(folder, "worktree", "add", "--quiet", "../linked", "v1")
        folder = tmp_path / "linked"
    if state == "dirty":
        write(folder, {"src/demo/__init__.py": ""})
    describe = ("describe", "--tags", "--long", "--dirty")
    assert git(copy_of(folder), *describe) == git(folder, *describe)


@needs_git
@needs_sh
def test_something_large_that_git_ignores_is_copied_only_if_it_is_packed(tmp_path, copy_of):
    files = {".gitignore": "/corpus/\n.venv", "corpus/big": "", ".venv/pyvenv.cfg": ""}
    commit(package(tmp_path, files=files))
    os.truncate(tmp_path / "corpus/big", 21_000_000)
    copy = copy_of(tmp_path)
    assert (copy / "corpus").is_symlink()
    assert not (copy / ".venv").exists()
    assert git(copy, "status", "--porcelain") == ""
    assert len(sdist_of(tmp_path)["corpus/big"]) == 21_000_000
