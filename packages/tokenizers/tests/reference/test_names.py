"""Every class and method of `tokenizers` is there, and takes its arguments by the same names."""

import contextlib
import enum
import importlib
import inspect
import operator

import pytest

pytest.importorskip("tokenizers")

MODULES = ["", *".decoders .implementations .models .normalizers .pre_tokenizers".split()]
MODULES += [".processors", ".tools", ".trainers"]
# For these, the signature that `tokenizers` shows is not the one that it takes.
MISSTATED = {"BPE", "WordPiece", "PreTokenizedString", "custom", "pre_tokenize_str", "token_to_id"}
ABSENT = {"consecutive_chars_to_html"}


def positional(function):
    parameters = inspect.signature(function).parameters.values()
    names = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
    return [name for name in names if name != "self"]


def calls(module):
    for name, kind in inspect.getmembers(module, inspect.isclass):
        is_theirs = kind.__module__.startswith("tokenizers")
        if is_theirs and name not in ABSENT and not issubclass(kind, enum.Enum):
            yield [name], kind
            for method, function in inspect.getmembers(kind, inspect.isroutine):
                if not method.startswith("_") and method not in ABSENT:
                    yield [name, method], function


@pytest.mark.parametrize("module", MODULES)
def test_arguments_have_the_same_names_and_order(module):
    ours = importlib.import_module(f"spoke_tokenizers{module}")
    expected, found = {}, {}
    for path, theirs in calls(importlib.import_module(f"tokenizers{module}")):
        name = ".".join(path)
        function = operator.attrgetter(name)(ours)
        if path[-1] not in MISSTATED:
            with contextlib.suppress(ValueError):  # It shows no signature.
                expected[name] = positional(theirs)
                found[name] = positional(function)[: len(expected[name])]
    assert expected
    assert found == expected
