"""Make a podman image in which cibuildwheel runs, with no image registry.

With no argument, print the variables that select the image, for `eval`. With a command, run it
with them.
"""

import ast
import hashlib
import os
import platform
import re
import shlex
import shutil
import ssl
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wheelbench.errors import MissingToolError, WheelbenchError
from wheelbench.process import CommandError, Supervisor, Task, inherited_variables, query
from wheelbench.storage import copy_into, tools_folder, write_text
from wheelbench.target import Target
from wheelbench.target.conda import conda_python
from wheelbench.target.uv import call_uv

PYTHONS = ("cp311", "cp312", "cp314")
DEBIAN_PACKAGES = "g++,git,make"
TOOLS = ("auditwheel", "cmake", "ninja", "patchelf", "uv")
# Where a container finds this machine's pip settings and certificates.
MACHINE = "/etc/machine"
IMAGE_VARIABLES = {
    "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
    "LANG": "C.UTF-8",
    "PIP_CONFIG_FILE": f"{MACHINE}/pip.conf",
    "UV_CONFIG_FILE": f"{MACHINE}/uv.toml",
    "SSL_CERT_FILE": f"{MACHINE}/certificates.pem",
}
REPOSITORY = "localhost/wheelbench-manylinux"
# A change to this file makes a new image.
IMAGE = f"{REPOSITORY}:{hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]}"
CONFIGURATION = {"CONTAINERS_CONF": str(Path(__file__).resolve().with_name("containers.conf"))}
# The container shares this machine's network, to reach the same package index.
CREATE_ARGUMENTS = ("--pull=never", "--network=host")


def podman(task: Task, what: str, *arguments: str | Path) -> str:
    """Run podman with the project's settings, and return its standard output."""
    variables = {**inherited_variables(), **CONFIGURATION}
    return task.capture(what, ["podman", *arguments], variables=variables)


def require(*programs: str) -> None:
    """Raise unless the programs, each from the Debian package of its name, are installed."""
    if missing := " ".join(name for name in programs if not shutil.which(name)):
        raise MissingToolError(
            f"the image needs Debian or Ubuntu, and `apt-get install {missing}`."
        )


def check_podman(task: Task) -> None:
    """Start a container on this machine's own /usr, before minutes go into an image."""
    require("podman", "runc")
    root = task.scratch / "probe"
    root.mkdir()
    for name in ("lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    arguments = ["run", "--rm", *CREATE_ARGUMENTS, "--volume=/usr:/usr:ro", "--rootfs"]
    try:
        podman(task, "starting a container", *arguments, root, "/usr/bin/true")
    except CommandError as error:
        cause = error.output.strip().rpartition("\n")[2]
        raise MissingToolError(f"podman cannot start a container here: {cause}") from error


def apt_sources(task: Task, suite: str) -> list[str]:
    """Return this machine's sources of its own distribution's main component."""
    layout = "deb $(REPO_URI) $(RELEASE) $(COMPONENT)"
    command = ["apt-get", "indextargets", "--no-release-info", "--format", layout]
    lines = task.capture("reading the apt sources", command).splitlines()
    wanted = re.compile(rf"deb \S+ {suite}(-updates|-security)? main")
    sources = list(dict.fromkeys(filter(wanted.fullmatch, lines)))
    if not sources:
        raise MissingToolError(f"apt has no source for {suite}'s main component. Add one.")
    return sources


def bootstrap(task: Task) -> Path:
    """Return an archive of a minimal system with a compiler."""
    suite = platform.freedesktop_os_release().get("VERSION_CODENAME", "")
    archive = task.scratch / "system.tar"
    proxies = query(["apt-config", "dump", "Acquire::http::Proxy", "Acquire::https::Proxy"]) or ""
    command = ["mmdebstrap", "--variant=essential", f"--include={DEBIAN_PACKAGES}"]
    command += [f"--aptopt={line}" for line in proxies.splitlines()]
    command += ["--dpkgopt=force-unsafe-io"]
    command += [f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "locale", "man")]
    task.run("mmdebstrap", [*command, suite, archive, *apt_sources(task, suite)])
    return archive


def add_python(task: Task, root: Path, python: str) -> None:
    """Put a CPython with pip, build and virtualenv where a manylinux image has it."""
    original = conda_python(task, Target(python, "manylinux", platform.machine()))
    place = f"/opt/python/{python}-{python}"
    prefix = root / place.lstrip("/")
    needless = shutil.ignore_patterns("conda-meta", "share", "idlelib", "*.a", "libicu*", "*tcl*")
    shutil.copytree(original, prefix, symlinks=True, ignore=needless)
    packages = ["pip", "build", "virtualenv", *(TOOLS if python == PYTHONS[0] else ())]
    arguments = ["pip", "install", "--link-mode=copy", "--python", str(prefix / "bin/python")]
    call_uv(task, "installing", [*arguments, "--compile-bytecode", *packages])
    for path in [*prefix.glob("bin/*"), *prefix.glob("lib/python*/_sysconfigdata*.py")]:
        content = b"" if path.is_symlink() else path.read_bytes()
        if content.startswith(b"#!") or path.suffix == ".py":
            text = content.decode().replace(str(prefix), place).replace(str(original), place)
            # conda's Python has setuptools write its library folder into every extension.
            path.write_text(text.replace("-Wl,-rpath,", "-Wl,-rpath-link,"), encoding="utf-8")


def add_pythons(task: Task) -> Path:
    """Return a folder with all that the image has beside the system."""
    root = task.scratch / "additions"
    for python in PYTHONS:
        add_python(task, root, python)
    first = f"{PYTHONS[0]}-{PYTHONS[0]}"
    # cibuildwheel runs its own small scripts with this one.
    (root / "opt/python/cp39-cp39").symlink_to(first)
    (root / "usr/local/bin").mkdir(parents=True)
    for tool in TOOLS:
        (root / "usr/local/bin" / tool).symlink_to(f"/opt/python/{first}/bin/{tool}")
    return root


def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """A rootless podman has no place for this user's ids."""
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return member


def make_image(task: Task, supervisor: Supervisor) -> None:
    """Make the image, and remove those of earlier recipes."""
    require("mmdebstrap")
    print(f"Making {IMAGE}. The log is {task.log}", file=sys.stderr)
    with ThreadPoolExecutor() as pool:
        try:
            system = pool.submit(bootstrap, task)
            additions = add_pythons(task)
            archive = system.result()
        except BaseException:
            supervisor.cancel()
            raise
    with tarfile.open(archive, "a") as contents:
        # podman refuses a second entry for a folder that the system has.
        for name in ("opt/python", *(f"usr/local/bin/{tool}" for tool in TOOLS)):
            contents.add(additions / name, name, filter=owned_by_root)
    earlier = podman(task, "listing images", "images", "--quiet", REPOSITORY).split()
    changes = [f"--change=ENV {name}={value}" for name, value in IMAGE_VARIABLES.items()]
    podman(task, "importing the image", "import", *changes, archive, IMAGE)
    for image in earlier:
        query(["env", *map("=".join, CONFIGURATION.items()), "podman", "rmi", image])


def pip_settings() -> dict[str, str]:
    """Return the settings of this machine's pip, where its variables win over its files."""
    # An environment that uv made has no pip.
    pythons = (sys.executable, Path(sys.base_prefix, "bin", "python3"), "python3")
    listings = (query([python, "-m", "pip", "config", "list"]) for python in pythons)
    listing = next(filter(None, listings), "")
    settings = {}
    for section in ("global", "install", ":env:"):
        for name, value in re.findall(rf"^{section}\.([\w-]+)=(.*)$", listing, re.MULTILINE):
            settings[name] = ast.literal_eval(value)
    return settings


def describe_machine(folder: Path) -> None:
    """Write how this machine reaches its package index. It is mounted, so it is never stale."""
    settings = pip_settings()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lines = ["[global]"]
    for name in ("index-url", "extra-index-url", "trusted-host", "proxy"):
        remote = [word for word in settings.get(name, "").split() if not word.startswith("file:")]
        if remote:
            lines.append(f"{name} = {' '.join(remote)}")
    if certificates := settings.get("cert") or ssl.get_default_verify_paths().cafile:
        copy_into(Path(certificates), folder).replace(folder / "certificates.pem")
        lines.append(f"cert = {IMAGE_VARIABLES['SSL_CERT_FILE']}")
    write_text(folder / "pip.conf", "\n".join(lines) + "\n")
    index = settings.get("index-url")
    write_text(folder / "uv.toml", f"index-url = {index!r}\n" if index else "")


def ensure_image() -> dict[str, str]:
    """Make the image if it is absent, and return the variables with which cibuildwheel uses it."""
    folder = tools_folder() / "image"
    supervisor = Supervisor()
    with Task(folder / f"{os.getpid()}.log", 3600, supervisor) as task:
        check_podman(task)
        describe_machine(folder / "machine")
        with task.holding(folder / "image.lock"):
            names = podman(task, "listing images", "images", "--format={{.Repository}}:{{.Tag}}")
            if IMAGE not in names.split():
                make_image(task, supervisor)
    task.log.unlink()
    arguments = shlex.join([*CREATE_ARGUMENTS, f"--volume={folder / 'machine'}:{MACHINE}:ro"])
    return {
        **CONFIGURATION,
        "CIBW_CONTAINER_ENGINE": f"podman; create_args: {arguments}; disable_host_mount: true",
        f"CIBW_MANYLINUX_{platform.machine().upper()}_IMAGE": IMAGE,
    }


def main(command: list[str]) -> int:
    """Return the exit code, which is 3 where this machine cannot run a container."""
    if command[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    try:
        variables = ensure_image()
        if command:
            os.execvpe(command[0], command, {**os.environ, **variables})
    except (WheelbenchError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code if isinstance(error, WheelbenchError) else 1
    except KeyboardInterrupt:
        return 130
    for name, value in variables.items():
        print(f"export {name}={shlex.quote(value)}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
