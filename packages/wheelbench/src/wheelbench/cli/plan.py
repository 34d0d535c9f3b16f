"""The `plan` command."""

import functools
import json
import sys
from argparse import Namespace
from pathlib import Path

from wheelbench.bench.suite import suite_of
from wheelbench.cli.output import append_for_actions, print_tables
from wheelbench.cli.steps import options_from
from wheelbench.errors import UnavailableError
from wheelbench.pipeline.planning import plan_project
from wheelbench.report.document import PLAN_FILE, plan_content, to_json
from wheelbench.report.matrix import as_in_matrix, benchmark_entries, matrix_entries
from wheelbench.report.tables import plan_tables, title
from wheelbench.storage import write_text
from wheelbench.workspace import Package
from wheelbench.workspace.output import prepare_output


def plan(arguments: Namespace) -> int:
    """List the jobs. With `--out`, also keep them there for `report`."""
    planned = plan_project(Path(arguments.project), options_from(arguments), "*")
    jobs, skipped = planned.jobs, planned.unsupported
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
        with_suite = [job for job in planned.jobs if _has_suite(job.package)]
        suites, benchmarks = {job.package.name for job in with_suite}, benchmark_entries(with_suite)
        outputs = f"matrix={matrix}\njobs={len(entries)}\nsuites={len(suites)}\n"
        append_for_actions("GITHUB_OUTPUT", f"{outputs}benchmarks={json.dumps(benchmarks)}\n")
        measured = {name for entry in benchmarks for name in entry["package"].split()}
        for name in sorted(suites - measured):
            cause = "it has no target for this Python on a usual runner"
            print(f"::warning::The history cannot measure {name}: {cause}", file=sys.stderr)
        for each in skipped:
            print(f"skipped {title(each)}: {each.reason}", file=sys.stderr)
    elif arguments.format == "json":
        sys.stdout.write(document)
    else:
        print_tables(plan_tables(jobs, skipped), arguments.format)
    return 0


@functools.cache
def _has_suite(package: Package) -> bool:
    try:
        return bool(suite_of(package))
    except UnavailableError:
        return False
