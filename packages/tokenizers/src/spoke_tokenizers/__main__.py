"""Lets `python -m spoke_tokenizers` run the command."""

import sys

from ._cli import main

sys.exit(main())
