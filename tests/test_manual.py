"""The manual's examples run, its commands and settings exist, and its links lead somewhere."""

import ast
import base64
import io
import re
import shlex
import shutil
import sys
import textwrap
import tomllib
from importlib.metadata import entry_points
from pathlib import Path
from pydoc_data.topics import topics

import pytest

import measured
from samples import git, needs_git, package, write
from wheelbench.cli.arguments import make_parser

ROOT = Path(__file__).parents[1]
PATTERNS = "*.md", "docs/*.md", "packages/*/README.md", "packages/*/docs/*.md"
PAGES = sorted(path.relative_to(ROOT).as_posix() for each in PATTERNS for path in ROOT.glob(each))
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, *languages):
    found = FENCE.findall(text_of(page))
    return [textwrap.dedent(code) for language, code in found if language in languages]


def commands(page, program):
    lines = "".join(blocks(page, "", "sh")).replace("\\\n", "").splitlines()
    ours = [line for line in lines if line.startswith(f"{program} ") and "[" not in line]
    return [shlex.split(line, comments=True)[1:] for line in ours]


def run_python(page, names):
    """A comment that is a literal, after an expression, is the value that it must have."""
    assert blocks(page, "python")
    for code in blocks(page, "python"):
        for statement in ast.parse(code).body:
            source = ast.get_source_segment(code, statement)
            comment = code.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
            if isinstance(statement, ast.Expr) and re.match(r"""[\d'"[(]""", comment):
                assert eval(source, names) == ast.literal_eval(comment), source
            else:
                exec(source, names)


def run_commands(page, program):
    (script,) = entry_points(group="console_scripts", name=program)
    main = script.load()
    assert commands(page, program)
    for arguments in commands(page, program):
        expanded = [str(path) for each in arguments for path in expand(each)]
        assert main(expanded) == 0, arguments


def expand(word):
    return sorted(Path().glob(word)) if "/*" in word else [word]


def from_hub(model, name):
    hub = pytest.importorskip("huggingface_hub")
    try:
        return hub.hf_hub_download(model, name)
    except Exception as error:
        pytest.skip(f"{model} cannot be downloaded: {error}")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCE.sub("", text_of(page))):
        name, _, anchor = target.partition("#")
        path = (ROOT / page).parent / name if name else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_wheelbench_command_is_understood():
    everything = [each for page in PAGES for each in commands(page, "wheelbench")]
    assert len(everything) > 25
    for arguments in everything:
        assert make_parser().parse_args(arguments).handler


def test_every_setting_is_accepted(cli, tmp_path):
    examples = [each for page in PAGES for each in blocks(page, "toml")]
    settings = [each for each in examples if "wheelbench" in tomllib.loads(each).get("tool", {})]
    assert len(settings) > 2
    for index, example in enumerate(settings):
        cli("plan", package(tmp_path / str(index), toml=example), expect=0)


@needs_git
def test_the_readme_and_the_reference_work_on_a_project(cli, folder):
    project = measured.project(folder / "path/to/project")
    measured.committed(project)
    git(project, "branch", "--move", "main")
    cli("build", "--out", "dist", cwd=project, expect=0)
    for arguments in commands("README.md", "wheelbench"):
        # The cross builds, the gate and the index have tests of their own.
        if {"--target", "compare", "--since"}.isdisjoint(arguments):
            cli(*arguments, cwd=project, expect=0)
    shutil.copytree(project / "dist", folder / "dist")
    run_python("docs/reference.md", {})


def test_the_tokenizer_readme_runs(folder):
    tokenizers = pytest.importorskip("spoke_tokenizers")
    pytest.importorskip("IPython")
    gpt2 = from_hub("openai-community/gpt2", "tokenizer.json")
    text = topics["specialnames"]
    write(folder, dict.fromkeys(["a.txt", "b.txt", "corpus/a.txt"], text))
    ranks = (f"{base64.b64encode(bytes([byte])).decode()} {byte}\n" for byte in range(256))
    write(folder, {"ranks.tiktoken": "".join(ranks)})
    shutil.copy(gpt2, folder)
    page = "packages/tokenizers/README.md"
    old = new = tokenizers.Tokenizer.from_file(gpt2)
    run_python(page, {"old": old, "new": new, "text": text[:200]})
    run_commands(page, "spoke-tokenizers")


def test_the_knockout_readme_runs(folder):
    pytest.importorskip("spoke_knockout")
    pytest.importorskip("transformers")
    shutil.copy(from_hub("openai-community/gpt2", "tokenizer.json"), folder)
    stems = "load lock pack wind fold seal".split()
    lexicon = "".join(f"un{stem}s\tun @@{stem} @@s\t110\n" for stem in stems)
    write(folder, dict.fromkeys(["eng.word.dev.tsv", "eng.word.test.gold.tsv"], lexicon))
    run_commands("packages/knockout/README.md", "spoke-knockout")
    run_python("packages/knockout/README.md", {})


def test_the_runtime_pages_run(folder, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("What is the capital of France?\n"))
    pytest.importorskip("spoke_runtime")
    pytest.importorskip("llguidance")
    from_hub("HuggingFaceTB/SmolLM2-135M-Instruct", "config.json")
    run_commands("packages/runtime/README.md", "spoke-runtime")
    run_python("packages/runtime/README.md", {})
    run_python("packages/runtime/docs/generation.md", {})
