"""Lets `python -m spoke_tokenizers` run the command."""

import sys

from .cli.main import main

sys.exit(main())
