"""Make a build's Python pass for the target's.

`build/zig/view.py` installs a copy of this module that ends with a call of `start`. The tools that
run the build have to go on seeing this machine, so most answers depend on who asks.
"""
# ruff: noqa: PTH100, PTH109, PTH118, PTH119, PTH123
# Importing pathlib or typing would slow the start of every Python.

from __future__ import annotations

import importlib.machinery
import os
import platform
import subprocess
import sys
import sysconfig

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

# The parts of backends that choose sources, flags or settings for the platform.
_CHOOSERS = (
    "mesonbuild/scripts/python_info.py",
    "mesonpy/__init__.py",
    "mesonpy/_rpath.py",
    "pybind11/setup_helpers.py",
    "scikit_build_core/settings/skbuild_overrides.py",
)


class Record(tuple):  # type: ignore[type-arg]
    """A tuple whose items also have names, as the results of `os.uname` and its like do."""

    def __new__(cls, **fields: object) -> Record:
        record = super().__new__(cls, fields.values())
        vars(record).update(fields)
        return record


def show(module: ModuleType, answers: dict[str, object], source: str) -> None:
    """Give a module these attributes for the project's own code and for the choosers."""
    own = vars(module)

    def read(name: str) -> object:
        asker = str(sys._getframe(2).f_globals.get("__file__")).replace(os.sep, "/")
        # A project may carry a copy of meson.
        is_project = asker.endswith(".py") and "/mesonbuild/" not in asker
        sees_target = is_project and os.path.abspath(asker).startswith(source)
        values = answers if sees_target or asker.endswith(_CHOOSERS) else own
        if name not in values:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return values[name]

    def attribute(name: str) -> property:
        return property(lambda _: read(name), lambda _, value: own.update({name: value}))

    if module is sys:  # Python makes each new module with `type(sys)`, so that has to stay.
        own = {name: vars(sys).pop(name) for name in answers if name in vars(sys)}
        vars(sys)["__getattr__"] = lambda name: read(name)
    else:  # The functions of these need their globals to stay.
        properties = {name: attribute(name) for name in answers}
        module.__class__ = type("module", (type(module),), properties)


def show_target(view: dict[str, Any]) -> None:
    """Answer for the target in `sys`, `os`, `platform` and `sysconfig`."""
    markers, bits, source = view["markers"], view["bits"], view["source"]
    system, machine = markers["platform_system"], markers["platform_machine"]
    release, is_windows = markers["platform_release"], markers["os_name"] == "nt"
    details = {"release": release, "version": release, "machine": machine}
    calls = {
        **details,
        "system": system,
        "processor": machine,
        "platform": f"{system}-{release}-{machine}",
        "uname": Record(system=system, node=platform.node(), **details, processor=machine),
        "architecture": (f"{bits}bit", ""),
        "libc_ver": tuple(view["libc"]),
        "mac_ver": ("15.0", ("", "", ""), machine) if system == "Darwin" else ("", ("",) * 3, ""),
        "win32_ver": ("10", "10.0.26100", "SP0", "") if is_windows else ("",) * 4,
    }
    functions = {name: (lambda *_, value=value, **__: value) for name, value in calls.items()}
    show(platform, dict(functions), source)
    names = Record(sysname=system, nodename=platform.node(), **details)
    show(os, {"name": markers["os_name"], "uname": lambda: names}, source)
    answers = {"platform": markers["sys_platform"], "maxsize": 2 ** (bits - 1) - 1}
    if is_windows:
        version = Record(major=10, minor=0, build=26100, platform=2, service_pack="")
        answers.update({"getwindowsversion": lambda: version, "base_prefix": view["prefix"]})
    show(sys, answers, source)
    show(sysconfig, {"get_platform": lambda: view["platform"]}, source)
    sysconfig.get_config_vars().update(view["variables"])
    # Python's own importers keep their list.
    vars(importlib.machinery)["EXTENSION_SUFFIXES"] = view["suffixes"]


def extension_in_hand() -> str:
    """Name the extension that setuptools is building in this thread, if it is building one."""
    frame: Any = sys._getframe(1)
    while frame:
        in_distutils = frame.f_code.co_filename.endswith(os.path.join("command", "build_ext.py"))
        if in_distutils and frame.f_code.co_name == "build_extension":
            extension = frame.f_locals["ext"]
            if extension in frame.f_locals["self"].extensions:
                return str(extension.name)
        frame = frame.f_back
    return ""


def adapt_commands(view: dict[str, Any]) -> None:
    """Send the target's programs to its runner, give meson its cross file, and mark compilers."""
    begin: Any = subprocess.Popen.__init__

    def adapted(self: object, args: Any, *more: Any, **options: Any) -> None:
        single = isinstance(args, (str, bytes, os.PathLike))
        words = [] if options.get("shell") else list(map(os.fsdecode, [args] if single else args))
        names = [os.path.basename(word) for word in words[:3]]
        folder = os.path.abspath(options.get("cwd") or ".")
        if words and is_built_here(os.path.join(folder, words[0]), view, b"#!"):
            args = [view["runner"], *words]
        elif "setup" in names[1:] and names[names.index("setup") - 1].startswith("meson"):
            args = [*words, *view["meson_options"]]
        elif names[:1] == ["cmake"] and not {"-E", "-P", "--build"} & {*words}:
            args = without_visual_studio(words)
        elif name := extension_in_hand():
            options["env"] = {**(options.get("env") or os.environ), "WHEELBENCH_EXTENSION": name}
        begin(self, args, *more, **options)

    subprocess.Popen.__init__ = adapted  # type: ignore[method-assign]


def without_visual_studio(words: list[str]) -> list[str]:
    """Drop CMake's options for a toolset and an architecture, which only Visual Studio takes."""
    options = ("-T", "-A")
    pairs = zip(["", *words], words)  # noqa: B905
    return [word for before, word in pairs if before not in options and word[:2] not in options]


def is_built_here(path: str, view: dict[str, Any], unless: bytes = b"") -> bool:
    """Whether a file is one of this build's own, and for a platform that this Python is not."""
    path = os.path.abspath(path)
    if view["is_native"] or not path.startswith(view["scratch"]) or path.startswith(sys.prefix):
        return False
    try:
        with open(path, "rb") as file:
            return file.read(2) != unless
    except OSError:
        return False


def rerun_on_import(view: dict[str, Any]) -> None:
    """Start this Python's command again in the target's, once it imports a built extension."""
    machinery = importlib.machinery
    finder = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, [*machinery.EXTENSION_SUFFIXES, *view["suffixes"]]),
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )
    sys.path_hooks.insert(0, finder)
    folder = os.getcwd()

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "import" or not arguments[1] or not is_built_here(arguments[1], view):
            return
        if sys.argv[0].endswith("_in_process.py"):
            raise ImportError(f"{arguments[1]} is for the target, and the backend cannot load it")
        words = getattr(sys, "orig_argv", ["", *sys.argv])[1:]
        os._exit(subprocess.call([*view["python_runner"], *words], cwd=folder))

    sys.addaudithook(audit)


def start(view: dict[str, Any]) -> None:
    """Pass for the target from here on."""
    rerun_on_import(view)
    adapt_commands(view)
    show_target(view)
