"""Lets `python -m spoke_runtime` run the command."""

import sys

from .cli.main import main

sys.exit(main())
