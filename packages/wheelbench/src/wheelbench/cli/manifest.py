"""The `manifest` command."""

import sys
from argparse import Namespace

from wheelbench.api.manifests import record_release, update_manifests
from wheelbench.cli.output import conclude, print_tables
from wheelbench.cli.steps import options_from
from wheelbench.report.drafts import draft_table, draft_totals, drafts_json


def manifest(arguments: Namespace) -> int:
    """Draft the contracts, or record a release."""
    options = options_from(arguments)
    if arguments.action == "release":
        result = record_release(arguments.project, options, wheels=arguments.wheels)
        return conclude(result, arguments.format)
    drafts = update_manifests(arguments.project, options, wheels=arguments.wheels)
    if arguments.format == "json":
        sys.stdout.write(drafts_json(drafts))
        return 0
    for draft in drafts:
        tables = [draft_table(draft)] if draft.edits else []
        print_tables(tables, arguments.format, draft_totals(draft))
    return 0
