"""What the `pythons` and `old-cpus` settings mean for one target."""

from pathlib import Path

from wheelbench.errors import UsageError, suggestion
from wheelbench.platforms.table import cpu_name
from wheelbench.process import Task
from wheelbench.target import Target
from wheelbench.target.qemu import find_qemu
from wheelbench.target.runner import check_runner
from wheelbench.workspace.cibw import known_targets, matches
from wheelbench.workspace.settings import Settings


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


def check_old_cpu(task: Task, settings: Settings, root: Path, target: Target) -> str:
    """Like `chosen_old_cpu`, but raise UnavailableError if this machine cannot emulate it."""
    cpu = chosen_old_cpu(settings, root, target)
    if cpu:
        find_qemu(target)
        check_runner(task, target, configured_python(settings, root, target))
    return cpu


def chosen_old_cpu(settings: Settings, root: Path, target: Target) -> str:
    """Return the target's old CPU, or "" if it is to have none."""
    architectures = {each.architecture for each in known_targets() if each.facts.os.is_emulable}
    chosen = {name.lower(): model.strip() for name, model in settings.old_cpus.items()}
    for name in chosen.keys() - architectures:
        hint = suggestion(cpu_name(name), architectures)
        raise UsageError(f"{root}: tool.wheelbench.old-cpus: '{name}' is no architecture. {hint}")
    platform = target.facts
    return (
        chosen.get(target.architecture, platform.cpu.old_model) if platform.os.is_emulable else ""
    )
