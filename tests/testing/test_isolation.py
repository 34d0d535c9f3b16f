"""Whatever way a test takes to the source, it meets the wheel."""

import pytest

from forge import Draft
from samples import monorepo, needs_sh, package, write
from wheelbench import Project

pytestmark = [pytest.mark.usefixtures("own_cache"), needs_sh]

WHEEL = {"demo/__init__.py": "NAME = 'wheel'", "demo/core.py": "NAME = 'wheel'"}
CHECK = """\
import importlib, importlib.util, os, pkgutil, subprocess, sys
import demo, tools.helper

def is_missing(name):
    try:
        importlib.import_module(name)
    except ModuleNotFoundError:
        return True

root = sys.argv[1]
sys.path[:0] = [".", "src", f"{root}/src", f"{root}/src/demo", f"{root}/../other"]
for name in "demo", "src.demo", "core":
    assert importlib.import_module(name).NAME == "wheel", name
demo.__path__ = pkgutil.extend_path(demo.__path__, "demo")
for name in "demo.sub", "demo.gone", "gone", "single", "second", "space.part", "other":
    assert is_missing(name), name
assert importlib.util.find_spec("second") is None
spec = importlib.util.spec_from_file_location("by_path", f"{root}/src/demo/core.py")
assert spec.loader.get_source("by_path") == "NAME = 'wheel'"
assert subprocess.call([sys.executable, "-c", "import second"], cwd=f"{root}/src") == 1
"""


def outcome_of(folder, toml, files, wheel=WHEEL, root=None):
    package(folder, toml=toml, files=files)
    Draft(files=wheel).write(folder / "dist")
    outcomes = Project(root or folder).test(folder / "dist").outcomes
    return next(each for each in outcomes if each.package == "demo")


def test_no_path_leads_to_the_source_a_copy_or_a_sibling(tmp_path):
    root = monorepo(tmp_path / "my røot")
    package(root / "packages/other", "other", files={"other/__init__.py": ""})
    toml = """[tool.cibuildwheel]
environment = { PYTHONPATH = "packages/demo/src:packages/demo" }
test-sources = ["packages/demo"]
test-command = "python {package}/check.py {package} && python {package}/check.py packages/demo"
"""
    names = "demo/core demo/gone demo/sub/__init__ single second/__init__ space/part"
    files = {f"src/{name}.py": "NAME = 'source'" for name in names.split()}
    files |= {"check.py": CHECK, "tools/helper.py": ""}
    outcome = outcome_of(root / "packages/demo", toml, files, root=root)
    assert outcome.status == "passed", outcome.log_tail


@pytest.mark.parametrize("mode", ["prepend", "importlib"])
def test_tests_within_the_source_package_run_on_the_wheel(tmp_path, mode):
    toml = f"""[tool.cibuildwheel]
test-requires = "pytest"
test-command = "cd {{project}}/src && python -m pytest --import-mode={mode} demo"
"""
    check = "from .. import NAME, core\ndef test_it():\n    assert NAME == core.NAME == 'wheel'"
    tests = {"demo/tests/__init__.py": "", "demo/tests/test_shipped.py": check}
    files = {
        **tests,
        "demo/tests/test_left_out.py": check,
        "demo/conftest.py": "",
        "demo/core.py": "",
    }
    sources = {f"src/{name}": text for name, text in files.items()}
    outcome = outcome_of(tmp_path, toml, sources, WHEEL | tests)
    assert (outcome.status, outcome.reason) == ("passed", "2 passed"), outcome.log_tail


def test_a_pytest_plugin_comes_from_the_wheel(tmp_path):
    """pytest finds the modules whose asserts it rewrites by itself."""
    toml = """[tool.cibuildwheel]
test-requires = "pytest"
test-command = "cd {project}/src && python -m pytest -p demo ../tests"
"""
    check = "import demo\ndef test_it():\n    assert demo.NAME == 'wheel'"
    assert outcome_of(tmp_path, toml, {"tests/test_it.py": check}).reason == "1 passed"


@pytest.mark.parametrize(
    "setting", ['test-requires = ["."]', 'before-test = "pip install -r {project}/dev.txt"']
)
def test_the_wheel_takes_the_place_of_an_installed_source(tmp_path, setting):
    toml = f'[tool.cibuildwheel]\n{setting}\ntest-command = "python {{project}}/check.py"'
    files = {"dev.txt": ".  # itself\n", "check.py": "import demo\nassert demo.NAME == 'wheel'"}
    outcome = outcome_of(tmp_path, toml, files)
    assert outcome.status == "passed", outcome.log_tail


def test_a_command_that_replaces_the_wheel_fails(tmp_path):
    command = "env -u PIP_CONSTRAINT pip install {project} && python -c 'import demo'"
    outcome = outcome_of(tmp_path, f'[tool.cibuildwheel]\ntest-command = "{command}"', {})
    assert outcome.status == "failed"
    assert "a command replaced the wheel" in outcome.log_tail


def test_a_waiver_leaves_a_package_to_the_tests(tmp_path):
    toml = """[tool.cibuildwheel]
test-command = "cd {project}/src && python -c 'import generator'"
[tool.wheelbench]
ignore = [{ code = "import-missing-package", path = "src/generator", reason = "a tool" }]
"""
    assert outcome_of(tmp_path, toml, {"src/generator/__init__.py": ""}).status == "passed"


def test_a_namespace_package_keeps_its_resources(tmp_path):
    write(tmp_path, {"check.py": "import importlib.resources as r\nr.files('space') / 'a.txt'"})
    toml = '[tool.cibuildwheel]\ntest-command = "python {project}/check.py"'
    outcome = outcome_of(tmp_path, toml, {}, {"space/part.py": "", "space/a.txt": ""})
    assert outcome.status == "passed", outcome.log_tail
