import pytest

from samples import needs_compiler, package, write
from wheelbench import Project
from wheelbench.workspace import load_workspace


@needs_compiler
@pytest.mark.parametrize("tag", ["any", "platform"])
def test_a_native_package_that_gives_no_native_code_fails(tmp_path, own_cache, tag):
    hook = "import os\nassert os.environ['CIBUILDWHEEL'] == '1'\n"
    hook += "for name in [name for name in files if name.endswith('.so')]: del files[name]"
    package(tmp_path, native=tag == "platform", files={"hook.py": hook, "unbuilt.c": ""})
    [built] = Project(tmp_path).build().outcomes
    assert built.status == "failed"
    assert "`pure = true`" in built.reason


@pytest.mark.parametrize(
    ("backend", "files", "pure"),
    [
        ("flit_core.buildapi", {}, True),
        ("hatchling.build", {}, True),
        ("hatchling.build", {"hatch.toml": "[build.hooks.custom]"}, False),
        ("setuptools.build_meta", {"setup.py": "from setuptools import setup\nsetup()"}, True),
        ("setuptools.build_meta", {"setup.py": "setup(**options())"}, False),
        ("setuptools.build_meta", {"setup.py": "setup(cmdclass=commands)"}, False),
    ],
)
def test_a_c_file_is_native_code_only_if_something_may_compile_it(tmp_path, backend, files, pure):
    text = f'[build-system]\nbuild-backend = "{backend}"\n[project]\nname = "demo"'
    write(tmp_path, {"pyproject.toml": text, "demo/template.c": "", **files})
    assert load_workspace(tmp_path).named("demo").pure is pure
