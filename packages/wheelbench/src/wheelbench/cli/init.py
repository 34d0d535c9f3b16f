"""The `init` command."""

import dataclasses
import sys
from argparse import Namespace
from pathlib import Path

from wheelbench.api.scaffolding import init_project
from wheelbench.cli.output import print_tables
from wheelbench.report.document import to_json
from wheelbench.report.progress import ProgressDisplay
from wheelbench.report.tables import Table


def init(arguments: Namespace) -> int:
    """Write the files that the project lacks, and list them."""
    with ProgressDisplay(sys.stderr) as progress:
        given = arguments.project, arguments.source
        files = init_project(*given, build=arguments.build, progress=progress)
    if arguments.format == "json":
        sys.stdout.write(to_json({"outcomes": [], "files": list(map(dataclasses.asdict, files))}))
        return 0
    here = Path.cwd().resolve()
    rows = []
    for file in files:
        path = file.path.relative_to(here) if file.path.is_relative_to(here) else file.path
        rows.append((file.action, str(path), file.note))
    print_tables([Table("Files", ("Action", "Path", "Details"), rows)], arguments.format)
    return 0
