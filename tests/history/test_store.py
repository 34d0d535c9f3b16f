import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import measured
from samples import git, needs_git, write
from wheelbench import UsageError
from wheelbench.history.store import open_store, read_history, record

pytestmark = needs_git
both = pytest.mark.parametrize("branch", [None, "results"], ids=["folder", "branch"])

WRITER = """
import sys
from pathlib import Path
import measured
from wheelbench.history.store import open_store, record
from wheelbench.workspace.repository import Repository

root, branch = Path(sys.argv[1]), sys.argv[2] or None
store, commit = open_store(root, root.parent, None, branch), Repository(root).commit("HEAD")
for number in range(1, 10_000):
    record(store, [measured.outcome(commit, work=float(number))])
    print(number, flush=True)
"""


@pytest.fixture
def root(tmp_path):
    return tmp_path / "a répo"


def store_of(root, branch):
    return open_store(root, root.parent, None, branch)


def medians(store):
    return sorted(each.median for entry in read_history(store) for each in entry.measurements)


@both
def test_concurrent_writers_lose_nothing(root, branch):
    [commit] = measured.commits(root, 1)
    outcomes = [measured.outcome(commit, **{f"w{n}": float(n)}) for n in range(1, 9)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda each: record(store_of(root, branch), [each]), outcomes))
    store = store_of(root, branch)
    assert medians(store) == list(range(1, 9))
    assert len(json.loads(store.files()["benchmarks.json"]).keys() - {"version"}) == 8


@both
def test_a_killed_writer_leaves_all_that_it_had_written(root, branch):
    [commit] = measured.commits(root, 1)
    command = [sys.executable, "-c", WRITER, root, branch or ""]
    with subprocess.Popen(
        command, cwd=Path(measured.__file__).parent, stdout=subprocess.PIPE
    ) as child:
        assert [int(child.stdout.readline()) for _ in range(3)] == [1, 2, 3]
        child.kill()
    record(store_of(root, branch), [measured.outcome(commit, work=0.5)])
    assert medians(store_of(root, branch))[:4] == [0.5, 1, 2, 3]


@both
def test_the_same_result_is_kept_once(root, branch):
    [commit] = measured.commits(root, 1)
    for _ in range(2):
        record(store_of(root, branch), [measured.outcome(commit, work=1.0)])
    assert medians(store_of(root, branch)) == [1]


def test_a_branch_is_an_orphan_and_touches_neither_work_tree_nor_index(root):
    [commit] = measured.commits(root, 1)
    git(write(root, {"staged.txt": "a", "loose.txt": "b"}), "add", "staged.txt")
    before = git(root, "status", "--porcelain", "--branch"), (root / ".git/index").read_bytes()
    record(store_of(root, "results"), [measured.outcome(commit, work=1.0)])
    assert (root / ".git/index").read_bytes() == before[1]
    assert git(root, "status", "--porcelain", "--branch") == before[0]
    assert git(root, "rev-list", "--count", "results") == "1\n"


def test_a_branch_joins_what_another_clone_pushed(root, tmp_path):
    [commit] = measured.commits(root, 1)
    clone = tmp_path / "clone"
    git(tmp_path, "clone", root, clone)
    for folder, seconds in (root, 1.0), (clone, 2.0):
        record(store_of(folder, "results"), [measured.outcome(commit, work=seconds)])
    git(clone, "fetch")
    record(store_of(clone, "results"), [measured.outcome(commit, work=2.0)])
    git(clone, "push", "origin", "results")
    assert medians(store_of(root, "results")) == [1, 2]


def test_a_branch_of_source_code_is_refused(root):
    measured.commits(root, 1)
    git(root, "branch", "feature")
    with pytest.raises(UsageError, match="The branch feature holds no results"):
        store_of(root, "feature")
    with pytest.raises(UsageError, match="not a name for a branch"):
        store_of(root, "a..b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"wheel', "is not valid JSON"),
        ('{"wheelbench": {"format": 2}}', "has format 2, and this wheelbench reads 1"),
        ('{"wheelbench": {"format": 1}}', "the key 'package' is missing"),
    ],
)
def test_a_damaged_result_is_named(tmp_path, text, message):
    write(tmp_path, {"results/machine/bad.json": text})
    with pytest.raises(UsageError, match=rf"bad\.json.*{message}"):
        read_history(open_store(tmp_path, tmp_path, None, None))
