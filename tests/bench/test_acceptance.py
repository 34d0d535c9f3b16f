import random

import pytest

import measured
from samples import git, needs_git, write
from wheelbench import Comparison, UsageError
from wheelbench.bench.acceptance import Acceptance, accept, parse_acceptance, trailers_in, unmatched


def test_a_trailer_is_read_as_people_write_it():
    message = "Fix\r\n\r\n  * accept-slowdown: test[a b] memory +2.5 %: a cache  \r\nOther: x"
    [text] = trailers_in(message)
    assert parse_acceptance(text, "") == Acceptance("test[a b]", "memory", 0.025, "a cache")


def test_any_text_is_read_or_refused():
    chance, words = (
        random.Random(0),
        ["a", " ", " ", "+", "5", "%", "memory", "leak", ".", "\n", "é"],
    )
    for _ in range(3000):
        try:
            found = parse_acceptance("".join(chance.choices(words, k=9)), "--accept")
        except UsageError as error:
            found = Acceptance("refused", "time", 0, str(error))
        assert found.name
        assert found.reason


@pytest.mark.parametrize(
    ("text", "accepted"),
    [
        ("work +30% why", "why"),
        ("work +10% why", ""),
        ("work memory +30% why", ""),
        ("w +30% y", ""),
    ],
)
def test_only_that_workload_and_that_much_is_accepted(text, accepted):
    slower = Comparison("work", "slower", ratio=1.2)
    assert accept(slower, [parse_acceptance(text, "")]).accepted == accepted


@pytest.mark.parametrize(
    ("texts", "faults", "accepted"),
    [
        (["work leak a cache"], {"leak"}, "a cache"),
        (["work memory +900% more"], {"leak"}, ""),
        (["work leak a cache"], {"leak", "memory"}, ""),
        (["work leak a cache", "work memory +900% more"], {"leak", "memory"}, "a cache; more"),
    ],
)
def test_a_leak_and_a_larger_peak_are_accepted_apart(texts, faults, accepted):
    larger = Comparison("work", "slower", ratio=3, metric="bytes")
    found = accept(larger, [parse_acceptance(text, "") for text in texts], faults)
    assert found.accepted == accepted


def test_a_name_that_no_workload_has_gets_a_suggestion():
    given = [parse_acceptance(f"{name} +5% why", "") for name in ("test_work", "test_work[1]")]
    [remark] = unmatched(given, [Comparison("test_work[1]", "slower")])
    assert "'test_work' is accepted, but" in remark
    assert "test_work[1]" in remark


@needs_git
def test_a_commit_accepts_its_own_slowdown_and_no_later_one(tmp_path, cli):
    measured.committed(measured.project(tmp_path))
    write(tmp_path, {"src/demo/__init__.py": measured.module(30_000)})
    trailers = "Accept-Slowdown: test_work +900% it checks more\nAccept-Slowdown: anything"
    git(tmp_path, "commit", "-am", f"Check more\n\n{trailers}")
    printed = cli("compare", "HEAD^", "HEAD", expect=0).stdout
    assert "it checks more" in printed
    assert "'anything' is not NAME +PERCENT% REASON" in printed
    write(tmp_path, {"src/demo/__init__.py": measured.module(90_000)})
    cli("compare", "HEAD", ".", expect=1)
    assert "is not NAME" in cli("compare", "HEAD", ".", "--accept", "test_work", expect=2).stderr
