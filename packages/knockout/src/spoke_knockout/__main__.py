"""Runs the command as `python -m spoke_knockout`."""

import sys

from ._cli import main

sys.exit(main())
