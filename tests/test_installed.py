"""The harness as users get it: installed outside the checkout, on somebody else's project."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from uv import find_uv_bin

from samples import needs_compiler, needs_git, slow

ROOT = Path(__file__).parents[1]
SCRIPTS = Path(sysconfig.get_path("scripts")).name


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def ujson(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ujson")
    download = ["download", "--no-deps", "--no-binary", "ujson", "--retries", "1", "ujson==6.1.0"]
    command = [sys.executable, "-m", "pip", *download]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        pytest.skip(f"ujson cannot be downloaded: {done.stderr[-200:]}")
    return folder / "ujson-6.1.0.tar.gz"


@slow
@needs_compiler
@needs_git
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_run_works_on_the_sdist_of_ujson(tmp_path, own_cache, ujson, origin):
    uv = find_uv_bin()
    if origin == "wheel":
        run(uv, "build", "--out-dir", tmp_path / "dist", cwd=ROOT)
        source = next(tmp_path.glob("dist/*.whl"))
    elif (ROOT / ".git").exists():
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy of the source is no git repository")
    run(uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(uv, "pip", "install", "--python", "env", source, cwd=tmp_path)
    shutil.unpack_archive(ujson, tmp_path)
    wheelbench = tmp_path / "env" / SCRIPTS / "wheelbench"
    printed = run(wheelbench, "run", "--format", "json", cwd=tmp_path / "ujson-6.1.0")
    outcomes = {each["step"]: each for each in json.loads(printed)["outcomes"]}
    assert [outcomes[step]["status"] for step in ("build", "verify", "test")] == ["passed"] * 3
    assert outcomes["test"]["reason"].startswith("476 passed")
