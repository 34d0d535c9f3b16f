"""Install conda-forge packages. It is a process of its own so that Ctrl-C and limits end it."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: str, downloads: str, subdir: str, *specs: str) -> None:
    """Solve for a platform that need not be this machine's, and run none of its scripts."""
    system = subdir.partition("-")[0]
    assumed = {
        "linux": {"__unix": "0", "__linux": "5.10", "__glibc": "2.28"},
        "osx": {"__unix": "0", "__osx": "14"},
        "win": {"__win": "10"},
    }[system]
    records = await rattler.solve(
        ["conda-forge"],
        list(specs),
        gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
        platforms=[rattler.Subdir(subdir), "noarch"],
        virtual_packages=[
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
            )
            for name, version in assumed.items()
        ],
    )
    await rattler.install(
        records,
        prefix,
        cache_dir=Path(downloads, "packages"),
        platform=rattler.Subdir(subdir),
        show_progress=False,
    )


if __name__ == "__main__":
    try:
        asyncio.run(install(*sys.argv[1:]))
    except Exception as error:  # rattler's errors have no common base class
        sys.exit(" ".join(str(error).split()))
    # rattler's worker threads can crash the interpreter as it shuts down.
    os._exit(0)
