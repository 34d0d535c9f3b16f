"""What a wheel's Python code needs, and whether the wheel holds what it promises."""

import random

import pytest

from forge import Draft
from verify.samples import INFO, codes, findings

MISSING, UNDECLARED = "content-missing-module", "content-undeclared-import"
# Each compiles in this Python 3, and not in the one before.
SYNTAX = [
    (6, "x = f'{1}'"),
    (8, "if (n := 1): pass"),
    (8, "def f(a, /): pass"),
    (8, "x = f'{int=}'"),
    (8, "def f(a):\n    return a, *a"),
    (9, "with (\n    open(a) as b,\n    open(c) as d,\n): pass"),
    (9, "@a[0].b\ndef f(): pass"),
    (9, "def f(a: list[int]): pass"),
    (10, "class A:\n    def f(self, a: int | None): pass"),
    (10, "match x:  # Why.\n    case [1, *_]:\n        pass"),
    (10, "match (\n\ta,\n):\n\tcase 1: pass"),
    (11, "try: pass\nexcept* OSError: pass"),
    (11, "x = tuple[int, *Ts]"),
    (12, "type X = int"),
    (12, "class A[T]: pass"),
    (12, "async def f[T: (int, str)](a: T = 1): pass"),
    (12, 'x = f"{a["b"]}"'),
    (12, "x = f\"{'\\n'.join(a)}\""),
    (12, 'x = f"{\n    a}"'),
    (13, "def f[T = int](): pass"),
    (14, "x = t'{a}'"),
    (14, "try: pass\nexcept OSError, ValueError: pass"),
]
OLD = '''\
"""A docstring.
import absent
match x:
    case 1: (a := f"{a["b"]}"), int | None
"""
match = case = type = 1  # (x := 1)
def f(a, *args):
    case (1)
    local: int | None = [*a, *args]
    for b in[*a]: pass
    return f"{a['b']!r:>{a}} {{ \\N{BULLET} {a:'>5} {a[1:]} \\\\{a}", 'f"{', ":="
'''


def with_code(code, *metadata, path="demo/core.py", **files):
    named = {f"demo/{name.replace('__', '/')}.py": text for name, text in files.items()}
    return Draft(files={path: code, **named}, metadata=metadata)


@pytest.mark.parametrize(("minor", "code"), SYNTAX)
def test_syntax_needs_its_python(minor, code):
    for text in (f"{code}\n", f"\ufeff{code}\n".replace("\n", "\r\n")):
        (finding,) = findings(with_code(text, f"Requires-Python: >=3.{minor - 1}"))
        assert (finding.code, f"needs Python 3.{minor}," in finding.message) == (
            "content-syntax",
            True,
        )
    assert codes(with_code(code, f"Requires-Python: >=3.{minor}")) == ""


def test_the_finding_names_the_line():
    for code in ("(a := 1)", "a: int | None"):
        (finding,) = findings(with_code(f'"""One.\nTwo."""\n{code}', "Requires-Python: >=3.7"))
        assert finding.message.startswith("Line 3 has")


def test_strings_comments_and_old_uses_of_the_same_words_are_no_new_syntax():
    assert codes(with_code(OLD, "Requires-Python: >=3.6")) == ""
    postponed = "from __future__ import annotations\ndef f(a: list[int] | None): pass"
    assert codes(with_code(postponed, "Requires-Python: >=3.7")) == ""


def test_new_syntax_may_be_in_tests_and_in_what_is_imported_on_a_condition():
    old = "Requires-Python: >=3.8"
    assert codes(with_code("type X = int", old, path="demo/tests/new.py")) == ""
    assert codes(with_code("if True:\n    from . import new", old, new="type X = int")) == ""
    assert codes(with_code("from . import _new", old, _new="type X = int")) == "content-syntax"


def test_a_tag_raises_the_oldest_python():
    draft = Draft(
        tag="py312-none-any",
        files={"demo/core.py": "type X = int"},
        metadata=["Requires-Python: >=3.8"],
    )
    assert codes(draft) == ""


def test_shuffled_code_never_crashes_the_checks():
    pieces = [
        *OLD.split(" "),
        *(code for _, code in SYNTAX),
        "\nfrom ",
        " import ",
        "..",
        "\0",
        "(",
    ]
    shuffle = random.Random(0)
    texts = ("".join(shuffle.choices(pieces, k=30)) for _ in range(300))
    files = {f"demo/m{number}.py": text for number, text in enumerate(texts)}
    found = codes(Draft(files=files, metadata=["Requires-Python: >=3.5"])).split()
    assert "content-syntax" in found
    assert set(found) <= {"content-syntax", MISSING, UNDECLARED}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from .gone import a", MISSING),
        ("import os, demo.gone.deeper as b", MISSING),
        ("from . import (  # (Both.)\n    core,\n    gone,\n)", MISSING),
        ("from demo import __version__, core", ""),
        ("from .core import anything", ""),
        ("try:\n    from .gone import a\nexcept ImportError:\n    pass", ""),
        ("import typing_extensions", UNDECLARED),
        ("from absent.inner import a", UNDECLARED),
        ("import os, winreg, fcntl", ""),
        ("def f():\n    import absent", ""),
    ],
)
def test_unguarded_imports_need_their_modules(code, expected):
    assert codes(with_code(code, path="demo/user.py")) == expected


def test_a_package_may_make_modules_but_its_own_import_defines_none():
    assert codes(with_code("from . import gone", path="demo/__init__.py")) == MISSING
    maker = "import sys\nsys.modules['demo.made'] = sys\nimport demo.made"
    assert codes(with_code(maker, path="demo/__init__.py")) == ""


@pytest.mark.parametrize(
    ("module", "requirement", "expected"),
    [
        ("yaml", "PyYAML", ""),
        ("PIL", "Pillow>=9", ""),
        ("dateutil", "python-dateutil", ""),
        ("unrelated", "some-project", ""),
        ("packaging", "some-project", UNDECLARED),
        ("yaml", 'PyYAML; extra == "more"', UNDECLARED),
        ("typing_extensions", 'typing-extensions; python_version < "3.11"', UNDECLARED),
        ("tomllib", "six", UNDECLARED),
        ("distutils", "six", UNDECLARED),
        ("distutils", 'setuptools; python_version >= "3.12"', ""),
    ],
)
def test_a_requirement_supplies_a_module_on_every_python(module, requirement, expected):
    fields = ["Requires-Python: >=3.9", "Provides-Extra: more", f"Requires-Dist: {requirement}"]
    assert codes(with_code(f"import {module}", *fields, path="demo/__init__.py")) == expected


@pytest.mark.parametrize("path", ["demo/contrib/web.py", "demo/for_django.py", "demo/tests/a.py"])
def test_a_module_for_the_users_of_another_project_may_import_it(path):
    assert codes(with_code("import django", path=path)) == ""


@pytest.mark.parametrize(
    ("files", "metadata", "expected"),
    [
        ({}, [], "content-empty"),
        ({"demo/py.typed": ""}, [], "content-empty"),
        ({}, ['Requires-Dist: pytest; extra == "test"', "Provides-Extra: test"], "content-empty"),
        ({}, ["Requires-Dist: six", "", "    from demo import run"], "content-empty"),
        ({}, ["Requires-Dist: six"], ""),
        ({}, ["Requires-Dist: demo-core", "", "    from demo import run"], ""),
        ({}, ["Summary: A placeholder"], ""),
        ({"demo/words.json": "[]"}, [], ""),
        ({"demo-stubs/__init__.pyi": ""}, [], ""),
        ({"demo-1.0.data/headers/demo.h": ""}, [], ""),
    ],
)
def test_a_wheel_without_code_has_to_be_meant_so(files, metadata, expected):
    draft = Draft(files=files, metadata=metadata)
    del draft.files["demo/__init__.py"], draft.files["demo/core.py"]
    assert codes(draft) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [("demo/py.typed", ""), ("demo/core.pyi", ""), (f"{INFO}/a", "content-untyped")],
)
def test_the_typed_classifier_needs_types(path, expected):
    assert codes(Draft(files={path: ""}, metadata=["Classifier: Typing :: Typed"])) == expected
