"""The `plan` command."""

import json
from argparse import Namespace
from pathlib import Path

from wheelbench.api.project import Project
from wheelbench.cli.output import append_for_actions, show
from wheelbench.cli.steps import options_from
from wheelbench.report.document import PLAN_FILE, plan_content, to_json
from wheelbench.report.matrix import matrix_entries
from wheelbench.report.tables import plan_table
from wheelbench.storage import write_text
from wheelbench.workspace.output import prepare_output


def plan(arguments: Namespace) -> int:
    """List the jobs. With `--out`, also keep them there for `report`."""
    jobs = Project(arguments.project, options_from(arguments)).plan()
    if arguments.out:
        prepare_output(Path(arguments.out))
        write_text(Path(arguments.out, PLAN_FILE), to_json(plan_content(jobs)))
    if arguments.format == "github":
        entries = matrix_entries(jobs)
        matrix = json.dumps({"include": entries})
        print(matrix)
        append_for_actions("GITHUB_OUTPUT", f"matrix={matrix}\njobs={len(entries)}\n")
    else:
        show(plan_table(jobs), plan_content(jobs), arguments.format)
    return 0
