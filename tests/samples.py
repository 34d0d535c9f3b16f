"""Write small real projects for the harness to work on."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXTENSION = """\
#include <Python.h>
#ifndef ANSWER
#define ANSWER 42
#endif
static PyObject *answer(PyObject *self, PyObject *args) { return PyLong_FromLong(ANSWER); }
static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, methods};
PyMODINIT_FUNC PyInit__native(void) { return PyModule_Create(&module); }
"""

needs_compiler = pytest.mark.skipif(
    sys.platform == "win32" or not shutil.which("cc"), reason="the sample backend compiles with cc"
)
slow = pytest.mark.skipif(
    not os.environ.get("WHEELBENCH_SLOW_TESTS"),
    reason="it takes half a minute or more; WHEELBENCH_SLOW_TESTS=1 runs it",
)
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="the command is written for sh")


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
    return folder


def package(folder, name="demo", *, native=False, needs=(), builds_with=(), toml="", files=None):
    """Write a package on the sample backend. `toml` continues its [project] table."""
    module = name.replace("-", "_")
    pyproject = f"""\
[build-system]
requires = {json.dumps(list(builds_with))}
build-backend = "sample_backend"
backend-path = ["."]

[project]
name = "{name}"
version = "1.0"
requires-python = ">=3.11"
dependencies = {json.dumps(list(needs))}
{toml}
"""
    backend = Path(__file__).with_name("sample_backend.py").read_text(encoding="utf-8")
    write(folder, {"pyproject.toml": pyproject, "sample_backend.py": backend})
    write(folder, {f"src/{module}/__init__.py": f"NAME = {name!r}\n"})
    if native:
        write(folder, {f"src/{module}/_native.c": EXTENSION})
    return write(folder, files or {})


def monorepo(folder, toml=""):
    """Write a root whose packages are the folders under `packages/`."""
    settings = f'[tool.wheelbench]\npackages = ["packages/*"]\n{toml}\n'
    return write(folder, {"pyproject.toml": settings})


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder):
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", "Change")
