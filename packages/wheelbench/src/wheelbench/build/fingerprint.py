"""The key of a build, from what is known beforehand, and the states of what it then read."""

import fnmatch
import functools
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from importlib import metadata
from pathlib import Path

from wheelbench.build.request import BuildRequest
from wheelbench.build.requirements import local_path
from wheelbench.build.variables import environment_state
from wheelbench.errors import StepError
from wheelbench.platforms import HOST_OS
from wheelbench.storage import sha256_of
from wheelbench.workspace.inputs import Input, SourceStates, digest
from wheelbench.workspace.mentions import build_scripts

# Python and uv read these before anything can observe them.
_STARTUP_VARIABLES = "LANG LC_* TZ PYTHONHASHSEED PYTHONOPTIMIZE PYTHONUTF8 SOURCE_DATE_EPOCH"


class Fingerprint:
    """One build's inputs as they are now. Of a variable or a requirement it gives only a hash.

    `tools` describes the builder. `resolve` is given the requirements that a backend asked for.
    """

    def __init__(
        self,
        request: BuildRequest,
        tools: Mapping[str, object],
        variables: Mapping[str, str],
        resolve: Callable[[Iterable[str]], list[str]],
    ) -> None:
        self._request = request
        self._tools = tools
        self._variables = variables
        self._files = SourceStates(request.package.folder)
        self.resolve = functools.cache(lambda added: resolve(added.splitlines()))

    @functools.cached_property
    def key(self) -> str:
        """The name under which builds of this source, by these tools, are kept."""
        request, package = self._request, self._request.package
        patterns = [*_STARTUP_VARIABLES.split(), *package.settings.build_variables]
        names = (name for each in patterns for name in fnmatch.filter(self._variables, each))
        inputs = {
            "wheelbench": [metadata.version("wheelbench"), _own_code()],
            "target": str(request.target),
            "options": repr(request.options),
            "place": os.path.relpath(package.folder, request.root),
            "sources": self._files.of_files(package.declared_inputs),
            "siblings": {name: sha256_of(wheel) for name, wheel in request.siblings.wheels.items()},
            "shipped": request.shipped,
            "strip": package.settings.strip,
            "variables": {name: self._variables[name] for name in names},
            "tools": self._tools,
        }
        return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()

    def state(self, item: Input) -> str:
        """Return a text that changes whenever the input does."""
        match item.kind:
            case "variable":
                name = item.name.upper() if HOST_OS.uses_cmd else item.name
                return digest(self._variables.get(name))
            case "environment":
                scripts = build_scripts(self._request.package).values()
                text = " ".join([self._request.options.text, *scripts])
                return environment_state(self._variables, text)
            case "program":
                found = shutil.which(item.name, path=self._variables.get("PATH"))
                return digest(found and signature(Path(found))[:2])
            case "requirements":
                return self._requirements(item.name)
        return self._files.of(item)

    def _requirements(self, added: str) -> str:
        try:
            pins = self.resolve(added)
        except StepError:
            return "unresolved"
        paths = (local_path(pin.partition(" @ ")[2]) for pin in pins)
        files = [Input("sources" if each.is_dir() else "file", str(each)) for each in paths if each]
        return digest([pins, *map(self._files.of, files)])


def _own_code() -> list[str]:
    """Hash the code that builds and observes, which may change while its version does not."""
    files = sorted(Path(__file__).parent.rglob("*.*"))
    return [sha256_of(path) for path in files if path.suffix in (".py", ".cmake", ".c")]


def signature(path: Path) -> list[int]:
    """Return numbers that show, with no need to read it, that a file is as it was."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
