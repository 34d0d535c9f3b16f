import codecs
import json
import os
import tarfile
import zipfile
from pathlib import Path

import pytest

from samples import (
    EXTENSION,
    commit,
    edit,
    git,
    monorepo,
    needs_compiler,
    needs_git,
    needs_sh,
    package,
    write,
)
from wheelbench import Options, Project, Result
from wheelbench.target import host_target

pytestmark = pytest.mark.usefixtures("own_cache")


def steps(result):
    return {(each.package, each.step): each for each in result.outcomes}


def checks(statement):
    return f"[tool.cibuildwheel]\ntest-command = {json.dumps(f'python -c {json.dumps(statement)}')}"


@needs_compiler
@needs_git
def test_one_command_builds_repairs_verifies_and_tests_a_native_wheel(tmp_path, cli):
    test = "import demo._native as n; assert n.answer() == 42"
    project = package(tmp_path / "mön repo", native=True, toml=checks(test))
    commit(write(project, {".gitignore": "__pycache__"}))
    ran = cli("run", project, "--format", "json", expect=0)
    # The step old-cpu depends on the system and on qemu, and has tests of its own.
    assert [(o["step"], o["status"]) for o in ran.outcomes if o["step"] != "old-cpu"] == [
        ("verify", "passed"),
        ("build", "passed"),
        ("verify", "passed"),
        ("test", "passed"),
        ("bench", "skipped"),
    ]
    wheel = ran.one("build")["wheel"]
    assert host_target().family in wheel
    assert ran.one("build")["builder"] == "local"
    assert (project / ".wheelbench/wheels" / wheel).is_file()
    assert (project / ".wheelbench/sdists/demo-1.0.tar.gz").is_file()
    assert wheel in Path(json.loads(ran.stdout)["report"]).read_text(encoding="utf-8")
    assert git(project, "status", "--porcelain") == ""


def test_a_sibling_comes_from_its_new_wheel_although_an_index_has_a_later_one(
    tmp_path, monkeypatch
):
    decoy = package(tmp_path / "decoy", "base", files={"src/base/__init__.py": "NAME = 'decoy'"})
    edit(decoy / "pyproject.toml", '"1.0"', '"9.0"')
    assert Project(decoy).build().ok
    for variable in "UV_FIND_LINKS", "PIP_FIND_LINKS":
        monkeypatch.setenv(variable, (decoy / ".wheelbench/wheels").as_uri())
    root = monorepo(tmp_path / "root")
    package(root / "packages/base", "base")
    package(root / "packages/middle", "middle", needs=["base"])
    hook = "import base\nfiles['top/built_with.py'] = f'NAME = {base.NAME!r}'.encode()"
    test = "import base, top.built_with as b; assert base.NAME == b.NAME == 'base'"
    options = {"needs": ["middle"], "builds_with": ["middle"], "toml": checks(test)}
    package(root / "packages/top", "top", files={"hook.py": hook}, **options)
    result = Project(root, Options(packages=["top"])).test()
    assert [(each.package, each.step, each.status) for each in result.outcomes] == [
        ("base", "build", "passed"),
        ("middle", "build", "passed"),
        ("top", "build", "passed"),
        ("top", "test", "passed"),
    ]


def test_a_sibling_that_only_the_wheel_names_is_built_too(tmp_path):
    package(monorepo(tmp_path) / "packages/six", "six")
    test = checks("import six; assert six.NAME == 'six'")
    app = package(tmp_path / "packages/app", "app", toml=test, files={"requires.txt": "six"})
    edit(app / "pyproject.toml", "dependencies = []", 'dynamic = ["dependencies"]')
    assert steps(Project(app).test())["app", "test"].status == "passed"


def test_a_sibling_of_the_wrong_version_fails_the_test(tmp_path):
    package(monorepo(tmp_path) / "packages/six", "six")
    app = package(tmp_path / "packages/app", "app", needs=["six >= 1.16"])
    outcome = steps(Project(app).test())["app", "test"]
    assert outcome.status == "failed"
    assert "six" in outcome.log_tail


def test_a_failure_skips_its_dependents_and_stops_nothing_else(tmp_path, cli):
    monorepo(tmp_path)
    hook = "print('line\\n' * 500 + '\\x1b[2Jthe real cause', flush=True)\nraise SystemExit(7)"
    package(tmp_path / "packages/broken", "broken", files={"hook.py": hook})
    package(tmp_path / "packages/dependent", "dependent", needs=["broken"])
    package(tmp_path / "packages/fine", "fine")
    ran = cli("run", expect=1)
    outcomes = json.loads((tmp_path / ".wheelbench/result.json").read_bytes())["outcomes"]
    found = {(each["package"], each["step"]): each for each in outcomes}
    assert found["broken", "build"]["status"] == "failed"
    assert found["dependent", "build"]["reason"] == "the build of broken failed"
    assert {each["status"] for each in outcomes if each["package"] == "dependent"} == {"skipped"}
    assert found["fine", "test"]["status"] == "passed"
    assert [path.name for path in tmp_path.rglob("*.whl")] == ["fine-1.0-py3-none-any.whl"]
    assert "\\x1b[2Jthe real cause" in ran.stdout
    assert found["broken", "build"]["log"] in ran.stdout
    assert ran.stdout.count("| line") < 30
    assert "\x1b" not in ran.stdout + ran.stderr


@needs_compiler
def test_a_wrong_record_is_caught_before_repair_hides_it(tmp_path):
    hook = "rows['demo/__init__.py'] = 'sha256=' + 'A' * 43 + ',14'"
    result = Project(package(tmp_path, native=True, files={"hook.py": hook})).run()
    verdict = steps(result)["demo", "verify"]
    assert (verdict.status, verdict.reason) == ("failed", "1 error before repair")
    assert [(each.code, each.path) for each in verdict.findings] == [
        ("record-hash", "demo/__init__.py")
    ]
    assert not list(tmp_path.rglob("*.whl"))


@needs_compiler
def test_a_fault_made_by_the_repair_is_caught_and_the_wheel_is_not_tested(tmp_path):
    spoil = (
        "import shutil, sys, zipfile\nwith zipfile.ZipFile(shutil.copy(*sys.argv[1:]), 'a') as z:"
    )
    table = '[tool.cibuildwheel]\nrepair-wheel-command = "python spoil.py {wheel} {dest_dir}"'
    files = {"spoil.py": f"{spoil}\n    z.writestr('demo/extra.py', '')"}
    found = steps(Project(package(tmp_path, native=True, toml=table, files=files)).run())
    errors = [each.path for each in found["demo", "verify"].findings if each.severity == "error"]
    assert "demo/extra.py" in errors
    assert found["demo", "test"].reason == "the wheel of demo failed verification"


def test_a_pure_package_is_built_once_for_all_targets(tmp_path, backend_calls):
    result = Project(package(tmp_path), Options(targets=["*"], cache=False)).build()
    assert [(each.target, each.status) for each in result.outcomes] == [("any", "passed")]
    assert backend_calls() == ["demo sdist", "demo wheel"]


@needs_compiler
def test_an_abi3_wheel_is_built_once(tmp_path, backend_calls):
    package(tmp_path, native=True, toml='[tool.cibuildwheel]\nconfig-settings = { abi3 = "yes" }')
    # auditwheel refuses an abi3 extension that links no C library.
    write(tmp_path, {"src/demo/_native.c": EXTENSION.replace("(ANSWER)", "(rand())")})
    host = host_target()
    later = f"cp3{host.minor + 1}-{host.platform}"
    first, second = Project(tmp_path, Options(targets=["host", later])).build().outcomes
    assert (second.status, second.wheel) == ("passed", first.wheel)
    assert backend_calls() == ["demo sdist", "demo wheel"]


def test_the_wheel_comes_from_the_sdist_which_never_holds_our_output(tmp_path):
    hook = "import os\nassert not os.path.exists('not-in-sdist') and not os.path.exists('build')"
    package(tmp_path, files={"hook.py": hook, "not-in-sdist": "", "build/stale.py": ""})
    for _ in range(2):
        assert Project(tmp_path, Options(cache=False)).build().ok
    with tarfile.open(tmp_path / ".wheelbench/sdists/demo-1.0.tar.gz") as sdist:
        assert not [name for name in sdist.getnames() if ".wheelbench" in name]


@needs_sh
def test_the_local_builder_obeys_the_projects_options(tmp_path):
    table = """
[tool.cibuildwheel]
before-all = "exit 1"
before-build = "sh not-in-sdist/generate.sh {package}"
environment = { GREETING = "hello $(echo there)" }
config-settings = { flavour = "mint" }
"""
    files = {
        "not-in-sdist/generate.sh": 'echo "$GREETING" > "$1/src/demo/generated.txt"',
        "hook.py": "files['demo/flavour.txt'] = settings['flavour'].encode()",
    }
    [build] = Project(package(tmp_path, toml=table, files=files)).build().outcomes
    assert build.notes[0] == "before-all was not run: it is written for a container"
    with zipfile.ZipFile(tmp_path / ".wheelbench/wheels" / build.wheel) as wheel:
        assert wheel.read("demo/generated.txt") == b"hello there\n"
        assert wheel.read("demo/flavour.txt") == b"mint"
    assert not (tmp_path / "src/demo/generated.txt").exists()


def test_a_pyproject_with_a_byte_order_mark_builds(tmp_path):
    file = package(tmp_path) / "pyproject.toml"
    file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
    assert Project(tmp_path).build().outcomes[0].wheel == "demo-1.0-py3-none-any.whl"


def test_wheels_built_elsewhere_are_tested_with_no_build(tmp_path, cli, backend_calls):
    package(monorepo(tmp_path) / "packages/a", "a")
    package(tmp_path / "packages/b", "b", needs=["a"])
    cli("build", "--out", "elsewhere", expect=0)
    backend_calls()
    ran = cli("test", "--wheels", "elsewhere", "--format", "json", expect=0)
    assert [(each["step"], each["status"]) for each in ran.outcomes] == [("test", "passed")] * 2
    assert backend_calls() == []
    write(tmp_path, {"empty/notes.txt": ""})
    assert "holds no wheel of a" in cli("test", "--wheels", "empty", expect=2).stderr


@needs_sh
def test_a_missing_compiler_exits_3(tmp_path, cli, monkeypatch):
    package(tmp_path, native=True)
    monkeypatch.setenv("PATH", os.devnull)
    build = cli("build", "--toolchain", "host", "--format", "json", expect=3).one("build")
    assert build["status"] == "skipped"
    assert "compiler" in build["reason"]


def test_a_skip_exits_0_unless_a_run_is_required_or_it_was_all_the_work(tmp_path, cli):
    package(tmp_path, toml='[tool.cibuildwheel]\ntest-skip = "*"')
    assert "test-skip" in cli("run", "--format", "json", expect=0).one("test")["reason"]
    cli("run", "--require-run", expect=3)
    assert "none of the requested work" in cli("test", expect=3).stderr
    assert not Project(tmp_path).test().ok
    assert cli("report", "--format", "json", expect=0).one("test")["status"] == "skipped"


def test_a_run_whose_every_build_is_skipped_exits_3(tmp_path, cli):
    package(tmp_path, native=True)
    other = "cp312-win_amd64" if host_target().system != "windows" else "cp312-macosx_arm64"
    ran = cli("run", "--toolchain", "host", "--target", other, "--format", "json", expect=3)
    assert {each["status"] for each in ran.outcomes} == {"skipped"}
    assert "wheelbench: skipped" in (tmp_path / ".wheelbench/report.html").read_text("utf-8")


@needs_git
def test_no_changed_package_is_no_work_left_undone(tmp_path, cli):
    commit(package(tmp_path))
    assert cli("run", "--changed-since", "HEAD", "--format", "json", expect=0).outcomes == []


def test_targets_that_cannot_be_served_are_listed_as_skipped(tmp_path, cli):
    build = f"{host_target()} cp313-ios_arm64_iphoneos cp313-android_x86_64 cp313-pyodide*"
    package(tmp_path, native=True, toml=f'[tool.cibuildwheel]\nbuild = "{build}"')
    ran = cli("plan", "--format", "json", expect=0)
    assert {each["target"]: (each["status"], each["reason"]) for each in ran.outcomes} == {
        "cp313-ios_arm64_iphoneos": ("skipped", "wheelbench cannot build for iOS"),
        "cp313-android_x86_64": ("skipped", "wheelbench cannot build for Android"),
        "cp313-pyodide_wasm32": ("skipped", "wheelbench cannot build for Pyodide"),
    }
    assert "3 skipped" in cli("plan", expect=0).stdout
    assert len(cli("run", "--target", "*-ios_*", "--format", "json", expect=3).outcomes) == 1
    assert Project(package(tmp_path / "plain", native=True)).skipped_targets() == ()


def test_run_can_leave_out_the_benchmarks(tmp_path, cli):
    ran = cli("run", package(tmp_path / "demo"), "--no-bench", "--format", "json", expect=0)
    assert [each["step"] for each in ran.outcomes] == ["verify", "build", "verify", "test"]
    assert Path(json.loads(ran.stdout)["report"]).is_file()


@needs_sh
def test_a_step_uses_its_own_runs_wheel_whatever_becomes_of_the_output_folder(tmp_path):
    overwrite = 'before-test = "echo other > .wheelbench/wheels/demo-1.0-py3-none-any.whl"'
    result = Project(package(tmp_path, toml=f"{checks('import demo')}\n{overwrite}")).run()
    ran = [each for each in result.outcomes if each.status == "passed" and each.target != "sdist"]
    assert [each.step for each in ran] == ["build", "verify", "test"]
    assert len({each.wheel_sha256 for each in ran} - {None}) == 1
    assert ran[1].log.read_text().startswith("passed")


@needs_sh
def test_a_wheel_that_a_test_has_changed_is_used_no_further(tmp_path):
    package(tmp_path, toml='[tool.cibuildwheel]\ntest-command = "echo more >> {wheel}"')
    bench = steps(Project(tmp_path).run())["demo", "bench"]
    assert bench.status == "failed"
    assert bench.reason == "demo-1.0-py3-none-any.whl was changed after its build"


def test_the_wheels_of_a_run_are_also_verified_together(tmp_path):
    monorepo(tmp_path, 'ignore = [{ code = "record-hash", reason = "It matches nothing." }]')
    for name in "a", "b":
        package(tmp_path / "packages" / name, name, files={"src/both.py": f"NAME = {name!r}"})
    outcomes = Project(tmp_path).run().outcomes
    verdicts = [each for each in outcomes if each.step == "verify" and each.target != "sdist"]
    assert [each.package for each in verdicts] == ["a", "b"]
    codes = [finding.code for each in verdicts for finding in each.findings]
    assert codes.count("waiver-unused") == 1
    for verdict in verdicts:
        if verdict.status == "failed":
            bench = steps(Result(outcomes))[verdict.package, "bench"]
            assert bench.reason == f"the wheel of {verdict.package} failed verification"
    assert "folder-shared-path" in codes
    assert "failed" in [each.status for each in verdicts]
