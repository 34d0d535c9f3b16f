import contextlib
import functools
import http.server
import os
import random
import string
import sys
import threading
import zipfile

import pytest

from samples import commit, git, needs_compiler, needs_git, package, write
from wheelbench import Project
from wheelbench.process import Task
from wheelbench.redaction import redact

SECRET = "Zq7madeUpSecret91x"
URL = f"https://user:{SECRET}@example.invalid/simple"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("https://me:pw@host/x", "https://***@host/x"),
        ("git+https://token@host/x.git@v1", "git+https://***@host/x.git@v1"),
        ("https://token:x-oauth-basic@host", "https://***@host"),
        ("https://:pw@host:8080/", "https://***@host:8080/"),
        ("https://me@mail.org:p@ss@host/x", "https://***@host/x"),
        ("https://me:a/b#c?d@host/x", "https://***@host/x"),
        ("https://me@mail.org:a/b@host/x", "https://***@host/x"),
        ("'a@http://me:pw@host/a.whl'", "'a@http://***@host/a.whl'"),
        ("http://a:b@one,http://c:d@two", "http://***@one,http://***@two"),
        ("(https://host/a.whl?token=abc&sig=d%3D).", "(https://host/a.whl?token=***&sig=***)."),
        ("https://host?abc#sha256=12", "https://host?***#sha256=12"),
        ("https://host/#access_token=abc", "https://host/#access_token=***"),
        ("https://host/t/ab-1234-5678/channel", "https://host/t/***/channel"),
        ("https://host/aB3dE6gH9jK2mN5p/simple/", "https://host/***/simple/"),
        ("https://host/ghp_0123456789abcdefghij", "https://host/***"),
        ("https://host/from-the-environment/x", "https://host/***/x"),
        ("https://from-the-environment.host/x", "https://***.host/x"),
        ("https://me:/base64+pw@host/x", "https://***@host/x"),
        (r"https:\/\/me:pw@host\/x", r"https:\/\/***@host\/x"),
        ("HTTPS_PROXY=me:pw@proxy:3128", "HTTPS_PROXY=***@proxy:3128"),
        ("u=https%3A%2F%2Fme%3Apw%40host", "u=https%3A%2F%2F***@host"),
    ],
)
def test_a_secret_is_masked_in_every_position(text, masked, monkeypatch):
    monkeypatch.setenv("INDEX_TOKEN", "from-the-environment")
    assert redact(text) == masked
    assert redact(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "git+ssh://git@host/a/b.git@0123456789abcdef0123456789abcdef01234567#egg=b&subdirectory=c",
        "git+https://host:8443/a.git@main",
        "http://[::1]:80/a@b",
        "file:///home/me@work/a.whl",
        "https://docs.pytest.org/en/stable/how-to/capture-warnings.html#resource-warnings",
        "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/config.json",
        "Is it at https://example.org? Ask me@example.org.",
    ],
)
def test_a_url_with_no_secret_stays(text):
    assert redact(text) == text


def test_no_random_password_survives():
    chance = random.Random(14)
    for _ in range(2000):
        noise = ["".join(chance.choices(string.punctuation, k=chance.randrange(3))) for _ in "abc"]
        password = f"p{noise[0]}SECRET{noise[1].replace('@', '')}"
        if "@" in noise[0] and "/" in password.partition("@")[2]:
            continue  # No parser takes what follows `@…/` for a password.
        text = f"{noise[2]}https://user:{password}@host/a{noise[2]}"
        assert "SECRET" not in redact(text), text


def test_the_environment_is_read_once_however_many_urls_there_are(monkeypatch):
    reads = []
    monkeypatch.setattr(os.environ, "copy", lambda: reads.append(1) or {})
    redact(f"{URL} " * 100)
    assert len(reads) == 1


def test_a_url_that_arrives_in_pieces_is_masked_in_the_log(tmp_path):
    with Task(tmp_path / "log", 60) as task:
        code = f"import time; print({URL[:18]!r}, end='', flush=True); time.sleep(1.5)\n"
        write(tmp_path, {"slow.py": f"{code}print({URL[18:]!r})"})
        assert task.run("printing", [sys.executable, tmp_path / "slow.py"]).split() == [redact(URL)]
    assert SECRET[5:] not in (tmp_path / "log").read_text()


@needs_compiler
@needs_git
def test_no_output_holds_a_password(tmp_path, cli, monkeypatch):
    project = tmp_path / "project"
    helper = package(tmp_path / "helper", "helper")
    wheel = helper / ".wheelbench/wheels" / Project(helper).build().outcomes[0].wheel
    workload = """\
import os, pytest
@pytest.mark.parametrize("url", [os.environ["PRIVATE_INDEX"]])
def test_parse(benchmark, url):
    benchmark.pedantic(url.split, rounds=3)
"""
    files = {
        "hook.py": "import os; print(os.environ['PRIVATE_INDEX'])",
        "benchmarks/test_speed.py": workload,
    }
    settings = '[tool.wheelbench]\nold-cpus = { x86_64 = "", aarch64 = "" }'
    commit(package(project, native=True, builds_with=["helper"], files=files, toml=settings))
    git(project, "commit", "--allow-empty", "--message", f"Use {URL}")
    monkeypatch.setenv("PRIVATE_INDEX", URL)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project / ".wheelbench/summary.md"))
    with serving(wheel.parent) as address:
        write(tmp_path, {"override.txt": f"helper @ http://me:{SECRET}@{address}/{wheel.name}"})
        monkeypatch.setenv("UV_OVERRIDE", str(tmp_path / "override.txt"))
        runs = [cli("bench", "--record", cwd=project, expect=0)]
        monkeypatch.setenv("CIBW_TEST_COMMAND", f"echo {URL} && exit 1")
        runs.append(cli("run", "--format", "json", cwd=project, expect=1))
    for form in "text", "markdown", "github":
        runs.append(cli("report", "--format", form, cwd=project, expect=1))
    runs.append(cli("compare", URL, ".", cwd=project, expect=2))
    runs.append(cli("build", "--builder", URL, cwd=project, expect=2))
    runs.append(cli("init", "--source", f"git+{URL}", cwd=project, expect=0))

    outputs = {f"run {n}": ran.stdout + ran.stderr for n, ran in enumerate(runs)}
    for path in [*project.glob(".wheelbench/**/*"), *project.glob(".github/**/*")]:
        if path.suffix == ".whl":
            with zipfile.ZipFile(path) as archive:
                outputs["sbom"] = archive.read("demo-1.0.dist-info/sboms/wheelbench.cdx.json")
        elif path.is_file():
            outputs[path] = path.read_bytes()
    assert [name for name, text in outputs.items() if SECRET in str(text)] == []
    assert b"helper==1.0" in outputs["sbom"]
    assert list(project.glob(".wheelbench/results/*/*-*.json"))
    assert "https://***@example.invalid" in runs[1].one("test")["log_tail"]


@contextlib.contextmanager
def serving(folder):
    pages = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), pages) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()
