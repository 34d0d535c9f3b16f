import pytest

from samples import edit, monorepo, package, write
from wheelbench import Options, Project
from wheelbench.errors import UsageError
from wheelbench.workspace import load_workspace
from wheelbench.workspace.records import current_wheels

pytestmark = pytest.mark.usefixtures("own_cache")


def current(root):
    wheels = current_wheels(load_workspace(root), root / ".wheelbench")
    return [wheel.name.partition("-")[0] for wheel in wheels]


@pytest.mark.parametrize("cache", [True, False])
def test_a_wheel_is_current_while_what_it_was_built_from_is_unchanged(tmp_path, cache):
    write(monorepo(tmp_path), {"shared.txt": "1"})
    backend = package(tmp_path / "packages/tool", "tool") / "sample_backend.py"
    edit(backend, 'started("sdist")', 'open("../../shared.txt").close()')
    package(tmp_path / "packages/demo", builds_with=["tool"])
    package(tmp_path / "packages/other", "other")
    assert Project(tmp_path, Options(cache=cache)).build().ok
    assert current(write(tmp_path, {"README.md": ""})) == ["demo", "other", "tool"]
    assert current(write(tmp_path, {"shared.txt": "2"})) == ["other"]
    assert current(write(tmp_path, {"shared.txt": "1"})) == ["demo", "other", "tool"]
    write(tmp_path, {".wheelbench/wheels/other-1.0-py3-none-any.whl": "another's"})
    with pytest.raises(UsageError, match=r"other-.* has changed since"):
        current(tmp_path)


def test_a_failed_build_leaves_no_current_wheel(tmp_path, monkeypatch):
    package(tmp_path, files={"hook.py": "import os; assert 'BREAK' not in os.environ"})
    assert Project(tmp_path).build().ok
    monkeypatch.setenv("BREAK", "1")
    assert not Project(tmp_path).build().ok
    assert current(tmp_path) == []


def test_verify_and_release_refuse_a_wheel_of_other_source(tmp_path, cli):
    Project(package(tmp_path)).build()
    cli("manifest", "update", expect=0)
    write(tmp_path, {"build.log": ""})
    cli("verify", expect=0)
    write(tmp_path, {"src/demo/__init__.py": "EDITED = 1"})
    for command in ["verify"], ["manifest", "release"]:
        assert "built from the present source" in cli(*command, expect=2).stderr
