"""The `plan` command."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from wheelbench.api.project import Project
from wheelbench.cli.output import append_for_actions, print_tables
from wheelbench.cli.steps import options_from
from wheelbench.report.document import PLAN_FILE, plan_content, to_json
from wheelbench.report.matrix import as_in_matrix, matrix_entries
from wheelbench.report.tables import plan_tables, title
from wheelbench.storage import write_text
from wheelbench.workspace.output import prepare_output


def plan(arguments: Namespace) -> int:
    """List the jobs. With `--out`, also keep them there for `report`."""
    project = Project(arguments.project, options_from(arguments))
    jobs, skipped = project.plan(), project.skipped_targets()
    if arguments.format == "github":
        jobs = tuple(map(as_in_matrix, jobs))
    document = to_json(plan_content(jobs, skipped))
    if arguments.out:
        prepare_output(Path(arguments.out))
        write_text(Path(arguments.out, PLAN_FILE), document)
    if arguments.format == "github":
        entries = matrix_entries(jobs)
        matrix = json.dumps({"include": entries})
        print(matrix)
        append_for_actions("GITHUB_OUTPUT", f"matrix={matrix}\njobs={len(entries)}\n")
        for each in skipped:
            print(f"skipped {title(each)}: {each.reason}", file=sys.stderr)
    elif arguments.format == "json":
        sys.stdout.write(document)
    else:
        print_tables(plan_tables(jobs, skipped), arguments.format)
    return 0
