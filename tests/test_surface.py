"""What users may rely on is listed in surface.txt. Run this file to write it again.

A line may be added there. One that changes or goes breaks somebody's project.
"""

import argparse
import dataclasses
import inspect
import json
import re
import typing
from pathlib import Path

import wheelbench
from wheelbench.cli.arguments import make_parser
from wheelbench.manifest.contract import Contract
from wheelbench.manifest.difference import FileChange, SetChange
from wheelbench.manifest.drafting import Edit
from wheelbench.report.difference import difference_json
from wheelbench.report.document import plan_content, read_stored, result_json, to_json
from wheelbench.report.drafts import drafts_json
from wheelbench.report.matrix import matrix_entries
from wheelbench.results import Waiver
from wheelbench.results.checks import all_checks
from wheelbench.workspace import Package
from wheelbench.workspace.settings import Settings

HERE = Path(__file__).parent
PINNED = HERE / "surface.txt"
# Their other attributes serve the harness itself.
PUBLIC_PARTS = {
    Package: ("name", "folder"),
    wheelbench.Target: ("python", "family", "architecture", "platform", "system"),
}


def plain(annotation):
    """Spell a type alike on every Python, and wherever its class is defined."""
    if isinstance(annotation, type):
        return "None" if annotation is type(None) else annotation.__name__
    return re.sub(r"\b(\w+\.)+(?=\w)", "", str(annotation))


def signature(function):
    """Leave out the parameters' types, which may widen."""
    whole = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    return f"{inspect.Signature(bare)} -> {plain(whole.return_annotation)}"


def classes_in(annotation):
    if dataclasses.is_dataclass(annotation):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from classes_in(argument)


def python_lines():
    """List the exported names, and the classes that their fields hold."""
    queue = [getattr(wheelbench, name) for name in sorted(wheelbench.__all__)]
    yield f"wheelbench: {' '.join(each.__name__ for each in queue)}"
    for thing in queue:
        name = thing.__name__
        if inspect.isfunction(thing):
            yield f"{name}{signature(thing)}"
        elif thing in PUBLIC_PARTS:
            known = {*dir(thing), *thing.__annotations__}
            yield from (f"{name}.{part}" for part in PUBLIC_PARTS[thing] if part in known)
        elif issubclass(thing, Exception):
            yield f"{name}({thing.__base__.__name__}) exits {thing.exit_code}"
        else:
            yield from class_lines(thing)
            held = typing.get_type_hints(thing).values()
            found = dict.fromkeys(each for kind in held for each in classes_in(kind))
            queue += [each for each in found if each not in queue]


def class_lines(kind):
    is_data = dataclasses.is_dataclass(kind)
    for field in dataclasses.fields(kind) if is_data else ():
        # Python 3.14 spells an optional Literal in a new way.
        shown = re.sub(r"^Optional\[(.*)]$", r"\1 | None", plain(field.type))
        default = "" if field.default is dataclasses.MISSING else f" = {field.default!r}"
        yield f"{kind.__name__}.{field.name}: {shown}{default}"
    for name, member in vars(kind).items():
        if isinstance(member, property) and not name.startswith("_"):
            yield f"{kind.__name__}.{name}"
        elif not name.startswith("_") and inspect.isfunction(member):
            yield f"{kind.__name__}.{name}{signature(member)}"
    if kind is wheelbench.Project:
        yield f"Project{signature(kind)}"


def commands():
    [choices] = [each.choices for each in make_parser()._actions if each.metavar == "COMMAND"]
    for name, parser in choices.items():
        yield name, [each for each in parser._actions if not isinstance(each, argparse._HelpAction)]


def command_lines():
    for name, actions in commands():
        for action in actions:
            words = [*action.option_strings, "|".join(action.choices or ()) or action.metavar]
            yield f"wheelbench {name} {' '.join(filter(None, words))}"


def keys_of(kind):
    return [field.name.replace("_", "-") for field in dataclasses.fields(kind)]


def json_keys(value, path):
    if isinstance(value, dict):
        yield f"{path}: {' '.join(value)}"
        for key, inner in value.items():
            yield from json_keys(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from json_keys(inner, path)


def json_lines():
    """`doctor` and `init` print the fields of their classes, which are pinned as such."""
    result = wheelbench.Result(read_stored(HERE / "stored/1/result.json").outcomes)
    target = wheelbench.Target.parse("cp312-win_amd64")
    jobs = [wheelbench.Job(Package("a", HERE, "", (), (), None, Settings()), target, (target,), ())]
    files = (FileChange("added", None, "a", None, 1),)
    sizes = {"old_size": 0, "new_size": 1, "unchanged": 0}
    change = wheelbench.Difference(old=HERE, new=HERE, **sizes, files=files, tags=SetChange((), ()))
    documents = {
        "result": result_json(result),
        "plan": to_json(plan_content(jobs, ())),
        "matrix": json.dumps(matrix_entries(jobs)),
        "diff": difference_json(change),
        "manifest": drafts_json(
            [wheelbench.Draft("a", HERE, "", (), (Edit("added", "", "", ""),))]
        ),
    }
    for name, text in documents.items():
        yield from dict.fromkeys(json_keys(json.loads(text), f"JSON {name}"))


def surface():
    tables = {"tool.wheelbench": Settings, "tool.wheelbench.ignore": Waiver, "manifest": Contract}
    settings = [f"[{table}] {key}" for table, kind in tables.items() for key in keys_of(kind)]
    findings = [f"finding {code}" for code in all_checks()]
    return [*python_lines(), *command_lines(), *settings, *json_lines(), *findings]


def test_the_surface_is_the_pinned_one():
    assert surface() == PINNED.read_text(encoding="utf-8").splitlines()


def test_the_reference_names_every_command_option_setting_key_and_export():
    page = (HERE.parent / "docs" / "reference.md").read_text(encoding="utf-8")
    code = " ".join(re.findall(r"`+([^`]+)`+", page))
    names = {*wheelbench.__all__, *keys_of(Settings)}
    for kind in wheelbench.Outcome, wheelbench.Measurement, wheelbench.Comparison:
        names.update(field.name for field in dataclasses.fields(kind))
    for name, actions in commands():
        names.update([name], *(action.option_strings for action in actions))
    assert names - set(re.findall(r"[\w-]+", code)) == set()


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n", encoding="utf-8", newline="\n")
