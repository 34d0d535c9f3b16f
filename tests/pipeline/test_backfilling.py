import measured
from samples import edit, git, needs_git, slow
from wheelbench.history.store import Folder, read_history

pytestmark = needs_git


@slow
def test_a_range_fills_in_what_is_missing_and_builds(tmp_path, cli, backend_calls):
    root = measured.project(tmp_path / "project")
    start = measured.committed(root)
    first = measured.committed(root, {"src/demo/__init__.py": measured.module(5)})
    broken = measured.committed(root, {"hook.py": "raise SystemExit(1)"})
    last = measured.committed(root, {"hook.py": ""})
    cli("bench", "--record", cwd=root, expect=0)
    backend_calls()

    def fill():
        ran = cli("bench", "--range", f"{start}..HEAD", "--format", "json", cwd=root, expect=0)
        benches = (each for each in ran.outcomes if each["step"] == "bench")
        return {each["commit"]["hash"]: (each["status"], each["reason"][:18]) for each in benches}

    done, measured_now = ("skipped", "it is recorded alr"), ("passed", "1 workload")
    unbuilt = "skipped", "demo was not built"
    assert fill() == {first: measured_now, broken: unbuilt, last: done}
    assert fill() == {first: done, broken: unbuilt, last: done}
    assert git(root, "status", "--porcelain") == ""

    edit(root / "speed/test_it.py", "rounds=5", "rounds=6")
    cli("bench", "--record", cwd=root, expect=0)
    backend_calls()
    assert fill() == {first: measured_now, broken: unbuilt, last: measured_now}
    assert backend_calls().count("demo wheel") == 1  # The others come from the cache.
    history = read_history(Folder(root / ".wheelbench/results"))
    states = [(entry.commit.hash, entry.commit.dirty) for entry in history]
    assert states == [(last, False), (first, False), (last, True), (first, False), (last, False)]


def test_recording_needs_a_commit_and_a_range_must_hold_some(tmp_path, cli):
    measured.project(tmp_path)
    assert "--record needs a git commit" in cli("bench", "--record", expect=2).stderr
    measured.committed(tmp_path)
    assert "holds no commit" in cli("bench", "--range", "HEAD..HEAD", expect=2).stderr
    assert "is not a range" in cli("bench", "--range=--all", expect=2).stderr
