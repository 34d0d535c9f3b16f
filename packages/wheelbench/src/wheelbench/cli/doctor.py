"""The `doctor` command."""

import dataclasses
import sys
from argparse import Namespace
from collections.abc import Collection, Sequence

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
    # The Pythons of one platform share a row if all else is the same.
    alike: dict[tuple[str, ...], list[str]] = {}
    for each in diagnoses:
        abilities = _abilities(each)
        cells = (ability.how or ("no" if ability.reason else "") for ability in abilities)
        reasons = "; ".join(filter(None, dict.fromkeys(map(_details, abilities))))
        key = each.package or "", *_family(each.target), *cells, reasons.replace(each.target, "\0")
        alike.setdefault(key, []).append(each.target)
    rows = []
    for (package, _, _, *columns, reasons), targets in alike.items():
        pattern = _pattern(targets)
        rows.append((package, pattern, *columns, reasons.replace("\0", pattern))[first:])
    subject = (packages.pop() if len(packages) == 1 else None) or "Targets"
    return Table(f"{subject} on this machine, with the {builder} builder", headings[first:], rows)


def _install_table(diagnoses: Sequence[Diagnosis]) -> Table:
    served: dict[str, dict[tuple[str, str], dict[str, None]]] = {}
    for each in diagnoses:
        for ability in _abilities(each):
            if ability.install:
                families = served.setdefault(ability.install, {})
                families.setdefault(_family(each.target), {})[each.target] = None
    rows = [
        (command, f"for {', '.join(map(_pattern, families.values()))}")
        for command, families in served.items()
    ]
    return Table("To install what is missing", ("Command", "Details"), rows)


def _family(target: str) -> tuple[str, str]:
    """Return the implementation and the platform."""
    return target[:2], target.partition("-")[2]


def _pattern(targets: Collection[str]) -> str:
    """Name the targets of one family as `--target` takes them."""
    implementation, platform = _family(next(iter(targets)))
    versions = ",".join(target[2:].partition("-")[0] for target in targets)
    return f"{implementation}{versions if len(targets) == 1 else f'{{{versions}}}'}-{platform}"


def _details(ability: Ability) -> str:
    return ability.reason.rstrip(".") or (ability.needs and f"it needs {ability.needs}")


def _abilities(diagnosis: Diagnosis) -> tuple[Ability, ...]:
    return diagnosis.build, diagnosis.run, diagnosis.old_cpu
