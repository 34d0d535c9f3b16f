"""Cross-build sample projects."""

from importlib.util import find_spec

import pytest

from wheelbench.target import host_target

NEEDS_ZIG = [
    pytest.mark.skipif(not find_spec("ziglang"), reason="the zig extra is not installed"),
    pytest.mark.skipif(
        host_target().platform != "manylinux_x86_64", reason="the targets are chosen for this host"
    ),
]


def build(cli, folder, target, *options):
    ran = cli("build", folder, "--target", target, "--format", "json", *options)
    outcome = ran.one("build")
    if any(words in outcome["reason"] for words in ("conda-forge gave no", "resolving the build")):
        pytest.skip(f"no network: {outcome['reason']}")
    return outcome


def built_wheel(cli, folder, target, *options):
    outcome = build(cli, folder, target, *options)
    assert outcome["status"] == "passed", outcome
    wheel = folder / ".wheelbench" / "wheels" / outcome["wheel"]
    cli("verify", wheel, expect=0)
    return wheel


def run(cli, folder, *targets):
    """Build, verify and test. Return each step's outcome, by step, package and target."""
    selection = [f"--target={target}" for target in targets]
    ran = cli("run", folder, "--no-bench", *selection, "--format", "json")
    for outcome in ran.outcomes:
        if "conda-forge gave no" in outcome["reason"]:
            pytest.skip(outcome["reason"])
        assert outcome["status"] == "passed", (outcome["reason"], outcome.get("log_tail"), outcome)
    return ran
