"""The `init` command."""

import dataclasses
from argparse import Namespace
from pathlib import Path

from wheelbench.api.scaffolding import init_project
from wheelbench.cli.output import show
from wheelbench.report.tables import Table


def init(arguments: Namespace) -> int:
    """Write the files that the project lacks, and list them."""
    files = init_project(arguments.project, arguments.source)
    here = Path.cwd().resolve()
    rows = []
    for file in files:
        path = file.path.relative_to(here) if file.path.is_relative_to(here) else file.path
        rows.append((file.action, str(path), file.note))
    table = Table("Files", ("Action", "Path", "Details"), rows)
    show(table, {"outcomes": [], "files": list(map(dataclasses.asdict, files))}, arguments.format)
    return 0
