"""What users of the three libraries may rely on is listed in surfaces/.

Run this file, with them installed, to write the lists again. A line may be added there. One that
changes or goes breaks somebody's program.
"""

import argparse
import dataclasses
import enum
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

PINNED = Path(__file__).with_name("surfaces")
PARSERS = {
    "spoke_tokenizers": "spoke_tokenizers.cli.main:_parser",
    "spoke_knockout": "spoke_knockout._arguments:parser",
    "spoke_runtime": "spoke_runtime.cli.arguments:_parser",
}
INTERNAL_FOLDERS = (
    "api cli compile components convert decoding encoding formats media patterns text training"
)
# What the classes of spoke-tokenizers offer its other modules, and not its users.
INTERNAL_MEMBERS = """
    apply arrange assembled become can_read_bytes from_json has_tuples is_random join
    layout merges native of of_compiled of_scores parts_after progress_style required_keys scores
    settings_json shown special_texts steps tied to_json trainer_class trims triples type_name watch
""".split()
DECLARATION = re.compile(r"^(?:typedef \w+ \w* ?{.*?}|\w+_API|typedef).*?;", re.S | re.M)


def parameters(function):
    """Types may widen, so they are left out. Native functions show no signature."""
    if not inspect.isfunction(function):
        return ""
    given = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given]
    return re.sub(r" at 0x\w+", "", str(inspect.Signature(bare)))


def members(kind):
    """Those that the libraries define, not those of Python's own base classes."""
    if issubclass(kind, enum.Enum):
        return dict(kind.__members__)
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("spoke_")]
    found = {name: member for base in ours for name, member in vars(base).items()}
    if dataclasses.is_dataclass(kind):
        found |= {field.name: None for field in dataclasses.fields(kind)}
    if kind.__module__.startswith("spoke_tokenizers"):
        found = {name: found[name] for name in found.keys() - INTERNAL_MEMBERS}
    called = "__init__", "__call__"
    return {name: found[name] for name in sorted(found) if name[0] != "_" or name in called}


def python_lines(package):
    """A class's members are listed where they first appear."""
    below = [each.name for each in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
    listed = set()
    # A shared library looks like a module.
    hidden = rf"\.(_|lib|({'|'.join(INTERNAL_FOLDERS.split())})\b)"
    for path in package.__name__, *(name for name in below if not re.search(hidden, name)):
        module = pytest.importorskip(path)
        for name in sorted(module.__all__):
            thing = getattr(module, name)
            yield f"{path}.{name}{parameters(thing)}"
            if inspect.isclass(thing) and thing not in listed:
                listed.add(thing)
                for part, member in members(thing).items():
                    yield f"  .{part}{parameters(getattr(member, '__func__', member))}"


def command_lines(parser, words):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, child in action.choices.items():
                yield from command_lines(child, [*words, name])
        elif not isinstance(action, argparse._HelpAction):
            names = action.option_strings or [action.dest.upper()]
            yield " ".join([*words, *names, "|".join(action.choices or ())]).strip()


def c_lines(package):
    for header in Path(package.get_include()).glob("spoke/*.h"):
        code = re.sub(r"/\*.*?\*/|^#[^\n]*", "", header.read_text("utf-8"), flags=re.S | re.M)
        yield from (" ".join(each.split()) for each in DECLARATION.findall(code))


def surface(name):
    package = importlib.import_module(name)
    parser = pkgutil.resolve_name(PARSERS[name])()
    native = c_lines(package) if hasattr(package, "get_include") else ()
    return [*python_lines(package), *command_lines(parser, [parser.prog]), *native]


@pytest.mark.parametrize("name", PARSERS)
def test_the_surface_is_the_pinned_one(name):
    pytest.importorskip(name)
    assert surface(name) == (PINNED / f"{name}.txt").read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    for each in PARSERS:
        text = "\n".join(surface(each)) + "\n"
        (PINNED / f"{each}.txt").write_text(text, encoding="utf-8", newline="\n")
