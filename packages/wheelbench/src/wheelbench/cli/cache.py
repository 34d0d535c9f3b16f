"""The `cache` command."""

from argparse import Namespace

from wheelbench.build.cache import BuildCache
from wheelbench.results.wording import counted


def cache(arguments: Namespace) -> int:
    """Show the build cache, or empty it."""
    builds = BuildCache()
    count, size = builds.size()
    content = f"{counted(count, 'build')}, {size / 1e6:.1f} MB"
    if arguments.action == "clean":
        builds.clean()
        print(f"Removed {content}, from {builds.folder}")
    else:
        print(f"{content}, in {builds.folder}")
    return 0
