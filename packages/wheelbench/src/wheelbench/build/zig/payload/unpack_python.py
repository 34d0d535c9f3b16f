"""Unpack one conda-forge Python, without what it depends on. Ctrl-C and limits end the process."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

import rattler
from rattler.package_streaming import download_and_extract


async def unpack(folder: str, index: str, subdir: str, version: str) -> None:
    """Leave the newest such CPython's headers and import libraries in the folder."""
    gateway = rattler.Gateway(cache_dir=Path(index))
    found = await gateway.query(
        ["conda-forge"], [rattler.Subdir(subdir)], [f"python {version}.*"], recursive=False
    )
    with_gil = ("_cpython", f"_cp{version.replace('.', '')}")
    records = [
        record
        for records in found
        for record in records
        if str(record.build).endswith(with_gil) and "debug" not in str(record.build)
    ]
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
        asyncio.run(unpack(*sys.argv[1:]))
    except Exception as error:  # rattler's errors have no common base class
        sys.exit(" ".join(str(error).split()))
    # rattler's worker threads can crash the interpreter as it shuts down.
    os._exit(0)
