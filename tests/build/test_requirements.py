import zipfile

import pytest

from samples import edit, package, write
from wheelbench import Project

pytestmark = pytest.mark.usefixtures("own_cache")

TOOL = "wheelbench-sample-tool"
HOOK = f"from importlib.metadata import version\nfiles['demo/tool'] = version('{TOOL}').encode()"


@pytest.fixture
def project(tmp_path, monkeypatch):
    for version in "1.0", "2.0":
        info = f"wheelbench_sample_tool-{version}.dist-info"
        with zipfile.ZipFile(tmp_path / f"{info[:-10]}-py3-none-any.whl", "w") as wheel:
            fields = f"Metadata-Version: 2.1\nName: {TOOL}\nVersion: {version}\n"
            wheel.writestr(f"{info}/METADATA", fields)
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{info}/RECORD", "")
    monkeypatch.setenv("UV_FIND_LINKS", tmp_path.as_uri())
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.chdir(write(tmp_path, {"my pins.txt": "-c more.txt", "more.txt": f"{TOOL}==1.0"}))
    return package(tmp_path / "p", builds_with=[TOOL], files={"hook.py": HOOK})


def version_used(project):
    [built] = Project(project).build().outcomes
    assert built.status == "passed", built.log_tail
    with zipfile.ZipFile(project / ".wheelbench/wheels" / built.wheel) as wheel:
        return wheel.read("demo/tool").decode()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("UV_CONSTRAINT", "my pins.txt"),
        ("UV_BUILD_CONSTRAINT", "my pins.txt"),
        ("PIP_BUILD_CONSTRAINT", "my pins.txt"),
        ("CIBW_ENVIRONMENT", "PIP_CONSTRAINT=/project/../more.txt"),
    ],
)
def test_pins_are_obeyed_and_a_changed_one_rebuilds(project, tmp_path, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert version_used(project) == "1.0"
    edit(tmp_path / "more.txt", "1.0", "2.0")
    assert version_used(project) == "2.0"


def test_uvs_setting_pins_too(project):
    table = f'[tool.uv]\nbuild-constraint-dependencies = ["{TOOL}<2"]\n[project]'
    edit(project / "pyproject.toml", "[project]", table)
    assert version_used(project) == "1.0"


def test_a_missing_file_of_pins_is_named(project, monkeypatch):
    monkeypatch.setenv("PIP_CONSTRAINT", "absent.txt")
    [built] = Project(project).build().outcomes
    assert built.status == "failed"
    assert "PIP_CONSTRAINT" in built.reason
    assert "absent.txt" in built.reason
