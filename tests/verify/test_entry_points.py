"""Entry points parse and lead somewhere."""

import pytest

from forge import Draft
from verify.samples import INFO, codes

ERROR = "metadata-entry-point"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[console_scripts]\na = demo.core:times_1\nA = demo : a.b [x, y]", ""),
        ("[plugins]\r\n  name: odd = demo.core\r\n", ""),
        ("[console_scripts]\nserve = http.server:test", ""),
        ("a = demo:main", ERROR),
        ("[console_scripts]\na demo:main", ERROR),
        ("[console_scripts]\na = demo:main\na = demo:other", ERROR),
        ("[console_scripts]\na = demo", ERROR),
        ("[console_scripts]\na = demo:main()", ERROR),
        ("[console_scripts]\n../a = demo:main", ERROR),
        ("[gui_scripts]\na = demo.gone:main", ERROR),
        ("[console_scripts]\na = other:main", ERROR),
        ("[plugins]\na = demo.gone", "metadata-dubious"),
    ],
)
def test_each_wrong_entry_point_has_its_code(text, expected):
    assert codes(Draft(files={f"{INFO}/entry_points.txt": text})) == expected


def test_a_script_may_run_a_dependency():
    files = {f"{INFO}/entry_points.txt": "[console_scripts]\na = other:main"}
    assert codes(Draft(files=files, metadata=["Requires-Dist: other"])) == ""


@pytest.mark.parametrize(
    ("path", "target", "expected"),
    [
        ("demo/2fa.py", "demo.2fa:main", ERROR),
        ("demo/cli/readme.txt", "demo.cli:main", ERROR),
        ("demo/cli/main.py", "demo.cli:main.run", ""),
        ("demo-1.0.data/scripts/tool.py", "tool:main", "metadata-dubious"),
        ("demo-1.0.data/data/tool.py", "tool:main", ERROR),
        ("demo-1.0.data/scripts/a", "demo:main", ERROR),
    ],
)
def test_a_script_can_be_installed_and_can_import_its_target(path, target, expected):
    files = {f"{INFO}/entry_points.txt": f"[console_scripts]\na = {target}", path: ""}
    assert codes(Draft(files=files)) == expected


def test_a_dependency_may_add_a_module_to_a_namespace():
    files = {f"{INFO}/entry_points.txt": "[console_scripts]\na = space.cli:main"}
    files["space/__init__.py"] = "__path__ = pkgutil.extend_path(__path__, __name__)"
    assert codes(Draft(files=files, metadata=["Requires-Dist: space-cli"])) == ""
    assert codes(Draft(files=files)) == ERROR
