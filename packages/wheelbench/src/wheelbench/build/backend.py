"""Call a package's PEP 517 backend in an environment."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from wheelbench.build.observation import Observer
from wheelbench.errors import StepError, WheelbenchError

ConfigSettings = Mapping[str, str | Sequence[str]]


def call_backend(
    observer: Observer,
    source: Path,
    kind: Literal["sdist", "wheel"],
    settings: ConfigSettings | None = None,
    retarget: Callable[[], Mapping[str, str]] = dict,
) -> Path:
    """Build one distribution. The environment already holds `build-system.requires`.

    `retarget` is called once the backend has the tools that it asks for, which have to run on
    this machine. It returns the variables that make Python report another platform.
    """
    # A cache hit does without these, which are slow to import.
    from build import BuildBackendException, BuildException, ProjectBuilder
    from pyproject_hooks import BuildBackendWarning

    # pyproject-hooks raises a backend's warnings again in this process, amid the progress display.
    warnings.filterwarnings("ignore", category=BuildBackendWarning)
    environment = observer.environment
    task = environment.task
    # The backend may import the project's modules, and then pack their bytecode.
    added = {"PYTHONDONTWRITEBYTECODE": "1"} if kind == "sdist" else {}

    def runner(
        cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
    ) -> None:
        observer.ignore(Path(cmd[-1]))  # pyproject-hooks passes the arguments in this folder.
        variables = {**environment.variables, **added, **(extra_environ or {})}
        task.run(f"building the {kind}", cmd, cwd=source, variables=variables)

    try:
        builder = ProjectBuilder(source, str(environment.python), runner)
        observer.install(builder.get_requires_for_build(kind, settings))
        added.update(retarget())
        built = Path(builder.build(kind, task.scratch / kind, settings))
    except (BuildBackendException, BuildException) as error:
        if isinstance(cause := getattr(error, "exception", None), WheelbenchError):
            raise cause from None
        raise StepError(f"building the {kind}: {error}") from error
    if not built.is_file():
        raise StepError(f"the build backend named {built.name} as its {kind}, but did not write it")
    return built
