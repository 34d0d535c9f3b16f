"""Lets `python -m spoke_runtime` run the command."""

import sys

from ._cli import main

sys.exit(main())
