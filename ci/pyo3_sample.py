"""A small PyO3 project. Its crates are Debian's, so that it builds with no crates registry."""

import json
from pathlib import Path

from wheelbench.process import Task
from wheelbench.storage import tools_folder, write_text
from wheelbench.target.debian import Release

CRATES = """
    autocfg cc cfg-if heck indoc libc memoffset once-cell portable-atomic proc-macro2 pyo3
    pyo3-build-config pyo3-ffi pyo3-macros pyo3-macros-backend quote syn target-lexicon
    shlex unicode-ident unindent
""".split()
FILES = {
    "pyproject.toml": """\
[build-system]
requires = ["maturin>=1.9,<2"]
build-backend = "maturin"

[project]
name = "tally"
version = "1.0"
license = "MIT"
requires-python = ">=3.11"
""",
    "Cargo.toml": """\
[package]
name = "tally"
version = "1.0.0"
edition = "2021"

[lib]
crate-type = ["cdylib"]

[dependencies]
pyo3 = { version = "0.22", features = ["extension-module"] }

[build-dependencies]
cc = "1"
""",
    "build.rs": 'fn main() { cc::Build::new().file("src/size.c").compile("size"); }\n',
    "src/size.c": "int size_of_long(void) { return sizeof(long); }\n",
    "src/lib.rs": """\
use pyo3::prelude::*;
use std::collections::HashMap;

#[pyfunction]
fn count(text: &str) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word.to_string()).or_default() += 1;
    }
    counts
}

#[pyfunction]
fn nth(items: Vec<i64>, index: usize) -> i64 {
    std::thread::scope(|scope| scope.spawn(|| items[index]).join().unwrap())
}

#[pyfunction]
fn system() -> &'static str {
    std::env::consts::OS
}

#[pyfunction]
fn long_size() -> i32 {
    extern "C" {
        fn size_of_long() -> i32;
    }
    unsafe { size_of_long() }
}

#[pymodule]
fn tally(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(count, module)?)?;
    module.add_function(wrap_pyfunction!(long_size, module)?)?;
    module.add_function(wrap_pyfunction!(nth, module)?)?;
    module.add_function(wrap_pyfunction!(system, module)?)
}
""",
    "tests/test_tally.py": """\
import platform
import struct

import pytest
import tally


def test_words_are_counted():
    assert tally.count("a b a") == {"a": 2, "b": 1}


def test_the_module_is_for_this_system():
    assert tally.system() == platform.system().lower()
    assert tally.long_size() == struct.calcsize("l")


def test_a_panic_becomes_an_exception():
    assert tally.nth([7], 0) == 7
    with pytest.raises(BaseException, match="unwrap"):
        tally.nth([7], 1)
""",
}


def write(folder: Path) -> dict[str, str]:
    """Write the project, and return the variables that lead cargo to its crates."""
    for name, text in FILES.items():
        write_text(folder / name, text)
    home = tools_folder() / "pyo3-crates"
    with Task(folder.with_name("crates.log"), 3600) as task:

        def download(part: Path) -> None:
            release = Release(task, "trixie", "amd64")
            part.mkdir()
            for name in CRATES:
                release.unpack(f"librust-{name}-dev", part)

        task.make_once(home, download)
    directory = json.dumps(str(home / "usr/share/cargo/registry"))
    sources = (
        f'[source.crates-io]\nreplace-with = "debian"\n[source.debian]\ndirectory = {directory}\n'
    )
    write_text(home / "config.toml", sources)
    return {"CARGO_HOME": str(home)}
