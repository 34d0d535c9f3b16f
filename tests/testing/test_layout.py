import pytest

from samples import package
from wheelbench import Project
from wheelbench.target import host_target
from wheelbench.testing.layout import complete_options, find_tests
from wheelbench.workspace import load_workspace
from wheelbench.workspace.cibw import Configuration


def read(folder, files):
    return load_workspace(package(folder, files=files)).named("demo")


@pytest.mark.parametrize(
    ("names", "folders"),
    [
        (["test/test_a.py"], ["test"]),
        (["tests/test_a.py", "test/data.py", "src/demo/tests/test_a.py"], ["tests"]),
        (["tests/data.json", "flat/__init__.py", "flat/tests/test_a.py"], ["flat/tests"]),
        (
            ["src/demo/tests/tests/test_a.py", "src/demo/io/test/test_a.py"],
            ["src/demo/io/test", "src/demo/tests"],
        ),
        (["testing/test_a.py", "python/tests/data.py"], ["testing"]),
        (["vendor/crate/tests/run.py", "src/demo/testsuite/a.py", "src/demo/tests.py"], []),
    ],
)
def test_tests_are_found_where_projects_keep_them(tmp_path, names, folders):
    assert find_tests(read(tmp_path, dict.fromkeys(names, ""))) == folders


def test_a_requirements_file_gives_packages_but_never_the_source(tmp_path):
    listed = "# Tools\nsix  # old\n-e .\ndemo\nidna==3.7 \\\n  --hash=sha256:0\n-r ../tools.txt\n"
    files = {"test/test_a.py": "", "test/requirements.txt": listed, "requirements.txt": "sphinx"}
    demo = read(tmp_path, {**files, "tools.txt": "cython\n-r test/requirements.txt\n-r gone.txt"})
    options = complete_options(demo, Configuration(demo).test_options(host_target()))
    assert options.requires == ("pytest", "six", "idna==3.7", "cython")


@pytest.mark.usefixtures("own_cache")
def test_tests_within_a_package_run_on_the_wheel_whether_it_ships_them_or_not(tmp_path):
    check = "from {} import NAME\ndef test_it():\n    assert NAME == 'wheel'"
    files = {
        "hook.py": "files['demo/__init__.py'] = b'NAME = \"wheel\"'\n"
        "del files['demo/io/tests/__init__.py'], files['demo/io/tests/test_left_out.py']",
        "src/demo/tests/__init__.py": "",
        "src/demo/tests/test_shipped.py": check.format(".."),
        "src/demo/io/__init__.py": "",
        "src/demo/io/tests/__init__.py": "",
        "src/demo/io/tests/test_left_out.py": check.format("..."),
        "src/demo/io/test/test_in_no_package.py": check.format("demo"),
    }
    outcome = Project(package(tmp_path, files=files)).test().outcomes[-1]
    assert (outcome.status, outcome.reason) == ("passed", "3 passed"), outcome.log_tail
