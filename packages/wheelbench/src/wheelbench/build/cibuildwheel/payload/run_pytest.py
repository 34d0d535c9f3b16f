"""Run in cibuildwheel's test environment: pytest on a package's `tests/`, which may hold none."""

import subprocess
import sys

NO_TESTS_COLLECTED = 5

if __name__ == "__main__":
    status = subprocess.call([sys.executable, "-m", "pytest", "tests"], cwd=sys.argv[1])
    if status == NO_TESTS_COLLECTED:
        print("wheelbench: pytest found no test")
    sys.exit(0 if status == NO_TESTS_COLLECTED else status)
