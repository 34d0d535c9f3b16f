import pytest

from forge import Draft
from samples import EXTENSION, edit, needs_compiler, package, write
from wheelbench import Project
from wheelbench.build.left_out import left_out_files
from wheelbench.workspace import load_workspace

pytestmark = pytest.mark.usefixtures("own_cache")


def sdist_of(result):
    [outcome] = [each for each in result.outcomes if each.target == "sdist"]
    return outcome.status, [(each.code, each.path) for each in outcome.findings]


def test_the_sdist_is_verified_and_compared_with_the_wheel_from_the_cache_too(tmp_path):
    project = package(tmp_path)
    assert sdist_of(Project(project).verify()) == ("passed", [])
    edit(
        project / "sample_backend.py",
        "metadata())\n        archive",
        "metadata()) - 24\n        archive",
    )
    for is_cached in False, True:
        result = Project(project).verify()
        assert any(each.cached for each in result.outcomes) == is_cached
        assert sdist_of(result) == ("failed", [("sdist-wheels", "PKG-INFO")])


def test_a_file_that_the_build_needs_and_the_sdist_lacks_is_named(tmp_path):
    files = {"hook.py": "open('not-in-sdist/a table.txt')", "not-in-sdist/a table.txt": ""}
    result = Project(package(tmp_path, files=files | {"not-in-sdist/other.txt": ""})).verify()
    [build] = [each for each in result.outcomes if each.step == "build"]
    assert build.reason.endswith("the sdist lacks not-in-sdist/a table.txt, which the build needs")
    assert sdist_of(result) == ("failed", [("sdist-missing-file", "not-in-sdist/a table.txt")])


@needs_compiler
def test_a_header_that_only_before_build_brings_back_is_named(tmp_path):
    source = f'#include "../../not-in-sdist/a.h"\n{EXTENSION}'
    files = {"src/demo/_native.c": source, "not-in-sdist/a.h": "", "not-in-sdist/b.h": ""}
    toml = '[tool.cibuildwheel]\nbefore-build = "python -V"'
    result = Project(package(tmp_path, native=True, toml=toml, files=files)).verify()
    assert sdist_of(result) == ("passed", [("sdist-dubious", "not-in-sdist/a.h")])


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("src/a.c:1:10: fatal error: lib.h: No such file or directory", "include/lib.h"),
        ("src/a.c:1:10: fatal error: 'lib.h' file not found", "include/lib.h"),
        ("a.c(1): fatal error C1083: Cannot open include file: 'include\\lib.h'", "include/lib.h"),
        ("FileNotFoundError: [Errno 2] No such file: '/tmp/x/demo-1.0/VERSION'", "VERSION"),
        ("ModuleNotFoundError: No module named 'tools.steps'", "tools/steps.py"),
        ("CMake Error at x:3 (add_library):\n  Cannot find source file:\n\n    b.c\n", "src/b.c"),
        ('CMake Error at x:3:\n  given source "tools" which is not an\n  existing', "tools"),
        ("meson.build:5:3: ERROR: File src/b.c does not exist.", "src/b.c"),
        ("src/a.c:1:10: fatal error: zlib.h: No such file or directory", None),
        ("warning: no files found matching 'VERSION', file not found", None),
        ("error: the tools were not found\ncompiling src/b.c", None),
    ],
)
def test_each_tools_complaint_is_understood(tmp_path, log, expected):
    names = "include/lib.h", "VERSION", "tools/steps.py", "src/a.c", "src/b.c"
    project = write(package(tmp_path / "demo"), dict.fromkeys(names, ""))
    sdist = Draft().write_sdist(tmp_path, {"src/a.c": ""})
    found = left_out_files(log, load_workspace(project).named("demo"), sdist)
    assert found == ([expected] if expected else [])
