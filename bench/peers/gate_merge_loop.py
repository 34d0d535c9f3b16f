"""Plant a slowdown in the tokenizer's merge loop, in a clone, and see whether the gate finds it.

Run it with a Python that has wheelbench. It exits with 1 if the slowdown is missed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FILE = "packages/tokenizers/core/model/merger.cpp"
LINE = "    if (best == kNoCandidate) {\n"
PLANTED = "    for (volatile int turn = 0; turn < 16; turn = turn + 1) {\n    }\n"
# The first merges many new words. The second finds all of its words in the cache.
WORKLOADS = ("encode_ids[gpt2-translations]", "encode_ids[gpt2-prose-warm]")


def main() -> int:
    with tempfile.TemporaryDirectory() as clone:
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        source = Path(clone, FILE).read_text(encoding="utf-8")
        if source.count(LINE) != 1:
            sys.exit(f"{FILE} must have this line once: {LINE}")
        Path(clone, FILE).write_text(source.replace(LINE, PLANTED + LINE), encoding="utf-8")
        command = [sys.executable, "-m", "wheelbench", "compare", "HEAD", "."]
        command += ["--package", "spoke-tokenizers", *(f"--workload={name}" for name in WORKLOADS)]
        done = subprocess.run(command, cwd=clone, stdout=subprocess.PIPE, text=True, check=False)
    print(done.stdout)
    return 0 if "1 slower" in done.stdout else 1


if __name__ == "__main__":
    sys.exit(main())
