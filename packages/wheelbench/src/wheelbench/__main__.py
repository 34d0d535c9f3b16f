"""`python -m wheelbench`."""

import sys

from wheelbench.cli import main

if __name__ == "__main__":
    sys.exit(main())
