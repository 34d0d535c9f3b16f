"""Install or unpack conda-forge packages, in a process that Ctrl-C and time limits can end."""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

import rattler
from rattler.package_streaming import download_and_extract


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


async def unpack(folder: str, downloads: str, subdir: str, spec: str, abi: str) -> None:
    """Leave the headers and import libraries of the newest such CPython in the folder."""
    # Before 3.13 a build's name ends in `cpython`, and from then on in its ABI, such as `cp314t`.
    build = re.compile(f"(?!.*debug).*_(cpython|{abi})")
    gateway = rattler.Gateway(cache_dir=Path(downloads, "index"))
    found = await gateway.query(["conda-forge"], [rattler.Subdir(subdir)], [spec], recursive=False)
    records = [each for group in found for each in group if build.fullmatch(str(each.build))]
    if not records:
        raise LookupError("it has no such package")
    newest = max(records, key=lambda record: (record.version, record.build_number))
    Path(folder).mkdir()
    with tempfile.TemporaryDirectory(dir=folder) as package:
        await download_and_extract(rattler.Client(), newest.url, Path(package), newest.sha256)
        for name in ("include", "libs"):
            if Path(package, name).exists():
                Path(package, name).rename(Path(folder, name))


if __name__ == "__main__":
    try:
        asyncio.run((unpack if sys.argv[1] == "unpack" else install)(*sys.argv[2:]))
    except Exception as error:  # rattler's errors have no common base class
        sys.exit(" ".join(str(error).split()))
    # rattler's worker threads can crash the interpreter as it shuts down.
    os._exit(0)
