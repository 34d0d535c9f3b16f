"""What the `pythons` and `old-cpus` settings mean for one target."""

from pathlib import Path

from wheelbench.errors import UsageError, suggestion
from wheelbench.target import Target
from wheelbench.target.runner import find_qemu
from wheelbench.workspace.cibw import known_targets, matches
from wheelbench.workspace.settings import Settings

_OLD_CPUS = {"x86_64": "Nehalem", "aarch64": "cortex-a53"}


def configured_python(settings: Settings, root: Path, target: Target) -> Path | None:
    """Return the interpreter of the last glob that selects the target, as overrides go."""
    found = None
    for pattern, path in settings.pythons.items():
        if not any(matches(pattern, known) for known in known_targets()):
            hint = suggestion(pattern, map(str, known_targets()))
            raise UsageError(f"{root}: tool.wheelbench.pythons: '{pattern}' is no target. {hint}")
        if matches(pattern, target):
            found = root / Path(path.replace("\\", "/")).expanduser()
    return found


def old_cpu(settings: Settings, root: Path, target: Target) -> str:
    """Like `chosen_old_cpu`, but raise LackError if this machine cannot emulate it."""
    cpu = chosen_old_cpu(settings, root, target)
    if cpu:
        find_qemu(target.architecture)
    return cpu


def chosen_old_cpu(settings: Settings, root: Path, target: Target) -> str:
    """Return the target's old CPU, or "" if it is to have none. qemu runs only Linux programs."""
    architectures = {known.architecture for known in known_targets() if known.system == "linux"}
    chosen = {name.lower(): model.strip() for name, model in settings.old_cpus.items()}
    for name in chosen.keys() - architectures:
        hint = suggestion(_linux_name(name), architectures)
        raise UsageError(f"{root}: tool.wheelbench.old-cpus: '{name}' is no architecture. {hint}")
    return (_OLD_CPUS | chosen).get(target.architecture, "") if target.system == "linux" else ""


def _linux_name(architecture: str) -> str:
    return {"amd64": "x86_64", "arm64": "aarch64"}.get(architecture, architecture)
