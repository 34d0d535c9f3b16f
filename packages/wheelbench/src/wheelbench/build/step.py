"""The build step: put a wheel, from the cache or from a builder, in the output folder."""

from pathlib import Path, PurePosixPath

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from wheelbench.build.cache import BuildCache
from wheelbench.build.fingerprint import fingerprint
from wheelbench.build.request import Build, BuildRequest, Built
from wheelbench.build.sdist import member_paths
from wheelbench.errors import StepError
from wheelbench.process import Task
from wheelbench.storage import copy_into, sha256_of
from wheelbench.workspace import Package
from wheelbench.workspace.sources import is_generated

# Raise it when the SBOM's content changes, so that no wheel with an older one is restored.
_SBOM_REVISION = 1


def build_wheel(task: Task, builder: type[Build], request: BuildRequest, out: Path) -> Built:
    """Return the request's wheel and sdist, as files under `out`."""

    def afresh(request: BuildRequest) -> Built:
        return _finished(task, builder(task, request), request)

    if request.check_reproducible:
        from wheelbench.build.reproducible import build_twice

        built = build_twice(task, request, afresh, out / "unreproducible")
    elif request.use_cache:
        built = _through_cache(task, builder(task, request), request)
    else:
        built = afresh(request)
    wheel = copy_into(built.wheel, out / "wheels")
    return Built(wheel, copy_into(built.sdist, out / "sdists"), built.cached)


def _through_cache(task: Task, build: Build, request: BuildRequest) -> Built:
    package = request.package
    cache = BuildCache()
    key = _key(build, request)
    task.write(f"cache key: {key}")
    if package.settings.build_inputs and not package.extra_inputs:
        task.note(f"build-inputs matches no file, seen from {package.folder}")
    if files := cache.restore(key, package.folder, task.scratch / "restored"):
        wheel, sdist = files
        return Built(wheel, sdist, cached=True)
    built = _finished(task, build, request)
    # The sdist may be that of an earlier job, from before an edit.
    if _key(build, request) != key or request.sdist.source_digest != package.source_digest():
        task.note("not cached: an input changed during the build")
        return built
    watched = _unlisted_sources(package, built.sdist)
    cache.store(key, [built.wheel, built.sdist], watched, package.settings.cache_size_mb * 1e6)
    return built


def _key(build: Build, request: BuildRequest) -> str:
    return fingerprint(request, {**build.inputs(), "sbom": _SBOM_REVISION})


def _finished(task: Task, build: Build, request: BuildRequest) -> Built:
    built = _checked(build.run(), request)
    if built.wheel.name.endswith("-none-any.whl"):
        return built
    from wheelbench.build.sbom import add_sbom

    return Built(add_sbom(task, built.wheel, build.provenance()), built.sdist)


def _checked(built: Built, request: BuildRequest) -> Built:
    name = built.wheel.name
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
    return built


def _unlisted_sources(package: Package, sdist: Path) -> dict[str, str]:
    """Hash the files that the backend took from the source tree although git ignores them."""
    return {
        name: sha256_of(package.folder / name)
        for name in set(member_paths(sdist)).difference(package.files)
        if (package.folder / name).is_file()
        and not any(is_generated(package.folder / up) for up in PurePosixPath(name).parents[:-1])
    }
