"""How the stages wait for each other, with forged wheels in place of builds."""

import time
from types import SimpleNamespace

import pytest

from forge import Draft
from samples import monorepo, package
from wheelbench import Options, Project
from wheelbench.errors import StepError, UnavailableError
from wheelbench.pipeline.stages import bench, build, test
from wheelbench.target import host_target

pytestmark = pytest.mark.usefixtures("own_cache")

OLD, NEW = "cp312-manylinux_x86_64", "cp313-manylinux_x86_64"
OTHER = "cp313-manylinux_aarch64"
NATIVE = "[tool.wheelbench]\npure = false"


class Tools:
    """Stands in for builders and runners. `faults` maps a call to the error that it raises."""

    slow = ""

    def __init__(self, folder):
        self.folder, self.calls, self.faults, self.siblings = folder, [], {}, {}
        self.abi3, self.spoiled, self.requires, self.files = False, set(), {}, {}

    def call(self, text):
        time.sleep(0.5 if text == self.slow else 0)
        self.calls.append(text)
        if text in self.faults:
            raise self.faults[text]

    def build(self, task, builder, request, out):
        name, target = request.package.name, request.target
        self.call(f"build {name}" if request.package.pure else f"build {name} {target}")
        abi = "abi3" if self.abi3 else target.python
        tag = f"{target.python}-{abi}-manylinux_2_17_{target.architecture}"
        needs = [f"Requires-Dist: {each}" for each in self.requires.get(name, ())]
        draft = Draft(
            name, "1.0", "py3-none-any" if request.package.pure else tag, self.files, needs
        )
        if name in self.spoiled:
            draft.rows[f"{name}/core.py"] = []
        return SimpleNamespace(wheel=draft.write(self.folder), sdist=None, cached=False)

    def test(self, task, request):
        self.siblings[request.package.name, str(request.target)] = {
            wheel.name for wheel in request.siblings.wheels.values()
        }
        self.call(f"test {request.package.name} {request.target}")
        return SimpleNamespace(runner="native", summary="", warnings=())

    def bench(self, task, request):
        self.call(f"bench {request.wheel.name.partition('-')[0]}")
        raise UnavailableError("measured")


@pytest.fixture
def tools(tmp_path_factory, monkeypatch):
    tools = Tools(tmp_path_factory.mktemp("forged"))
    monkeypatch.setattr(build, "build_wheel", tools.build)
    monkeypatch.setattr(test, "test_wheel", tools.test)
    monkeypatch.setattr(test, "check_tests", lambda *_: "native")
    monkeypatch.setattr(test, "chosen_old_cpu", lambda *_: None)
    monkeypatch.setattr(bench, "suite_of", lambda _: None)
    monkeypatch.setattr(bench, "bench_wheel", tools.bench)
    return tools


def run(folder, *targets, bench=False, jobs=1, **options):
    result = Project(folder, Options(targets=targets, jobs=jobs, **options)).run(bench=bench)
    return {f"{each.step} {each.package} {each.target}": each for each in result.outcomes}


def app_and_core(folder, **app):
    package(folder / "packages/core", "core", toml=NATIVE)
    package(folder / "packages/app", "app", **app)
    return monorepo(folder)


def test_an_abi3_wheel_is_built_and_verified_once_for_each_platform(tmp_path, tools):
    tools.abi3 = True
    found = run(package(tmp_path, toml=NATIVE), OLD, NEW, OTHER, jobs=3)
    assert {each.status for each in found.values()} == {"passed"}
    builds = sorted(call for call in tools.calls if call.startswith("build"))
    assert builds == [f"build demo {OLD}", f"build demo {OTHER}"]
    assert {name.split()[2] for name in found if name.startswith("verify")} == {OLD, OTHER}
    assert found[f"test demo {NEW}"].wheel_sha256 == found[f"build demo {OLD}"].wheel_sha256


def test_a_wheel_for_one_python_serves_no_other(tmp_path, tools):
    found = run(package(tmp_path, toml=NATIVE), OLD, NEW)
    assert "-cp313-cp313-" in found[f"test demo {NEW}"].wheel


def test_an_abi3_wheel_that_fails_verification_is_tested_on_no_python(tmp_path, tools):
    tools.abi3, tools.spoiled = True, {"demo"}
    found = run(package(tmp_path, toml=NATIVE), OLD, NEW)
    assert found[f"test demo {NEW}"].reason == "the wheel of demo failed verification"
    assert tools.calls == [f"build demo {OLD}"]


def test_a_pure_package_is_tested_wherever_its_native_sibling_was_built(tmp_path, tools):
    tools.requires["app"] = ["core"]
    tools.faults[f"build core {OLD}"] = StepError("no")
    found = run(app_and_core(tmp_path, needs=["core"]), OLD, NEW)
    assert found[f"test app {OLD}"].reason == "the build of core failed"
    assert found[f"test app {NEW}"].status == "passed"
    assert found[f"build core {NEW}"].wheel in tools.siblings["app", NEW]
    assert tools.calls.count("build app") == 1


def test_a_package_is_not_built_if_its_sibling_has_no_wheel_at_all(tmp_path, tools):
    tools.faults[f"build core {OLD}"] = UnavailableError("no compiler")
    found = run(app_and_core(tmp_path, needs=["core"]), OLD)
    assert found["build app any"].reason == "core was not built: no compiler"


def test_a_sibling_that_only_the_wheel_names_is_verified_before_use(tmp_path, tools):
    tools.requires["app"], tools.spoiled = ["core"], {"core"}
    found = run(app_and_core(tmp_path), OLD, packages=["app"])
    assert found[f"verify core {OLD}"].status == "failed"
    assert found[f"test app {OLD}"].reason == "the wheel of core failed verification"


def test_a_test_waits_while_such_a_sibling_is_verified(tmp_path, tools):
    tools.requires["app"] = ["core"]
    found = run(app_and_core(tmp_path), OLD, packages=["app"], jobs=2)
    assert found[f"test app {OLD}"].status == "passed"


def test_a_wheel_that_clashes_with_another_is_not_measured(tmp_path, tools):
    tools.files["both.py"] = ""
    found = run(app_and_core(tmp_path), bench=True)
    assert found["verify app any"].status == "failed"
    assert found[f"bench app {host_target()}"].reason == "the wheel of app failed verification"


def test_a_wheel_that_has_failed_already_can_clash_too(tmp_path, tools):
    tools.files["both.py"] = ""
    tools.spoiled.add("core")
    found = run(app_and_core(tmp_path), OLD, packages=["app", "core"])
    assert found[f"verify core {OLD}"].status == "failed"


def test_benchmarks_come_last_and_only_after_passed_tests(tmp_path, tools):
    tools.faults[f"test app {host_target()}"] = StepError("no")
    monorepo(tmp_path)
    for name in "app", "lib", "tool":
        package(tmp_path / "packages" / name, name)
    tools.slow = f"test tool {host_target()}"
    found = run(tmp_path, bench=True, jobs=3)
    assert found[f"bench app {host_target()}"].reason == "its tests failed"
    assert sorted(tools.calls[-2:]) == ["bench lib", "bench tool"]


def test_the_old_cpu_step_is_skipped_after_failed_tests(tmp_path, tools, monkeypatch):
    monkeypatch.setattr(test, "chosen_old_cpu", lambda *_: "Nehalem")
    monkeypatch.setattr(test, "test_on_old_cpu", tools.test)
    tools.faults[f"test demo {OLD}"] = StepError("no")
    found = run(package(tmp_path, toml=NATIVE), OLD, NEW)
    assert found[f"old-cpu demo {OLD}"].reason == "its tests failed"
    assert found[f"old-cpu demo {NEW}"].status == "passed"
    assert f"old-cpu demo {NEW}" not in run(tmp_path, NEW, old_cpu=False)
