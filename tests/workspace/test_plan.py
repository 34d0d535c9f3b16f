import pytest

from samples import commit, edit, git, monorepo, needs_git, package, write
from wheelbench import Options, Project, UsageError
from wheelbench.target import host_target

pytestmark = pytest.mark.usefixtures("own_cache")


def planned(folder, **options):
    return [
        (job.package.name, str(job.target)) for job in Project(folder, Options(**options)).plan()
    ]


def test_the_cibuildwheel_table_is_the_list_of_targets(tmp_path):
    table = """
[tool.cibuildwheel]
build = "cp3{10,12}-*"
skip = ["*musllinux*", "*-win32"]
macos.archs = ["universal2"]
"""
    package(tmp_path, native=True, toml=table)
    assert {target for _, target in planned(tmp_path)} == {
        "cp312-manylinux_x86_64",
        "cp312-manylinux_aarch64",
        "cp312-win_amd64",
        "cp312-win_arm64",
        "cp312-macosx_universal2",
    }


def test_a_pure_package_has_one_job_for_all_its_targets(tmp_path):
    [job] = Project(package(tmp_path), Options(targets=["cp312-win_*"])).plan()
    assert str(job.target) == "any"
    assert list(map(str, job.tested_on)) == ["cp312-win_amd64", "cp312-win_arm64"]


def test_targets_may_be_repeated_and_in_any_letter_case(tmp_path):
    package(tmp_path, native=True)
    chosen = planned(tmp_path, targets=["CP312-WIN_AMD64", "cp313-win32 host"])
    assert {target for _, target in chosen} == {
        "cp312-win_amd64",
        "cp313-win32",
        str(host_target()),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"packages": ["dmeo"]}, "Did you mean 'demo'"),
        ({"targets": ["cp312-manylinux_aarch46"]}, "Did you mean 'cp312-manylinux_aarch64'"),
        ({"targets": ["cp312-*", "*-win_amd46"]}, r"Did you mean '\*-win_amd64'"),
        ({"targets": ["cp310-win32"]}, "left out by requires-python"),
        ({"targets": [""]}, "selects nothing"),
        ({"packages": "demo"}, "takes a list"),
        ({"builder": "lokal"}, "Did you mean 'local'"),
    ],
)
def test_a_mistyped_selection_gets_the_right_one(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        planned(package(tmp_path, native=True), **options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('test-comand = "x"', "Perhaps you meant 'test-command'"),
        ('build = "pc312-*"', "Every target is left out"),
        ('archs = ["x68_64"]', "Invalid architecture"),
        ("linux = 3", "cibuildwheel's options"),
    ],
)
def test_a_fault_in_the_cibuildwheel_table_is_named_with_its_file(tmp_path, table, message):
    package(tmp_path, native=True, toml=f"[tool.cibuildwheel]\n{table}")
    with pytest.raises(UsageError, match=message) as raised:
        planned(tmp_path)
    assert "pyproject.toml" in str(raised.value)


def test_a_members_folder_selects_that_package(tmp_path):
    package(monorepo(tmp_path) / "packages/a", "a")
    assert planned(package(tmp_path / "packages/b", "b", needs=["a"])) == [("b", "any")]


@needs_git
class TestChangedSince:
    @pytest.fixture
    def root(self, tmp_path):
        monorepo(tmp_path)
        inputs = '[tool.wheelbench]\nbuild-inputs = ["../../cmake/**"]'
        commands = '[tool.cibuildwheel]\ntest-command = "pytest {project}/tests"'
        package(tmp_path / "packages/core", "core", toml=inputs)
        package(tmp_path / "packages/core-app", "app", needs=["core"])
        package(tmp_path / "packages/plugin", "plugin", builds_with=["app"])
        package(tmp_path / "packages/other", "other", toml=commands)
        commit(tmp_path)
        git(tmp_path, "tag", "base")
        return tmp_path

    @pytest.mark.parametrize(
        ("path", "names"),
        [
            ("README.md", set()),
            ("packages/core/src/größe neu.py", {"core", "app", "plugin"}),
            ("packages/core-app/new.py", {"app", "plugin"}),
            ("cmake/deep/flags.cmake", {"core", "app", "plugin"}),
            ("tests/test_new.py", {"other"}),
            ("manifests/other.toml", {"other"}),
            (".github/workflows/wheels.yml", {"core", "app", "plugin", "other"}),
        ],
    )
    def test_changed_packages_and_their_dependents_are_kept(self, root, path, names):
        write(root, {path: "# new\n"})
        assert {name for name, _ in planned(root, changed_since="base")} == names
        commit(root)
        assert {name for name, _ in planned(root, changed_since="base")} == names

    @pytest.mark.parametrize(
        ("files", "kept"),
        [
            ({"setup.py": "HERE = Path(__file__).parent"}, []),
            ({"MANIFEST.in": "include ../../shared/*.py"}, ["shared/x.py"]),
            ({"CMakeLists.txt": "add_subdirectory(${HERE}/../plugin p)"}, ["packages/plugin/x.py"]),
            (
                {"setup.py": "import paths", "paths.py": "TOP = Path(__file__).parents[2]"},
                ["shared/x.py", "packages/plugin/x.py"],
            ),
        ],
    )
    def test_a_package_that_may_reach_a_changed_file_is_kept(self, root, files, kept):
        commit(write(root / "packages/other", files).parent.parent)
        for path in "shared/x.py", "packages/plugin/x.py":
            write(root, {path: ""})
            assert (("other", "any") in planned(root, changed_since="HEAD")) is (path in kept)
            commit(root)

    def test_a_file_that_a_build_was_seen_to_read_keeps_its_package(self, root, own_cache):
        backend = root / "packages/other/sample_backend.py"
        edit(backend, 'started("sdist")', 'open(("." * 2 + "/") * 2 + "notes").close()')
        commit(write(root, {"notes": "1"}))
        assert Project(root, Options(packages=["other"])).build().ok
        assert planned(write(root, {"notes": "2"}), changed_since="HEAD") == [("other", "any")]

    def test_a_moved_file_changes_both_packages(self, root):
        git(root, "mv", "packages/other/src/other/__init__.py", "packages/plugin/moved.py")
        assert {name for name, _ in planned(root, changed_since="base")} == {"other", "plugin"}

    def test_a_package_whose_tests_use_the_changed_one_is_kept(self, root):
        edit(root / "packages/other/pyproject.toml", "test-c", 'test-requires = ["plugin"]\ntest-c')
        commit(root)
        write(root, {"packages/plugin/new.py": ""})
        assert {name for name, _ in planned(root, changed_since="HEAD")} == {"other", "plugin"}

    def test_an_unknown_revision_is_an_error(self, root):
        with pytest.raises(UsageError, match="'--output=x'"):
            planned(root, changed_since="--output=x")
