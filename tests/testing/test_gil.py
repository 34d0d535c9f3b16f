import subprocess
import sys
from importlib.util import find_spec

import pytest

import targets
from wheelbench import Options, Project
from wheelbench.errors import UnavailableError
from wheelbench.process import Task
from wheelbench.target import Target, host_target
from wheelbench.target.conda import conda_python
from wheelbench.target.interpreter import installed_python

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not find_spec("rattler"), reason="this needs Linux and the zig extra"
)

TARGET = f"cp314t-{host_target().platform}"
NO_OLD_CPU = f"old-cpus.{host_target().architecture} = ''\n"
CLASSIFIER = "Classifier: Programming Language :: Python :: Free Threading :: 2 - Beta"
SOURCE = """\
#include <Python.h>
static PyModuleDef_Slot slots[] = {SLOT {0, NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_ext", NULL, 0, NULL, slots};
PyMODINIT_FUNC PyInit__ext(void) { return PyModuleDef_Init(&module); }
"""
SILENT = "import warnings\nwarnings.simplefilter('ignore')\nfrom . import _ext\n"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    with Task(tmp_path_factory.mktemp("conda") / "log", 900) as task:
        try:
            return conda_python(task, Target.parse(TARGET))
        except UnavailableError as error:
            pytest.skip(str(error))


@pytest.fixture(scope="module")
def extensions(prefix, tmp_path_factory):
    """The same extension, with and without the slot that says that it needs no GIL."""
    folder, flags = tmp_path_factory.mktemp("gil"), ["-shared", "-fPIC"]
    flags.append(f"-I{prefix}/include/python3.14t")
    slots = {"free": "{Py_mod_gil, Py_MOD_GIL_NOT_USED},", "locked": ""}
    return {
        kind: targets.compiled(folder, ["cc"], SOURCE, *flags, f"-DSLOT={slot}")
        for kind, slot in slots.items()
    }


def project(folder, files, metadata=(), settings=""):
    targets.project(folder, {}, NO_OLD_CPU + settings)
    targets.draft(TARGET, files=files, metadata=metadata).write(folder / "dist")
    return folder


def found(outcome):
    return [(each["code"], each["severity"], each["path"]) for each in outcome["findings"]]


@pytest.mark.parametrize(
    ("kind", "metadata", "status", "findings"),
    [
        ("free", [CLASSIFIER], "passed", []),
        ("locked", [], "passed", [("import-enables-gil", "warning", "demo/_ext.so")]),
        ("locked", [CLASSIFIER], "failed", [("import-not-free-threaded", "error", "demo/_ext.so")]),
    ],
)
def test_the_gil_is_a_warning_unless_the_wheel_promises_otherwise(
    cli, tmp_path, extensions, monkeypatch, kind, metadata, status, findings
):
    # Neither this nor the package's own filter may hide it.
    monkeypatch.setenv("PYTHON_GIL", "0")
    files = {"demo/_ext.so": extensions[kind], "demo/__init__.py": SILENT}
    outcome = targets.outcome_of(cli, project(tmp_path, files, metadata), TARGET)
    assert (outcome["status"], found(outcome)) == (status, findings)


def test_a_dependency_that_needs_the_gil_is_named(cli, tmp_path, extensions, monkeypatch):
    targets.draft(TARGET, "other", {"other/_ext.so": extensions["locked"]}).write(tmp_path / "more")
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "more"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    files = {"demo/_ext.so": extensions["free"], "demo/__init__.py": "import other._ext"}
    folder = project(tmp_path / "demo", files, ["Requires-Dist: other"])
    outcome = targets.outcome_of(cli, folder, TARGET)
    assert found(outcome) == [("import-enables-gil", "warning", "other._ext")]
    assert "from another package" in outcome["findings"][0]["message"]


@pytest.mark.parametrize("waived", [False, True])
def test_strict_fails_the_warning_unless_it_is_waived(own_cache, tmp_path, extensions, waived):
    waiver = 'ignore = [{ code = "import-enables-gil", reason = "it is not ready" }]' * waived
    folder = project(tmp_path, {"demo/_ext.so": extensions["locked"]}, settings=waiver)
    result = Project(folder, Options(targets=[TARGET], strict=True)).test(folder / "dist")
    assert [each.status for each in result.outcomes] == ["passed" if waived else "failed"]


def test_a_free_threaded_python_does_not_pass_for_the_usual_one(cli, tmp_path, prefix, monkeypatch):
    usual, python = TARGET.replace("314t", "314"), prefix / "bin" / "python3.14"
    assert b"free-threading" in subprocess.check_output([python, "-VV"])
    folder = project(tmp_path, {}, settings=f"pythons.'{usual}' = '{python}'")
    assert targets.outcome_of(cli, folder, usual)["reason"].endswith("but it is 3.14t")
    monkeypatch.setenv("PATH", str(python.parent))
    monkeypatch.setenv("UV_PYTHON_INSTALL_DIR", str(tmp_path / "none"))
    with Task(tmp_path / "log", 60) as task:
        assert installed_python(task, Target.parse(TARGET)).parent == python.parent
        if host_target().python != "cp314":
            with pytest.raises(UnavailableError, match=r"cpython-3\.14 is not installed"):
                installed_python(task, Target.parse(usual))
