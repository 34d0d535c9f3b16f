"""The command line's grammar. It imports nothing heavy, so that `--help` is quick."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from wheelbench.errors import suggestion
from wheelbench.redaction import redact

FORMATS = ("text", "json", "markdown")
_EXIT_CODES = """exit codes: 0 nothing failed; 1 a build, check or test failed; 2 bad usage or
configuration; 3 a needed tool is missing, none of the work was done, or --require-run met a skip"""


class Parser(argparse.ArgumentParser):
    """Suggests the right spelling of a command, a choice or an option."""

    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today could not be kept once another option is added.
        super().__init__(allow_abbrev=False, **options)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Refuse an unknown option here, where the command's own options are known.

        A command that has the default `passed` gets all that follows `--` there.
        """
        passed = None
        if self.get_default("passed") is not None and "--" in args:
            args, passed = args[: args.index("--")], args[args.index("--") + 1 :]
        parsed, extra = super().parse_known_args(args, namespace)
        if passed:
            parsed.passed = passed
        for word in extra:
            if word.startswith("-"):
                hint = suggestion(word.partition("=")[0], self._option_string_actions)
                self.error(f"unknown option '{word}'. {hint}")
        return parsed, extra

    def error(self, message: str) -> NoReturn:
        """Exit with the usage and the message, which may quote an argument."""
        super().error(redact(message))

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            hint = suggestion(value, action.choices)
            raise argparse.ArgumentError(action, f"'{value}' is unknown. {hint}")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib import metadata

        print(f"wheelbench {metadata.version('wheelbench')}")
        parser.exit()


def make_parser() -> Parser:
    """Return the parser. A command's `handler` names its function in this package."""
    parser = Parser(
        prog="wheelbench",
        description="Build, verify, test and benchmark Python wheels.",
        epilog=_EXIT_CODES,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str) -> Parser:
        child: Parser = commands.add_parser(name, help=summary, description=summary)
        child.set_defaults(handler=handler)
        return child

    _run(command("run", "steps:run", "build, verify, test, benchmark and report"))
    _plan(command("plan", "plan:plan", "list the jobs"))
    _build(command("build", "steps:build", "build and repair the wheels"))
    _verify(command("verify", "verify:verify", "check wheels, sdists, a RECORD or an environment"))
    _test(command("test", "steps:test", "test each wheel in a new environment"))
    _shell(command("shell", "shell:shell", "open a wheel's test environment"))
    _bench(command("bench", "steps:bench", "measure each installed wheel"))
    _compare(command("compare", "steps:compare", "say whether HEAD is slower than BASE"))
    _bisect(command("bisect", "steps:bisect", "find the commit that made a workload slower"))
    _publish(command("publish", "publish:publish", "build the asv dashboard of the history"))
    _diff(command("diff", "diff:diff", "show what changed between two wheels or releases"))
    _manifest(command("manifest", "manifest:manifest", "draft contracts, or record a release"))
    _report(command("report", "report:report", "merge results into one page"))
    _init(command("init", "init:init", "give a project its configuration and workflows"))
    _doctor(command("doctor", "doctor:doctor", "say which targets this machine can build and run"))
    _cache(command("cache", "cache:cache", "show or empty the build cache"))
    return parser


def _format(parser: Parser, formats: Sequence[str] = FORMATS) -> None:
    parser.add_argument("--format", choices=formats, default="text", help="default: text")


def _project(parser: Parser) -> None:
    parser.add_argument(
        "project", metavar="PROJECT", nargs="?", default=".", help="default: the current folder"
    )


def _repeatable(parser: Parser, option: str, metavar: str, dest: str, summary: str) -> None:
    summary += "; repeatable"
    parser.add_argument(
        option, metavar=metavar, dest=dest, action="append", default=[], help=summary
    )


def _selection(parser: Parser, default_target: str) -> None:
    packages = "only this package, and the siblings that it needs"
    targets = f"cibuildwheel identifiers, such as 'cp312-*'; default: {default_target}"
    _repeatable(parser, "--package", "NAME", "packages", packages)
    _repeatable(parser, "--target", "GLOB", "targets", targets)
    parser.add_argument(
        "--builder", choices=("local", "cibuildwheel"), default="local", help="default: local"
    )
    parser.add_argument("--out", metavar="DIR", help="default: PROJECT/.wheelbench")


def _changed_since(parser: Parser) -> None:
    parser.add_argument(
        "--changed-since",
        metavar="REF",
        help="only packages that changed since this git revision, and their dependents",
    )


def _steps(parser: Parser) -> None:
    _project(parser)
    _changed_since(parser)
    _building(parser)


def _building(parser: Parser, formats: Sequence[str] = FORMATS) -> None:
    _selection(parser, "this machine and this Python")
    _format(parser, formats)
    _builds(parser)
    parser.add_argument("--require-run", action="store_true", help="exit 3 if a step is skipped")


def _builds(parser: Parser) -> None:
    parser.add_argument(
        "--toolchain",
        choices=("host", "zig"),
        help="the local builder's compiler; default: host for this platform, zig for others",
    )
    parser.add_argument(
        "--jobs", "-j", metavar="N", type=int, help="jobs at once; default: the CPUs, at most 4"
    )
    parser.add_argument(
        "--no-cache", dest="cache", action="store_false", help="neither read nor fill the cache"
    )
    parser.add_argument(
        "--timeout", metavar="SECONDS", type=float, help="each step's time limit; default: 3600"
    )
    parser.add_argument(
        "--verbose", "-v", action="store_true", help="show each step's output as it comes"
    )


def _strict(parser: Parser) -> None:
    parser.add_argument("--strict", action="store_true", help="let warnings fail too")


def _old_cpu(parser: Parser) -> None:
    parser.add_argument(
        "--no-old-cpu", dest="old_cpu", action="store_false", help="leave out the old-CPU run"
    )


def _run(parser: Parser) -> None:
    _steps(parser)
    _old_cpu(parser)
    _strict(parser)
    _measuring(parser)
    parser.add_argument("--no-bench", action="store_true", help="leave out the benchmarks")


def _plan(parser: Parser) -> None:
    _project(parser)
    _selection(parser, "every target")
    _changed_since(parser)
    _unreleased(parser)
    _format(parser, (*FORMATS, "github"))


def _build(parser: Parser) -> None:
    _steps(parser)
    parser.add_argument(
        "--check-reproducible",
        action="store_true",
        help="build twice, in different folders, and name the files that differ",
    )


def _test(parser: Parser) -> None:
    _steps(parser)
    _old_cpu(parser)
    parser.add_argument("--wheels", metavar="DIR", help="use these wheels, and build none")
    parser.set_defaults(passed=())
    parser.epilog = "Arguments after -- go to the tests, as in: wheelbench test -- -k parse"


def _shell(parser: Parser) -> None:
    _project(parser)
    _selection(parser, "this machine and this Python")
    _builds(parser)
    parser.add_argument("--wheels", metavar="DIR", help="use these wheels, and build none")
    parser.set_defaults(passed=())
    parser.epilog = "A command after -- runs in place of a shell, as in: wheelbench shell -- python"


def _unreleased(parser: Parser) -> None:
    summary = "leave out each package whose version is recorded as released, or is on the index"
    parser.add_argument("--unreleased", action="store_true", help=summary)


def _history(parser: Parser) -> None:
    parser.add_argument("--results", metavar="DIR", help="the history; default: OUT/results")
    parser.add_argument("--branch", metavar="NAME", help="the history, as an orphan git branch")


def _workloads(parser: Parser) -> None:
    _repeatable(parser, "--workload", "GLOB", "workloads", "only the workloads of this name")
    _repeatable(parser, "--with", "REQUIREMENT", "requirements", "install this for the workloads")


def _measuring(parser: Parser) -> None:
    _workloads(parser)
    parser.add_argument(
        "--all", dest="all_workloads", action="store_true", help="every workload, not the quick set"
    )
    parser.add_argument("--record", action="store_true", help="append the results to the history")
    _history(parser)


def _bench(parser: Parser) -> None:
    _steps(parser)
    _measuring(parser)
    parser.add_argument(
        "--instructions", action="store_true", help="count instructions with callgrind, not time"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--wheels", metavar="DIR", help="use these wheels, and build none")
    source.add_argument("--range", metavar="A..B", help="measure and record these past commits")


def _fraction(text: str) -> float:
    """Read "5%", "5" and "0.05" alike."""
    try:
        number = float(text.strip().removesuffix("%"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a percentage, such as 5%") from None
    return number / 100 if "%" in text or number >= 1 else number


def _gate(parser: Parser) -> None:
    parser.add_argument(
        "--suite", metavar="PATH", help="pytest-benchmark tests or an asv suite; default: PROJECT's"
    )
    parser.add_argument(
        "--threshold",
        metavar="PERCENT",
        type=_fraction,
        default=0.02,
        help="the least slowdown that counts; default: 2%%",
    )
    parser.add_argument(
        "--instructions", action="store_true", help="judge instruction counts in place of time"
    )
    parser.add_argument("--project", metavar="DIR", default=".", help="default: the current folder")
    _workloads(parser)
    parser.add_argument(
        "--quick", dest="all_workloads", action="store_false", help="only the quick workloads"
    )
    _building(parser, (*FORMATS, "github"))


def _compare(parser: Parser) -> None:
    for name in "base", "head":
        kinds = "a wheel, a folder of wheels, NAME==VERSION, a project's folder or a git revision"
        parser.add_argument(name, metavar=name.upper(), help=kinds)
    _gate(parser)
    parser.add_argument(
        "--memory-threshold",
        metavar="PERCENT",
        type=_fraction,
        default=0.10,
        help="the least growth of peak memory that counts; default: 10%%",
    )
    example = "an intended slowdown, as in 'test_parse +20%% it validates now'"
    _repeatable(parser, "--accept", "TEXT", "accepted", example)


def _bisect(parser: Parser) -> None:
    parser.add_argument("good", metavar="GOOD", help="a git revision from before the slowdown")
    parser.add_argument("bad", metavar="BAD", help="a later one that has it")
    _gate(parser)


def _publish(parser: Parser) -> None:
    _project(parser)
    _history(parser)
    parser.add_argument("--out", metavar="DIR", help="default: PROJECT/.wheelbench")
    parser.add_argument("--serve", action="store_true", help="preview it, to this machine alone")
    parser.add_argument("--port", metavar="N", type=int, default=0, help="default: any free one")
    _format(parser)


def _verify(parser: Parser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        help="a wheel, an sdist, a folder of them, or a RECORD; default: the wheels built here",
    )
    parser.add_argument("--pypi", action="store_true", help="also fail what PyPI would refuse")
    parser.add_argument(
        "--since",
        metavar="OLD",
        help="also fail what breaks the users of a wheel, a folder, NAME==VERSION, or `latest`",
    )
    parser.add_argument("--root", metavar="DIR", help="the folder that a bare RECORD describes")
    parser.add_argument("--against", metavar="RECORD", help="prove that PATH is this release")
    parser.add_argument("--installed", metavar="SITE_PACKAGES", help="check an environment")
    parser.add_argument("--explain", metavar="CODE", help="describe one finding")
    parser.add_argument(
        "--project",
        metavar="DIR",
        help="whose waivers and manifests apply; default: the current folder's, if it has any",
    )
    parser.add_argument("--out", metavar="DIR", help="default: PROJECT/.wheelbench")
    _strict(parser)
    _format(parser)


def _diff(parser: Parser) -> None:
    for name in "old", "new":
        kinds = "a wheel, a RECORD, a folder of wheels, or NAME==VERSION"
        parser.add_argument(name, metavar=name.upper(), help=kinds)
    wheels = "the wheels to compare; default: all, or between two releases this machine's"
    _repeatable(parser, "--target", "GLOB", "targets", wheels)
    _format(parser)


def _manifest(parser: Parser) -> None:
    parser.add_argument(
        "action",
        choices=("update", "release"),
        help="update: draft each package's contract; release: append the wheels' RECORDs",
    )
    _project(parser)
    _selection(parser, "every wheel")
    parser.add_argument("--wheels", metavar="DIR", help="default: the wheels built here")
    _unreleased(parser)
    parser.add_argument("--dist", metavar="DIR", help="copy what is recorded to DIR/PACKAGE")
    _format(parser, (*FORMATS, "github"))


def _report(parser: Parser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        help="JSON results and plans, or folders of them; default: the output folder",
    )
    parser.add_argument("--out", metavar="DIR", default=".wheelbench", help="default: .wheelbench")
    parser.add_argument("--record", action="store_true", help="append their measurements")
    _history(parser)
    _format(parser, (*FORMATS, "github"))


def _init(parser: Parser) -> None:
    _project(parser)
    parser.add_argument(
        "--source",
        metavar="URL",
        help="where the workflows install wheelbench from; default: where this copy came from",
    )
    parser.add_argument(
        "--no-build", dest="build", action="store_false", help="leave new manifests empty"
    )
    _format(parser)


def _doctor(parser: Parser) -> None:
    _project(parser)
    _selection(parser, "every target")
    _format(parser)


def _cache(parser: Parser) -> None:
    parser.add_argument("action", choices=("info", "clean"), nargs="?", default="info")
