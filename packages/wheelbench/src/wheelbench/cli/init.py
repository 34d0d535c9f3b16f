"""The `init` command."""

import dataclasses
from argparse import Namespace

from wheelbench.api.scaffolding import init_project
from wheelbench.cli.output import show
from wheelbench.report.tables import Table


def init(arguments: Namespace) -> int:
    """Write the files that the project lacks, and list them."""
    files = init_project(arguments.project, arguments.source)
    rows = [(file.action, str(file.path), file.note) for file in files]
    table = Table("Files", ("Action", "Path", "Details"), rows)
    show(table, {"outcomes": [], "files": list(map(dataclasses.asdict, files))}, arguments.format)
    return 0
