"""The `verify` command."""

import sys
from argparse import Namespace
from pathlib import Path

from wheelbench.api.wheels import verify_installed, verify_wheels
from wheelbench.cli.output import conclude
from wheelbench.errors import UsageError
from wheelbench.results import Result
from wheelbench.verify import explain


def verify(arguments: Namespace) -> int:
    """Check whatever the arguments name."""
    if arguments.explain is not None:
        print(explain(arguments.explain))
        return 0
    project = arguments.project or _project_here()
    result = Result(())
    if arguments.installed is None and not arguments.paths:
        out = Path(arguments.out or Path(project or "", ".wheelbench"))
        arguments.paths = _built_wheels(Path(project or ""), out)
    if arguments.paths:
        result = verify_wheels(
            arguments.paths,
            project=project,
            strict=arguments.strict,
            root=arguments.root,
            against=arguments.against,
            pypi=arguments.pypi,
            since=arguments.since,
        )
    elif arguments.root or arguments.against or arguments.pypi or arguments.since:
        raise UsageError("--root, --against, --pypi and --since go with a PATH, not --installed.")
    if arguments.installed is not None:
        installed = verify_installed(arguments.installed, project=project, strict=arguments.strict)
        result = Result(result.outcomes + installed.outcomes)
    return conclude(result, arguments.format)


def _built_wheels(project: Path, out: Path) -> list[Path]:
    """Return the output folder's wheels that were built from the present source."""
    folder = out / "wheels"
    found = set(folder.glob("*.whl"))
    if not found:
        raise UsageError(f"There are no wheels in {folder}. Build them, or name a PATH.")
    from wheelbench.workspace import load_workspace
    from wheelbench.workspace.records import current_wheels

    current = current_wheels(load_workspace(project), out)
    if not current:
        raise UsageError(
            f"No wheel in {folder} was built from the present source. "
            "Run `wheelbench build`, or name a PATH."
        )
    for wheel in sorted(found.difference(current)):
        print(f"Left out {wheel.name}: not built from the present source.", file=sys.stderr)
    return current


def _project_here() -> str | None:
    # Reading projects takes longer to import than a small wheel takes to verify.
    if not (Path("pyproject.toml").is_file() or Path("setup.py").is_file()):
        return None
    from wheelbench.workspace.settings import is_configured

    return "." if is_configured(Path()) else None
