"""The build step: put a wheel, from the cache or from a builder, in the output folder."""

import dataclasses
import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from wheelbench.build.cache import BuildCache
from wheelbench.build.fingerprint import Fingerprint, signature
from wheelbench.build.observation import Observed
from wheelbench.build.request import Build, BuildRequest, Built, Provenance
from wheelbench.build.symbols import publish_symbols
from wheelbench.errors import StepError
from wheelbench.importing import IMPORT_LOCK
from wheelbench.process import Task
from wheelbench.storage import copy_into
from wheelbench.workspace.inputs import Input
from wheelbench.workspace.records import drop_records, no_source, write_record
from wheelbench.workspace.sources import is_leftover


def build_wheel(task: Task, builder: type[Build], request: BuildRequest, out: Path) -> Built:
    """Put the request's wheel and sdist under `out`, with a record of their source.

    The returned wheel is the task's own copy, which no other command can replace.
    """
    package, target = request.package, str(request.target)
    if package.settings.build_inputs and not package.extra_inputs:
        task.note(f"build-inputs matches no file, seen from {package.folder}")
    try:
        builder.check(task, request)
        built = _obtain(task, builder, request, out)
    except StepError:
        drop_records(out, package, target)
        raise
    publish_symbols(built.symbols, built.wheel.name, out)
    copy_into(built.wheel, out / "wheels")
    if built.changed and not all(map(no_source(request.root, package), built.changed)):
        drop_records(out, package, target)
    else:
        siblings = request.siblings.wheels.values()
        inputs = built.observed.inputs
        write_record(out, built.wheel, request.root, package, target, inputs, siblings)
    return dataclasses.replace(built, sdist=copy_into(built.sdist, out / "sdists"))


def _obtain(task: Task, builder: type[Build], request: BuildRequest, out: Path) -> Built:
    if request.check_reproducible:
        with IMPORT_LOCK:
            from wheelbench.build.reproducible import build_twice

        def afresh(request: BuildRequest) -> Built:
            return _finished(task, builder(task, request), request)

        return build_twice(task, request, afresh, out / "unreproducible")
    build = builder(task, request)
    now = build.fingerprint() if request.use_cache else None
    if now is None:
        return _finished(task, build, request)
    task.write(f"cache key: {now.key}")
    if found := BuildCache().restore(now, task.scratch / "restored"):
        (wheel, sdist, *symbols), inputs = found
        observed = Observed(inputs=inputs)
        return Built(wheel, sdist, observed, cached=True, symbols=next(iter(symbols), None))
    built = _finished(task, build, request)
    # States that were read for the search may be older than the build.
    after = build.fingerprint()
    if built.changed or after is None or after.key != now.key:
        task.note("not cached: an input changed during the build")
    elif obstacle := _store(after, request, built):
        task.note(f"not cached: {obstacle}")
    return built


def _store(now: Fingerprint, request: BuildRequest, built: Built) -> str | None:
    """Keep a build in the cache, or say why not."""
    observed = built.observed
    if observed.unknown:
        return f"{min(observed.unknown)}, so its inputs are not known"
    if any("://" in line for line in observed.requires):
        return "the backend asks for a requirement by its URL"
    added = "\n".join(sorted(observed.requires))
    try:
        pins = [pin.partition("==") for pin in now.resolve(added)]
    except StepError:
        return "the build requirements do not resolve together"
    if any(new and built.installed.get(name, new) != new for name, _, new in pins):
        return "the build requirements now resolve to other versions"
    if _written_since(observed.since, request, (i for i in observed.inputs if not i.is_source)):
        return "an input changed during the build"
    inputs = {*observed.inputs, Input("requirements", added)}
    limit = request.package.settings.cache_size_mb * 1e6
    try:
        files = filter(None, [built.wheel, built.sdist, built.symbols])
        BuildCache().store(now, list(files), inputs, limit)
    except OSError as error:
        return f"the cache cannot be written: {error}"
    return None


def _written_since(since: int, request: BuildRequest, inputs: Iterable[Input]) -> set[Path]:
    """Return which of these files, and of those in these source folders, are newer than a time."""
    paths = set()
    for item in inputs:
        path = Path(os.path.normpath(request.package.folder / item.name))
        if item.kind == "file":
            paths.add(path)
        elif item.kind == "folder" and item.is_source:
            paths.update(path.glob("*"))
    now = time.time_ns()
    newer = (path for path in paths if any(since < each <= now for each in signature(path)[1:3]))
    return {path for path in newer if path.is_file() and not is_leftover(path)}


def _finished(task: Task, build: Build, request: BuildRequest) -> Built:
    with ThreadPoolExecutor(1) as pool:
        # The SBOM's library is slow to import, and this process only waits during the build.
        sbom = None if request.package.pure else pool.submit(_import_sbom)
        built = build.run()
    _check_name(built.wheel.name, request)
    sources = (item for item in built.observed.inputs if item.is_source)
    # The sdist may be that of an earlier job, from before an edit.
    changed = request.sdist.changed_since() | _written_since(built.observed.since, request, sources)
    built = dataclasses.replace(built, changed=frozenset(changed))
    if not (sbom and built.provenance):
        return built
    return dataclasses.replace(built, wheel=sbom.result()(task, built.wheel, built.provenance))


def _import_sbom() -> Callable[[Task, Path, Provenance], Path]:
    with IMPORT_LOCK:
        from wheelbench.build.sbom import add_sbom
    return add_sbom


def _check_name(name: str, request: BuildRequest) -> None:
    try:
        distribution = parse_wheel_filename(name)[0]
    except InvalidWheelFilename as error:
        raise StepError(f"the build gave a wheel with an invalid name: {error}") from error
    if distribution != request.package.name:
        raise StepError(
            f"the build gave {name}, but the package was taken to be {request.package.name}. "
            "State its name as project.name in pyproject.toml."
        )
    if not request.target.accepts(name):
        raise StepError(f"the build gave {name}, which does not install on {request.target}")
    if request.package.pure and not name.endswith("-none-any.whl"):
        raise StepError(
            f"the package was taken to be pure, but its build gave {name}. "
            "Set `pure = false` in its [tool.wheelbench]."
        )
