"""The wheel and the suites of the gate's experiment: one workload of a known size."""

import base64
import hashlib
import zipfile
from pathlib import Path

ITEMS = 2500

MODULE = '''\
"""Count words, with the dictionaries, strings and allocation of ordinary Python."""

WORDS = [f"Word{{index * 7919 % 50}}" for index in range({items})]


def work():
    counts = {{}}
    for word in WORDS:
        key = word.lower()
        counts[key] = counts.get(key, 0) + 1
    return counts
'''
PYTEST_SUITE = """\
import sample


def test_work(benchmark):
    assert len(benchmark(sample.work)) == 50
"""
ASV_SUITE = """\
import sample


def time_work():
    sample.work()
"""


def write_wheel(folder: Path, slowdown: float) -> Path:
    """Write a wheel that does `slowdown` more work than the plain one."""
    info = "sample-1.0.dist-info"
    files = {
        "sample.py": MODULE.format(items=round(ITEMS * (1 + slowdown))),
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: sample\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    rows = [f"{name},sha256={_digest(text)},{len(text)}\n" for name, text in files.items()]
    files[f"{info}/RECORD"] = "".join([*rows, f"{info}/RECORD,,\n"])
    folder.mkdir(parents=True)
    wheel = folder / "sample-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return wheel


def _digest(text: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
