"""The `doctor` command."""

import dataclasses
import sys
from argparse import Namespace
from collections.abc import Sequence

from wheelbench.api import doctor as api
from wheelbench.api.doctor import Ability, Diagnosis
from wheelbench.cli.output import print_tables
from wheelbench.cli.steps import options_from
from wheelbench.report.document import to_json
from wheelbench.report.tables import Table


def doctor(arguments: Namespace) -> int:
    """Say what this machine can build and run. What it cannot is no failure."""
    diagnoses = api.doctor(arguments.project, options_from(arguments))
    if arguments.format == "json":
        entries = list(map(dataclasses.asdict, diagnoses))
        sys.stdout.write(to_json({"outcomes": [], "targets": entries}))
        return 0
    tables = [_targets_table(diagnoses, arguments.builder), _install_table(diagnoses)]
    print_tables([table for table in tables if table.rows], arguments.format)
    return 0


def _targets_table(diagnoses: Sequence[Diagnosis], builder: str) -> Table:
    headings = ("Package", "Target", "Build", "Run", "Old CPU", "Details")
    packages = {each.package for each in diagnoses}
    # With one package or none, its column would only take room from the details.
    first = 0 if len(packages) > 1 else 1
    rows = []
    for each in diagnoses:
        abilities = _abilities(each)
        cells = (ability.how or ("no" if ability.reason else "") for ability in abilities)
        reasons = dict.fromkeys(map(_details, abilities))
        row = (each.package or "", each.target, *cells, "; ".join(filter(None, reasons)))
        rows.append(row[first:])
    subject = (packages.pop() if len(packages) == 1 else None) or "Targets"
    return Table(f"{subject} on this machine, with the {builder} builder", headings[first:], rows)


def _install_table(diagnoses: Sequence[Diagnosis]) -> Table:
    served: dict[str, dict[str, None]] = {}
    for each in diagnoses:
        for ability in _abilities(each):
            if ability.install:
                served.setdefault(ability.install, {})[each.target] = None
    rows = [(command, f"for {', '.join(targets)}") for command, targets in served.items()]
    return Table("To install what is missing", ("Command", "Details"), rows)


def _details(ability: Ability) -> str:
    return ability.reason.rstrip(".") or (ability.needs and f"it needs {ability.needs}")


def _abilities(diagnosis: Diagnosis) -> tuple[Ability, ...]:
    return diagnosis.build, diagnosis.run, diagnosis.old_cpu
