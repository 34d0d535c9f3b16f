import random

import pytest

import samples
from forge import Draft
from wheelbench import UsageError, verify_wheels

LINUX = "manylinux_2_17_x86_64"


@pytest.fixture
def since(tmp_path):
    """Compare two releases, each given as the arguments of its drafts."""

    def compare(old, new, versions=("1.0", "1.1"), **options):
        for side, drafts, version in zip(("old", "new"), (old, new), versions, strict=True):
            for arguments in drafts if isinstance(drafts, list) else [drafts]:
                Draft(version=version, **arguments).write(tmp_path / side)
        result = verify_wheels(tmp_path / "new", since=tmp_path / "old", **options)
        found = (each for outcome in result.outcomes for each in outcome.findings)
        own = (each for each in found if each.code.startswith("since-"))
        return sorted({f"{each.severity} {each.code[6:]} {each.path}".strip() for each in own})

    return compare


def wheels(tags, python=None):
    metadata = [f"Requires-Python: {python}"] if python else []
    return [{"tag": tag, "metadata": metadata} for tag in tags.replace("LINUX", LINUX).split()]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("cp311-cp311-LINUX cp311-cp311-win32", "cp311-cp311-LINUX", "platform win32"),
        ("cp311-cp311-LINUX cp312-cp312-LINUX", "cp312-cp312-LINUX", "python cp311"),
        ("cp314-cp314t-LINUX", "cp311-abi3-LINUX", "python cp314t"),
        ("cp310-abi3-LINUX", "cp311-abi3-LINUX", "python cp310"),
        (
            "cp311-abi3-LINUX cp311-abi3-win32",
            "cp311-abi3-LINUX cp312-abi3-win32",
            "platform cp311-win32",
        ),
        ("py3-none-any", "py3-none-LINUX", "platform any"),
        ("py3-none-LINUX", "py3-none-manylinux_2_28_x86_64", "floor manylinux_x86_64"),
        ("py3-none-macosx_11_0_arm64", "py3-none-macosx_14_0_arm64", "floor macosx_arm64"),
        ("py3-none-macosx_10_9_universal2", "py3-none-macosx_11_0_arm64", "platform macosx_x86_64"),
        ("cp311-cp311-LINUX cp312-cp312-LINUX", "cp311-abi3-LINUX", None),
        ("cp311-abi3-LINUX", "cp311-cp311-LINUX cp312-cp312-LINUX", None),
        ("cp311-cp311-win32", "py3-none-any", None),
        ("py3-none-manylinux2014_x86_64", "py3-none-LINUX.manylinux_2_28_x86_64", None),
        ("cp314-cp314-macosx_10_13_x86_64", "cp314-cp314-macosx_10_15_x86_64", None),
        (
            "py3-none-macosx_10_9_universal2",
            "py3-none-macosx_10_9_x86_64 py3-none-macosx_11_0_arm64",
            None,
        ),
    ],
)
def test_who_can_install_it(since, old, new, expected):
    assert since(wheels(old), wheels(new)) == ([f"error {expected}"] if expected else [])


@pytest.mark.parametrize(
    ("old", "new", "has_risen"),
    [
        (">=3.9", ">=3.10", True),
        (">=3.9", ">=3.9.2", True),
        (">=3.9", ">=3.9,<3.13", True),
        (None, ">=3.11", True),
        (None, ">=3.8", False),
        (">=3.9", ">=3.8,<4", False),
    ],
)
def test_requires_python(since, old, new, has_risen):
    found = since(wheels("py3-none-any", old), wheels("py3-none-any", new))
    assert found == ["error floor Requires-Python"] * has_risen


@pytest.mark.parametrize(
    ("lost", "successor", "expected"),
    [
        ("demo/extra.py", None, "error module"),
        ("demo/py.typed", None, "error file"),
        ("demo/data/table.json", None, "error file"),
        ("demo/_extra.py", None, "warning other-file"),
        ("demo/_data/table.json", None, "warning other-file"),
        ("demo/tests/test_it.py", None, "warning other-file"),
        ("demo/speedups.c", None, "warning other-file"),
        ("demo/core.pyi", None, "warning other-file"),
        ("docs/conf.py", None, "warning other-file"),
        ("demo-1.0.data/data/share/demo.1", None, "warning other-file"),
        ("demo/extra.py", "demo/extra/__init__.py", None),
        ("demo/extra.py", "demo-1.1.data/purelib/demo/extra.py", None),
        ("demo/main.3fa2b1c9.js", "demo/main.77aa01ef.js", None),
    ],
)
def test_a_lost_file(since, lost, successor, expected):
    found = since({"files": {lost: ""}}, {"files": {successor: ""} if successor else {}})
    assert found == ([f"{expected} {lost}"] if expected else [])


def test_commands_dependencies_and_growth(since):
    scripts = {"demo-1.0.dist-info/entry_points.txt": "[console_scripts]\ndemo = demo.core:times_1"}
    old = {"files": scripts, "metadata": ["Requires-Dist: a>=1", "Provides-Extra: fast"]}
    lines = ["Requires-Dist: A>=2", "Requires-Dist: b", "Requires-Dist: c; extra == 'x'"]
    new = {"files": {"demo/big": random.Random(0).randbytes(200_000)}, "metadata": lines}
    expected = ["error command demo", "warning dependency [fast]", "warning dependency b"]
    assert since(old, new) == [*expected, "warning size"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("def f(): ...", "", "error api demo.m.f"),
        ("LIMIT = 1", "", "error api demo.m.LIMIT"),
        (
            "class A:\n def f(s): ...\nclass B(A): ...",
            "class A: ...\nclass B(A): ...",
            "error api demo.m.A.f",
        ),
        ("def f(a, b=1): ...", "def f(a): ...", "error api demo.m.f"),
        ("def f(a): ...", "def f(a, b): ...", "error api demo.m.f"),
        ("def f(a, b): ...", "def f(b, a): ...", "error api demo.m.f"),
        ("def f(a): ...", "def f(*, a): ...", "error api demo.m.f"),
        ("def f(**more): ...", "def f(): ...", "error api demo.m.f"),
        ("__all__ = ['f']\nf = 1", "", "error api demo.m.f"),
        ("cache = {}", "", "warning api-unsure demo.m.cache"),
        ("def f(): ...", "def __getattr__(name): ...", "warning api-unsure demo.m.f"),
        ("def f(): ...", "from elsewhere import *", "warning api-unsure demo.m.f"),
        (
            "class A(dict):\n def get(s): ...",
            "class A(dict): ...",
            "warning api-unsure demo.m.A.get",
        ),
        ("def f(): ...", "def f(:", "warning api-unsure demo.m"),
        ("def f(a=1): ...", "def f(a=2, b=3): ...", None),
        ("def f(a, /, *args): ...", "def f(b, /, *rest): ...", None),
        ("class A:\n def f(self): ...", "class A:\n def f(this): ...", None),
        ("class A:\n def __repr__(self): ...", "class A: ...", None),
        ("import os\ndef _f(): ...", "", None),
        ("__all__ = ['f']\nf = g = 1", "__all__ = ['f']\nf = 1", None),
        ("def times_1(x): ...", "from .core import times_1", None),
        ("def times_1(x): ...", "from .core import *", None),
    ],
)
def test_public_names_and_parameters(since, old, new, expected):
    found = since({"files": {"demo/m.py": old}}, {"files": {"demo/m.py": new}})
    assert found == ([expected] if expected else [])


def test_what_a_package_imports_only_to_offer_it_is_public(since):
    text = "from .core import times_1, times_2\nfrom ._m import *\ntimes_2(1)"
    old = {"demo/__init__.py": text, "demo/_m.py": "from typing import Any\ndef f(): ..."}
    found = since({"files": old}, {"files": {"demo/_m.py": ""}})
    assert found == ["error api demo.f", "error api demo.times_1"]


def test_a_compiled_module_is_known_by_its_stub_or_not_at_all(since):
    old = {"demo/a.py": "def f(): ...", "demo/b.pyd": "", "demo/b.pyi": "def f(): ..."}
    new = {"demo/a.pyd": "", "demo/b.pyd": "", "demo/b.pyi": ""}
    assert since({"files": old}, {"files": new}) == ["error api demo.b.f"]


def test_no_code_of_either_release_runs(since, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    files = {"demo/m.py": code + "def f(): ...", "demo.pth": f"import os; {code}"}
    assert since({"files": files}, {"files": files | {"demo/m.py": code}}) == ["error api demo.m.f"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("versions", "severity"),
    [
        (("1.4", "2.0rc1"), "warning"),
        (("0.4", "0.5"), "warning"),
        (("2024.1", "1!1.0"), "warning"),
        (("0.4", "0.4.1"), "error"),
        (("1.4", "1.5"), "error"),
    ],
)
def test_a_version_announces_a_break(since, versions, severity):
    assert since({"files": {"demo/a.py": ""}}, {}, versions) == [f"{severity} module demo/a.py"]


def test_only_the_loss_of_most_modules_outlasts_a_waiver_and_a_major_version(since, tmp_path):
    ignore = '[tool.wheelbench]\nignore = [{ code = "since-*", reason = "a rewrite" }]'
    project = samples.package(tmp_path / "demo", toml=ignore)
    old = {"files": {f"demo/{name}.py": "" for name in "abc"}}
    assert since(old, {}, ("1.0", "2.0"), project=project) == ["error most-modules"]


def test_dropping_tests_is_not_losing_most_modules(since):
    found = since({"files": {f"demo/tests/{name}.py": "" for name in "abcde"}}, {})
    assert {each.split()[0] for each in found} == {"warning"}


def test_each_wheel_is_held_to_that_of_its_own_platform(since):
    def release(on_windows):
        return [{"tag": f"py3-none-{LINUX}"}, {"tag": "py3-none-win32", "files": on_windows}]

    new = [*release({"demo/a.txt": ""}), {"tag": "py3-none-macosx_11_0_arm64"}]
    assert since(release({"demo/a.txt": "", "demo/b.txt": ""}), new) == ["error file demo/b.txt"]


@pytest.mark.parametrize("form", ["json", "html"])
def test_latest_is_the_final_release_before_this_one(tmp_path, index, form):
    index.form = form
    for version in "1.9", "1.10", "1.11", "1.12rc1", "1.12", "2.0":
        Draft(version=version, files={"demo/a.py": ""}).write(index.folder)
    index.facts["demo-1.11-py3-none-any.whl"] = {"yanked": True}
    [outcome] = verify_wheels(Draft(version="1.12").write(tmp_path), since="latest").outcomes
    assert (outcome.status, outcome.reason) == ("failed", "1 error; compared with demo 1.10")
    assert index.downloads == ["demo-1.10-py3-none-any.whl"]


def test_a_first_release_passes_and_says_so(tmp_path, index, cli):
    ran = cli("verify", Draft().write(tmp_path), "--pypi", "--since", "latest", expect=0)
    assert "no earlier release" in ran.stdout


def test_a_release_that_is_only_an_sdist_has_lost_its_wheels(tmp_path, index):
    Draft().write(index.folder)
    result = verify_wheels(Draft(version="1.1").write_sdist(tmp_path), since="Demo == 1")
    assert [each.code for each in result.outcomes[0].findings] == ["since-platform"]


@pytest.mark.parametrize(
    ("old", "words"),
    [
        ("demo==0.8", "no wheel of demo 0.8 on .* The newest with wheels: 0.9"),
        ("demo==one", "not a version"),
        ("other==1.0", "gives no wheel of demo"),
        ("absent", "no wheel, no folder"),
        ("", "no wheel, no folder"),
    ],
)
def test_a_wrong_old_side_is_bad_usage(tmp_path, index, old, words):
    Draft(version="0.9").write(index.folder)
    Draft("other").write(index.folder)
    with pytest.raises(UsageError, match=words):
        verify_wheels(Draft().write(tmp_path), since=old)
