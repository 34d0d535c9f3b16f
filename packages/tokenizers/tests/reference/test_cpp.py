"""A C++ program, built with CMake against the installed wheel."""

import os
import shutil
import subprocess
from pathlib import Path

import awkward
import pytest
import real_files

import spoke_tokenizers
from spoke_tokenizers import Tokenizer


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not shutil.which("cmake"):
        pytest.skip("cmake is missing")
    build, source = tmp_path_factory.mktemp("build"), Path(__file__).with_name("program")
    package = f"-Dspoke_tokenizers_DIR={spoke_tokenizers.get_cmake_dir()}"
    subprocess.run(["cmake", "-S", source, "-B", build, package], check=True)
    subprocess.run(["cmake", "--build", build], check=True)
    return shutil.which("program", path=build)


@pytest.mark.parametrize(
    ("load", "name"),
    [
        (Tokenizer.from_file, "google-bert/bert-base-uncased"),
        (Tokenizer.from_file, "google-t5/t5-small"),
        (lambda path: Tokenizer.from_tiktoken(path, "llama3"), "llama3"),
        (Tokenizer.from_sentencepiece, "mistral-v1"),
    ],
)
def test_it_gives_pythons_ids_from_a_compiled_file(program, tmp_path, load, name):
    tokenizer, text = load(real_files.path_of(name)), "".join(awkward.texts(300)).replace("\r", "")
    files = [tmp_path / "compiled", tmp_path / "text"]
    tokenizer.save_compiled(files[0])
    files[1].write_bytes(text.encode())
    # Windows finds the library through PATH.
    path = os.pathsep.join([spoke_tokenizers.get_library_dir(), os.environ["PATH"]])
    options = {"env": {**os.environ, "PATH": path}, "capture_output": True, "encoding": "utf-8"}
    ids, _, decoded = subprocess.run([program, *files], **options).stdout.partition("\n")
    assert list(map(int, ids.split())) == tokenizer.encode(text).ids
    assert decoded == tokenizer.decode(tokenizer.encode(text).ids)
    refused = subprocess.run([program, files[1], files[1]], **options)
    assert refused.stderr == f"{files[1]}: it is not a compiled tokenizer"


def test_get_include_has_both_headers():
    headers = Path(spoke_tokenizers.get_include(), "spoke").iterdir()
    assert {header.name for header in headers} == {"tokenizers.h", "tokenizers.hpp"}
