"""The command line that repeats one failed step."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from wheelbench.pipeline.options import Options
from wheelbench.platforms.host import join_command
from wheelbench.results import Outcome

_COMMANDS = {"build": "build", "verify": "run", "test": "test", "old-cpu": "test", "bench": "bench"}


def repeating_command(
    outcome: Outcome, project: Path, options: Options, given: Sequence[str]
) -> str:
    """Return it, or "" for a step that has none. `given` are the command's other arguments."""
    if outcome.step == "compare" and given:
        return join_command(
            ["wheelbench", "compare", *_comparing(outcome, project, options, given)]
        )
    if outcome.step not in _COMMANDS:
        return ""
    command = _COMMANDS[outcome.step]
    words = [command, *(each for each in [_shortest(project)] if each != ".")]
    words += ["--package", outcome.package, *given, *_building(options)]
    # A pure wheel's build, and an sdist, belong to no one target.
    is_shared = outcome.target in ("any", "sdist")
    words += _each("--target", options.targets if is_shared else [outcome.target])
    if command == "run":
        words += ["--no-bench", *["--strict"] * options.strict]
    elif command == "build":
        words += ["--check-reproducible"] * options.check_reproducible
    elif command == "bench":
        words += [*_measuring(options, options.workloads), *["--all"] * options.all_workloads]
    elif options.strict and outcome.findings:
        words = ["run", *words[1:], "--no-bench", "--strict"]
    elif options.test_arguments:
        words += ["--", *options.test_arguments]
    return join_command(["wheelbench", *words])


def _comparing(
    outcome: Outcome, project: Path, options: Options, given: Sequence[str]
) -> list[str]:
    bad = ("slower", "failed", "base-only")
    failing = (each for each in outcome.comparisons if each.verdict in bad and not each.accepted)
    tests = dict.fromkeys(each.test for each in failing)
    words = [*given, *_each("--project", {_shortest(project)} - {"."}), *_building(options)]
    words += _each("--package", options.packages) + _each("--target", options.targets)
    words += _each("--accept", options.accepted)
    if options.memory_threshold != Options.memory_threshold:
        words += ["--memory-threshold", f"{options.memory_threshold:%}"]
    # A pattern has to match in each suite, and a file that failed to load is no workload.
    is_narrow = 0 < len(tests) <= 3 and " " not in outcome.package
    if is_narrow and all(each.ratio for each in outcome.comparisons if each.test in tests):
        return words + _measuring(options, list(tests))
    return (
        words + _measuring(options, options.workloads) + ["--quick"] * (not options.all_workloads)
    )


def _building(options: Options) -> list[str]:
    words = _each("--builder", {options.builder} - {Options.builder})
    words += _each("--toolchain", filter(None, [options.toolchain]))
    return words + _each("--timeout", (f"{each:g}" for each in [options.timeout] if each))


def _measuring(options: Options, workloads: Sequence[str]) -> list[str]:
    words = _each("--workload", workloads) + _each("--with", options.requirements)
    return words + ["--instructions"] * options.instructions


def _each(option: str, values: Iterable[str]) -> list[str]:
    return [word for value in values for word in (option, value)]


def _shortest(path: Path) -> str:
    with contextlib.suppress(ValueError):  # On Windows it may lie on another drive.
        return min(os.path.relpath(path), str(path.absolute()), key=len)
    return str(path)
