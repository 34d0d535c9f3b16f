"""Each part of the cache's key, and each kind of observed input, counts by itself."""

import dataclasses
import json
import os
import subprocess
import sys

import pytest

from samples import commit, git, needs_compiler, needs_git, needs_sh, package, write
from wheelbench.build.cache import BuildCache
from wheelbench.build.fingerprint import Fingerprint
from wheelbench.build.payload import launch
from wheelbench.build.programs import Programs
from wheelbench.build.request import BuildRequest
from wheelbench.target import Target
from wheelbench.target.environment import Siblings
from wheelbench.workspace import load_workspace
from wheelbench.workspace.cibw import Configuration
from wheelbench.workspace.inputs import Input, SourceStates


@pytest.fixture
def fingerprint(tmp_path):
    demo = load_workspace(package(tmp_path / "p")).named("demo")
    target = Target.parse("cp312-manylinux_x86_64")
    request = BuildRequest(
        package=demo,
        target=target,
        options=Configuration(demo).build_options(target),
        toolchain=None,
        root=demo.folder,
        siblings=Siblings(frozenset(), {}, ()),
        sdist=None,
        use_cache=True,
        check_reproducible=False,
        check_unrepaired=None,
    )

    def make(tools=None, variables=None, **changes):
        return Fingerprint(dataclasses.replace(request, **changes), tools, variables or {}, list)

    return make


def test_each_part_of_the_key_changes_it(fingerprint, tmp_path):
    changes = [
        {},
        {"target": Target.parse("cp313-manylinux_x86_64")},
        {"root": tmp_path},
        {"tools": {"repair": "auditwheel 7"}},
        {"variables": {"LC_ALL": "C"}},
        {"variables": {"PYTHONOPTIMIZE": "1"}},
    ]
    assert len({fingerprint(**change).key for change in changes}) == len(changes)
    assert fingerprint(variables={"EDITOR": "vi"}).key == fingerprint().key


def test_a_variable_of_the_ci_run_counts_once_a_build_script_names_it(fingerprint, tmp_path):
    def states():
        runs = ({"GITHUB_SHA": commit} for commit in "ab")
        return {fingerprint(variables=each).state(Input("environment")) for each in runs}

    assert len(states()) == 1
    with (tmp_path / "p/pyproject.toml").open("a") as file:
        file.write('[tool.other]\nversion-from = "GITHUB_SHA"\n')
    assert len(states()) == 2


def test_an_empty_variable_is_not_an_unset_one(fingerprint):
    item = Input("variable", "DEBUG")
    assert fingerprint(variables={"DEBUG": ""}).state(item) != fingerprint().state(item)


@needs_sh
def test_an_upgraded_program_and_an_executable_bit_count(fingerprint, tmp_path):
    def states():
        now = fingerprint(variables={"PATH": str(tmp_path)})
        return now.state(Input("program", "gen")), now.state(Input("file", "../gen"))

    program = write(tmp_path, {"gen": "1"}) / "gen"
    plain = states()
    program.chmod(0o755)
    executable = states()
    program.write_text("22")
    assert plain[1] != executable[1]
    assert executable[0] != states()[0]


@needs_sh
@pytest.mark.usefixtures("own_cache")
def test_a_file_that_keeps_its_size_and_date_is_still_seen_to_change(fingerprint, tmp_path):
    header = write(tmp_path, {"v.h": "1", "new.h": "2", "wheel": ""}) / "v.h"
    for name in "v.h", "new.h":
        os.utime(tmp_path / name, (1, 1))
    BuildCache().store(fingerprint(), [tmp_path / "wheel"], [Input("file", str(header))], 1e6)
    assert BuildCache().restore(fingerprint(), tmp_path / "out")
    (tmp_path / "new.h").replace(header)
    assert not BuildCache().restore(fingerprint(), tmp_path / "out")


@needs_git
def test_the_state_of_git_follows_commits_changes_and_if_asked_the_branch(tmp_path):
    def state(name=""):
        return SourceStates(tmp_path).of(Input("git", name))

    commit(write(tmp_path, {"a": "1"}))
    first, on_branch = state(), state("branch")
    git(tmp_path, "switch", "--quiet", "--create", "other")
    assert state() == first
    assert state("branch") != on_branch
    write(tmp_path, {"a": "22"})
    changed = state()
    commit(tmp_path)
    assert len({first, changed, state()}) == 3


@pytest.mark.parametrize(
    "line", ["echo `date`", "echo *.c", "git fetch", "cmake -E env x", "ninja"]
)
def test_a_command_whose_reads_cannot_be_followed_is_unknown(tmp_path, line):
    assert "unknown" in dict(Programs(tmp_path, {}).of_shell(tmp_path, line))


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        ("try_run RAN COMPILED probe.c", "unknown"),
        ("FetchContent_Declare fmt", "unknown"),
        ("install SCRIPT late.cmake", "unknown"),
        ("execute_process COMMAND date", "unknown"),
        ("file GLOB found HERE/*.c", "tree"),
        ("if EXISTS HERE/flag", "exists"),
        ("find_program GENERATOR gen", "program"),
    ],
)
def test_what_cmake_reads_is_taken_from_its_trace(tmp_path, call, kind):
    name, *words = (word.replace("HERE", tmp_path.as_posix()) for word in call.split())
    row = json.dumps({"file": str(tmp_path / "CMakeLists.txt"), "cmd": name, "args": words})
    write(tmp_path, {"trace": f"{{}}\n{row}\n"})
    assert kind in dict(Programs(tmp_path, {}).of_cmake(tmp_path / "trace"))


@needs_compiler
@pytest.mark.parametrize(
    ("source", "logged"),
    [("#include <stddef.h>\n", "stddef.h"), ('__asm__(".incbin \\"data\\"");\n', "'unknown'")],
)
def test_a_compiler_logs_system_headers_and_what_it_cannot_list(
    tmp_path, monkeypatch, source, logged
):
    monkeypatch.chdir(write(tmp_path, {"a.c": source, "data": "1"}))
    command = ["cc", "-MMD", "-MF", "a.d", "-c", "a.c"]
    assert launch.run_observed(command, tmp_path / "log", None, False) == 0
    assert logged in (tmp_path / "log").read_text()


def test_reading_options_loads_the_shell_parser_only_when_it_is_needed(tmp_path):
    code = """
import sys
from wheelbench.workspace import cibw
from cibuildwheel.environment import parse_environment
assert "bashlex" not in sys.modules
assert parse_environment('A="$B c"').as_dictionary({"B": "b"})["A"] == "b c"
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
