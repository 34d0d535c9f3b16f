"""A C++ program, built with CMake against the installed wheel."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import tiny

import spoke_runtime


@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is missing")
def test_it_gives_the_greedy_tokens(tiny_folder, tmp_path):
    package = f"-Dspoke_runtime_DIR={spoke_runtime.get_cmake_dir()}"
    source = Path(__file__).with_name("program")
    subprocess.run(["cmake", "-S", source, "-B", tmp_path, package], check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    # Windows finds the library through PATH.
    path = os.pathsep.join([spoke_runtime.get_library_dir(), os.environ["PATH"]])
    options = {"env": {**os.environ, "PATH": path}, "capture_output": True, "text": True}
    command = [shutil.which("program", path=tmp_path), tiny_folder / "weights.bin"]
    done = subprocess.run([*command, *map(str, [len(tiny.ANSWER), *tiny.PROMPT])], **options)
    assert list(map(int, done.stdout.split())) == tiny.ANSWER
    refused = subprocess.run([*command, "1", "259"], **options)
    assert refused.stderr == "the id 259 is out of range: the model has 259 tokens"
