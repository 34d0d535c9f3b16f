"""The `manifest` command."""

import json
import sys
from argparse import Namespace

from wheelbench.api.manifests import record_release, update_manifests
from wheelbench.cli.output import append_for_actions, conclude, print_tables
from wheelbench.cli.steps import options_from
from wheelbench.errors import UsageError
from wheelbench.report.drafts import draft_table, draft_totals, drafts_json


def manifest(arguments: Namespace) -> int:
    """Draft the contracts, or record a release."""
    options = options_from(arguments)
    if arguments.action == "release":
        folders = {"wheels": arguments.wheels, "dist": arguments.dist}
        result = record_release(arguments.project, options, **folders)
        if arguments.format == "github" and result.ok:
            names = dict.fromkeys(e.package for e in result.outcomes if e.status == "passed")
            append_for_actions("GITHUB_OUTPUT", f"packages={json.dumps(list(names))}\n")
        return conclude(result, arguments.format)
    if arguments.dist or arguments.unreleased or arguments.format == "github":
        raise UsageError("--dist, --unreleased and --format github are for `manifest release`.")
    drafts = update_manifests(arguments.project, options, wheels=arguments.wheels)
    if arguments.format == "json":
        sys.stdout.write(drafts_json(drafts))
        return 0
    for draft in drafts:
        tables = [draft_table(draft)] if draft.edits else []
        print_tables(tables, arguments.format, draft_totals(draft))
    return 0
