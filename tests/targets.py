"""Write projects with a ready wheel for any target, and say what this machine can run."""

import functools
import json
import shutil
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

import psutil
import pytest

import samples
from forge import Draft
from wheelbench.target import host_target

HOST = str(host_target())
ARM = "cp312-manylinux_aarch64"
WINDOWS = "cp312-win_amd64"
_TAGS = {ARM: "py3-none-manylinux_2_17_aarch64", WINDOWS: "py3-none-win_amd64"}


def _needs(program):
    usable = host_target().platform == "manylinux_x86_64" and find_spec("rattler")
    reason = f"this needs x86_64 Linux, the zig extra and {program}"
    return pytest.mark.skipif(not (usable and shutil.which(program)), reason=reason)


needs_arm = _needs("qemu-aarch64")
needs_old_x86 = _needs("qemu-x86_64")
needs_wine = _needs("wine")


def draft(target, name="demo", files=None, metadata=()):
    tag = _TAGS.get(target, f"py3-none-linux_{host_target().architecture}")
    return Draft(name, tag=tag, files=files, metadata=metadata)


def project(folder, options, settings="", name="demo", files=None):
    """Write a native package. `options` is its [tool.cibuildwheel]."""
    lines = [f"{key} = {json.dumps(value)}" for key, value in options.items()]
    toml = "\n".join(["[tool.cibuildwheel]", *lines, "[tool.wheelbench]", settings])
    return samples.package(folder, name, native=True, toml=toml, files=files)


def arguments(folder, *targets):
    selection = [word for target in targets for word in ("--target", target)]
    return ["test", folder, "--wheels", folder / "dist", *selection, "--format", "json"]


def outcome_of(cli, folder, target, *more, step="test"):
    """Test the wheel in the project's dist/. A download that cannot be made skips the test."""
    outcome = cli(*arguments(folder, target), *more).one(step)
    if any(words in outcome["reason"] for words in ("conda-forge gave no", "Debian's archive")):
        pytest.skip(outcome["reason"])
    return outcome


def compiled(folder, compiler, source, *flags):
    (folder / "code.c").write_text(source)
    subprocess.run([*compiler, *flags, "code.c", "-o", "code.out"], cwd=folder, check=True)
    return (folder / "code.out").read_bytes()


def start(folder, target, *more):
    command = [sys.executable, "-m", "wheelbench", *map(str, arguments(folder, target)), *more]
    # A shell's background job ignores SIGINT, and would pass that on.
    restore = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=restore)


def wait_for(path, harness):
    while not path.exists():
        assert harness.poll() is None, harness.communicate()
        time.sleep(0.1)


def processes_with(variable):
    """Return the live processes that inherited a variable, which a test sets to mark its own."""
    found = psutil.process_iter(["environ", "cmdline", "status"])
    return [
        each.info["cmdline"]
        for each in found
        if variable in (each.info["environ"] or ()) and each.info["status"] != "zombie"
    ]
