import shutil

import pytest

import targets
from forge import Draft
from samples import package
from wheelbench import Project

pytestmark = pytest.mark.usefixtures("own_cache")

# Python takes it for an extension by its name, and then cannot load it.
SUFFIX = ".pyd" if "win" in targets.HOST else ".abi3.so"


def outcome_of(folder, wheel, toml="", files=None):
    if not (folder / "pyproject.toml").exists():
        package(folder, toml=toml, files=files)
    wheel.write(folder / "dist")
    return Project(folder).test(folder / "dist").outcomes[0]


def found(outcome):
    return [(each.code, each.path) for each in outcome.findings]


def without_code(**options):
    wheel = Draft(**options)
    del wheel.files["demo/__init__.py"], wheel.files["demo/core.py"]
    return wheel


@pytest.mark.parametrize(
    "setting", ['test-requires = ["six"]', 'before-test = "pip install six"', ""]
)
def test_what_only_the_tests_install_does_not_count(tmp_path, setting):
    toml = f'[tool.cibuildwheel]\ntest-command = "python -V"\n{setting}' if setting else ""
    outcome = outcome_of(tmp_path, Draft(files={"demo/__init__.py": "import six"}), toml)
    assert (outcome.status, found(outcome)) == ("failed", [("import-failed", "demo/__init__.py")])
    assert outcome.reason == "demo does not import: ModuleNotFoundError: No module named 'six'"


@pytest.mark.parametrize(("module", "fails"), [("attr", False), ("six", True)])
def test_nor_does_it_count_where_only_the_tests_can_install_a_dependency(tmp_path, module, fails):
    needs = ["Provides-Extra: more", 'Requires-Dist: attrs; extra == "more"']
    private = Draft("on_no_index", metadata=needs).write(tmp_path / "vendor")
    toml = f'[tool.cibuildwheel]\ntest-requires = ["six", "{private.as_uri()}"]\n'
    wheel = Draft(
        files={"demo/__init__.py": f"import on_no_index, {module}"},
        metadata=["Requires-Dist: On.No-Index[more]"],
    )
    outcome = outcome_of(tmp_path, wheel, f'{toml}test-command = "python -V"')
    assert outcome.status == ("failed" if fails else "passed"), outcome.log_tail
    assert outcome.reason.endswith("No module named 'six'") == fails


def test_one_modules_end_hides_no_other_and_waivers_apply(tmp_path):
    files = {
        "a.py": "import os; os._exit(0)",
        "b.py": "import os; os.abort()",
        "c.py": "raise SystemExit",
        "d.py": "import absent",
        "demo-1.0.data/purelib/e.py": "import absent",
        "demo/__init__.py": "import six, threading; threading.Timer(999, print).start()",
        "space/part/__init__.py": "import absent",
    }
    toml = '[tool.wheelbench]\nignore = [{code = "import-failed", path = "d.py", reason = "x"}]'
    outcome = outcome_of(tmp_path, Draft(files=files, metadata=["Requires-Dist: six"]), toml)
    paths = ["a.py", "b.py", "c.py", "demo-1.0.data/purelib/e.py", "space/part/__init__.py"]
    assert found(outcome) == [("import-failed", path) for path in paths]


def test_only_a_guard_excuses_an_extension(tmp_path):
    start = """\
import sys
try:
    from . import _tried
except ImportError:
    pass
if sys.platform == "other":
    from .backend import run
def later():
    from . import _lazy, _both
    try:
        import demo._reraised
    except ImportError as error:
        raise RuntimeError from error
if sys.platform == "other":
    from . import _both
"""
    names = ["_both", "_lazy", "_reraised", "_unnamed", "_tried", "_indirect"]
    files = {f"demo/{name}{SUFFIX}": "" for name in names}
    files |= {"demo/__init__.py": start, "demo/backend.py": "from ._indirect import run"}
    outcome = outcome_of(tmp_path, Draft(files=files))
    assert found(outcome) == [("import-failed", f"demo/{name}{SUFFIX}") for name in names[:4]]


@pytest.mark.parametrize(
    ("module", "requirement", "excused"),
    [("six", "six", True), ("attr", "attrs", True), ("absent", "six", False)],
)
def test_an_extra_excuses_what_it_supplies(tmp_path, module, requirement, excused):
    metadata = ["Provides-Extra: more", f'Requires-Dist: {requirement}; extra == "more"']
    wheel = Draft(files={"_optional.py": f"import {module}"}, metadata=metadata)
    outcome = outcome_of(tmp_path, wheel)
    assert outcome.status == ("passed" if excused else "failed")
    assert ("_optional is not required to import: it needs an extra." in outcome.notes) == excused


@pytest.mark.parametrize("files", [{}, {"demo/data.json": ""}, {"_other.py": ""}])
def test_a_wheel_without_its_package_fails_with_no_tests_at_all(tmp_path, files):
    outcome = outcome_of(tmp_path, without_code(files=files))
    assert (outcome.status, found(outcome)) == ("failed", [("import-missing-package", "src/demo")])


@pytest.mark.parametrize(
    "options", [{"metadata": ["Requires-Dist: six"]}, {"files": {"demo-stubs/__init__.pyi": ""}}]
)
def test_a_metapackage_or_a_stub_wheel_needs_no_code(tmp_path, options):
    toml = '[tool.cibuildwheel]\ntest-command = "python -V"'
    shutil.rmtree(package(tmp_path, toml=toml, files={"update.py": ""}) / "src")
    assert outcome_of(tmp_path, without_code(**options)).status == "passed"


def test_the_modules_that_verify_suspects_fail_only_for_the_suspected_import(tmp_path):
    files = {
        "demo/lacking.py": "from .gone import a",
        "demo/needy.py": "import typing_extensions",
        "demo/served.py": "import six",
        "demo/unrelated.py": "raise OSError\nimport tqdm",
        "demo/waived.py": "import click",
    }
    Draft("other", metadata=["Requires-Dist: six"]).write(tmp_path / "vendor")
    other = next((tmp_path / "vendor").iterdir()).as_uri()
    waiver = '{code = "content-undeclared-import", path = "*/waived.py", reason = "x"}'
    wheel = Draft(files=files, metadata=[f"Requires-Dist: other @ {other}"])
    outcome = outcome_of(tmp_path, wheel, f"[tool.wheelbench]\nignore = [{waiver}]")
    assert found(outcome) == [("import-failed", f"demo/{name}.py") for name in ("lacking", "needy")]
