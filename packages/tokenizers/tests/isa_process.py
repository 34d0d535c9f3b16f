"""Runs the package in a new process, since SPOKE_ISA is read only once."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence

ENCODE = """
import json, sys
import spoke_tokenizers

jobs = json.load(sys.stdin)
results = []
for document, texts in jobs:
    tokenizer = spoke_tokenizers.Tokenizer.from_str(document)
    results.append([encoding.ids for encoding in tokenizer.encode_batch(texts)])
print(json.dumps([spoke_tokenizers.active_isa(), results]))
"""

Job = tuple[str, Sequence[str]]


def run(isa: str, jobs: Sequence[Job]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-c", ENCODE],
        input=json.dumps(jobs),
        env={**os.environ, "SPOKE_ISA": isa},
        capture_output=True,
        text=True,
        check=False,
    )


def encode(isa: str, jobs: Sequence[Job]) -> list[list[list[int]]]:
    """The ids of each text of each job, which is a tokenizer.json and its texts."""
    process = run(isa, jobs)
    assert process.returncode == 0, process.stderr
    report: tuple[str, list[list[list[int]]]] = json.loads(process.stdout)
    active, results = report
    assert active == isa
    return results
