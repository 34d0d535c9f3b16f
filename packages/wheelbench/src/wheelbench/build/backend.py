"""Call a package's PEP 517 backend in an environment."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from build import BuildBackendException, BuildException, ProjectBuilder
from pyproject_hooks import BuildBackendWarning

from wheelbench.errors import StepError, WheelbenchError
from wheelbench.target.environment import Environment

ConfigSettings = Mapping[str, str | Sequence[str]]

# pyproject-hooks raises a backend's warnings again in this process, amid the progress display.
warnings.filterwarnings("ignore", category=BuildBackendWarning)


def call_backend(
    environment: Environment,
    source: Path,
    kind: Literal["sdist", "wheel"],
    settings: ConfigSettings | None = None,
    disguise: Mapping[str, str] | None = None,
) -> Path:
    """Build one distribution. The environment already holds `build-system.requires`.

    `disguise` holds variables that make Python pass for another platform's. Only the build itself
    gets them: the tools that the backend asks for have to run on this machine.
    """
    task = environment.task
    # An sdist is made in the user's own tree, whose modules the backend may import.
    added = {"PYTHONDONTWRITEBYTECODE": "1"} if kind == "sdist" else {}

    def runner(
        cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
    ) -> None:
        variables = {**environment.variables, **added, **(extra_environ or {})}
        task.run(f"building the {kind}", cmd, cwd=source, variables=variables)

    try:
        builder = ProjectBuilder(source, str(environment.python), runner)
        environment.install(sorted(builder.get_requires_for_build(kind, settings)))
        added.update(disguise or {})
        built = Path(builder.build(kind, task.scratch / kind, settings))
    except BuildBackendException as error:
        if isinstance(error.exception, WheelbenchError):
            raise error.exception from None
        raise StepError(f"building the {kind}: {error}") from error
    except BuildException as error:
        raise StepError(f"building the {kind}: {error}") from error
    if not built.is_file():
        raise StepError(f"the build backend named {built.name} as its {kind}, but did not write it")
    return built
