import random
from pathlib import Path

import pytest

import samples
from verify.native import elf, macho, pe
from wheelbench import init_project, update_manifests, verify_wheels
from wheelbench.errors import UsageError
from wheelbench.manifest.contract import read_contract

FILES = 'version = 1\nfiles = ["demo/__init__.py", "demo/core.py", {}]\n'
LINUX = "cp312-cp312-manylinux_2_28_x86_64"


def test_missing_and_unexpected_files_are_errors(project):
    project.write_contract(FILES.format('"demo/gone.py", "demo/*.json"'))
    project.add_wheel(files={"demo/secret.env": ""})
    assert project.breaches() == [
        ("missing-file", "demo/gone.py"),
        ("missing-file", "demo/*.json"),
        ("unexpected-file", "demo/secret.env"),
    ]
    assert {each.severity for each in project.findings()} == {"error"}


def test_one_contract_serves_every_python_platform_and_version(project):
    project.write_contract(FILES.format('"demo/_x.{ext}", "{data}/scripts/tool"'))
    for version, tag, suffix in [
        ("1.0", LINUX, "cpython-312-x86_64-linux-gnu.so"),
        ("1.1", "cp312-abi3-macosx_11_0_arm64", "abi3.so"),
        ("2.0", "cp311-cp311-win_amd64", "cp311-win_amd64.pyd"),
        ("2.1", "cp312-abi3-win32", "pyd"),
    ]:
        files = {f"demo/_x.{suffix}": "", f"demo-{version}.data/scripts/tool": ""}
        files[f"demo-{version}.dist-info/DELVEWHEEL"] = ""
        project.add_wheel(tag, files, version=version)
    assert project.breaches() == []


def test_a_table_applies_to_the_platforms_that_its_key_matches(project):
    table = '[platforms."win*"]\nfiles = ["demo/w.py"]\noptional-files = ["demo/o.py"]'
    project.write_contract(FILES.format("") + table)
    assert project.breaches(project.add_wheel("py3-none-win32")) == [("missing-file", "demo/w.py")]
    both = {"demo/w.py": "", "demo/o.py": ""}
    assert project.breaches(project.add_wheel("py3-none-win_arm64", both)) == []
    assert len(project.breaches(project.add_wheel(LINUX, both))) == 2


def test_only_a_star_is_a_wildcard(project):
    project.write_contract(FILES.format('"demo/[id]*.js"'))
    project.add_wheel(files={"demo/[id]-1.js": "", "demo/i.js": ""})
    assert project.breaches() == [("unexpected-file", "demo/i.js")]


def test_linked_and_bundled_libraries_need_to_be_allowed_but_not_the_projects_own(project):
    bundled = "libz-0123abcd.so.1.3.1"
    files = {f"demo.libs/{bundled}": elf(soname=bundled), "demo/libown.so": elf()}
    files["demo/_x.so"] = elf(needed=[bundled, "libown.so", "libssl.so.3"])
    project.add_wheel(LINUX, files)
    contract = FILES.format('"demo/_x.{ext}", "demo/libown.so"')
    project.write_contract(contract + "libraries = []")
    assert project.breaches() == [("library", "demo/_x.so")] * 2
    project.write_contract(contract + 'libraries = ["libz.so.1"]')
    [finding] = project.findings()
    assert "libssl.so.3" in finding.message
    project.write_contract(contract + 'libraries = ["libz.so.1", "libssl.*"]')
    assert project.breaches() == []


def test_a_library_is_known_by_its_name_on_macos_and_windows(project):
    project.write_contract('version = 1\nlibraries = ["libz.1.dylib", "kernel32.dll"]')
    needed = ["/usr/lib/libz.1.2.11.dylib", "/usr/lib/libxml2.2.dylib"]
    project.add_wheel("py3-none-macosx_11_0_arm64", {"demo/_x.so": macho(needed=needed)})
    imports = {name: ["f"] for name in ("KERNEL32.dll", "python312.dll", "WS2_32.dll")}
    project.add_wheel("py3-none-win_amd64", {"demo/_x.pyd": pe(imports=imports)})
    linked = [each.message.partition(",")[0] for each in project.findings()]
    assert linked == ["It links libxml2.2.dylib", "It links ws2_32.dll"]


def test_a_repair_tools_folder_hides_nothing(project):
    project.write_contract(FILES.format("") + 'libraries = ["MSVCP140.dll"]')
    names = f"msvcp140-{'0' * 32}.dll", "unused.dll", "notes.txt", ".load-order-demo-1.0"
    project.add_wheel("py3-none-win_amd64", {f"demo.libs/{name}": "" for name in names})
    assert project.breaches() == [
        ("unexpected-file", "demo.libs/notes.txt"),
        ("library", "demo.libs/unused.dll"),
    ]


@pytest.mark.parametrize(
    ("platform", "built_by", "expected"),
    [
        ("manylinux2014_x86_64", None, None),
        ("manylinux_2_5_x86_64", ("local", "zig"), None),
        ("manylinux_2_17_x86_64.manylinux_2_28_x86_64", None, None),
        ("manylinux_2_28_x86_64", None, "floor"),
        ("manylinux_2_28_x86_64", ("local", "zig"), "floor"),
        ("manylinux_2_28_aarch64", None, None),
        ("linux_x86_64", None, "floor"),
        ("manylinux_2_34_x86_64", ("local", "host"), "host-floor"),
        ("manylinux_2_5_x86_64", ("local", "host"), "host-floor"),
        ("macosx_10_15_x86_64", None, None),
        ("macosx_11_0_arm64", ("cibuildwheel", "host"), None),
        ("macosx_14_0_arm64", ("cibuildwheel", "host"), "floor"),
    ],
)
def test_the_floor(project, platform, built_by, expected):
    project.write_contract(
        'version = 1\n[platforms."manylinux_*"]\nfloor = "2.17"\n'
        '[platforms.manylinux_aarch64]\nfloor = "2.28"\n[platforms."macosx_*"]\nfloor = "11"\n'
    )
    project.add_wheel(f"py3-none-{platform}", built_by=built_by)
    assert project.breaches() == ([(expected, "")] if expected else [])


def test_the_budget_is_for_the_wheels_file(project):
    project.write_contract("version = 1\nmax-size-mb = 0.01")
    assert project.breaches(project.add_wheel(files={"demo/a": bytes(100_000)})) == []
    noise = random.Random(0).randbytes(10_000)
    assert project.breaches(project.add_wheel(files={"demo/a": noise})) == [("size", "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("files = []", "'version' is missing"),
        ("version = 2\nnovelty = 1", "Upgrade wheelbench"),
        ("version = 1\nlibrarys = []", "Did you mean 'libraries'"),
        ("version = 1\nfiles = 'a'", "files must be a list"),
        ("version = 1\nmax-size-mb = nan", "above 0"),
        ("version = 1\nfloor = '2.17'", "belongs in a table"),
        ("version = 1\n[platforms.manylinux_x86-64]", "Did you mean 'manylinux_x86_64'"),
        ("version = 1\n[platforms.win32]\nflor = '6'", "Did you mean 'floor'"),
        ("version = 1\n[platforms.macosx_arm64]\nfloor = 11.0", "must be a string"),
        ("version = 1\n[platforms.macosx_arm64]\nfloor = 'Big Sur'", "such as"),
        ("version = 1\n[platforms.'*_x86_64']\nfloor = '2.17'", "just one of these"),
        ("version = [", "not valid TOML"),
    ],
)
def test_a_faulty_contract_is_named_with_its_fault(project, text, message):
    project.write_contract(text)
    with pytest.raises(UsageError, match=message) as caught:
        project.findings(project.add_wheel())
    assert "demo.toml" in str(caught.value)


def test_a_contract_is_found_under_any_spelling_and_a_typo_is_refused(project):
    samples.edit(
        project.folder / "pyproject.toml",
        "[project]",
        '[tool.wheelbench]\nmanifests = "c"\n[project]',
    )
    samples.write(project.folder, {"c/Demo.toml": "\ufeffversion = 1\r\nfiles = []\r\n"})
    assert len(project.breaches(project.add_wheel())) == 2
    (project.folder / "c/Demo.toml").rename(project.folder / "c/demmo.toml")
    with pytest.raises(UsageError, match="Did you mean 'demo'"):
        project.findings()


@pytest.mark.parametrize("name", ["contract", "manifests"])
def test_a_setting_that_names_no_folder_is_refused_until_update_creates_it(project, name):
    wheel = project.add_wheel()
    assert project.breaches(wheel) == []
    table = f'[tool.wheelbench]\nmanifests = "{name}"\n[project]'
    samples.edit(project.folder / "pyproject.toml", "[project]", table)
    with pytest.raises(UsageError, match=r"pyproject\.toml: .*manifests: there is no folder"):
        project.findings()
    update_manifests(project.folder, wheels=project.wheels)
    assert project.breaches(wheel) == []


def test_a_file_in_place_of_the_folder_is_refused(project):
    samples.write(project.folder, {"manifests": ""})
    with pytest.raises(UsageError, match="manifests is a file"):
        init_project(project.folder, "wheelbench")


def test_a_contract_of_no_package_is_refused_but_other_files_may_lie_there(project):
    project.add_wheel()
    others = {"manifests/chart.toml": 'version = 3\nkind = "x"', "manifests/notes.toml": "["}
    samples.write(project.folder, others)
    assert project.breaches() == []
    samples.write(project.folder, {"manifests/former-name.toml": FILES.format("")})
    with pytest.raises(UsageError, match=r"former-name\.toml is named after no package"):
        project.findings()


def test_the_first_draft_is_not_red_and_is_not_met_either(project):
    init_project(project.folder, "wheelbench", build=False)
    wheel = project.add_wheel()
    assert project.breaches() == [("empty", "")]
    assert verify_wheels(wheel, project=project.folder).ok
    assert not verify_wheels(wheel, project=project.folder, strict=True).ok


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('files = ["*"]\nlibraries = ["*"]\n[platforms.any]', [("empty", "warning")]),
        ("[platforms.win32]\nmax-size-mb = 1", [("no-terms", "error")]),
        ("max-size-mb = 1\n[platforms.win32]\nlibraries = []", []),
        ('files = ["*", "demo/core.py"]', []),
    ],
)
def test_a_contract_that_no_wheel_of_the_platform_could_break_is_not_met(project, text, expected):
    project.write_contract(f"version = 1\n{text}")
    project.add_wheel()
    found = [(each.code.removeprefix("manifest-"), each.severity) for each in project.findings()]
    assert found == expected


def test_this_repositorys_contract_states_everything_for_all_eight_platforms():
    contract = read_contract(Path(__file__).parents[2] / "manifests" / "spoke-tokenizers.toml")
    linux = [f"{libc}linux_{cpu}" for libc in ("many", "musl") for cpu in ("x86_64", "aarch64")]
    for platform in [*linux, "macosx_x86_64", "macosx_arm64", "win_amd64", "win_arm64"]:
        terms = contract.terms_for(platform)
        assert all([terms.files, terms.libraries, terms.max_size_mb])
        assert terms.floor or platform.startswith("win")
