"""BPE-knockout (Bauwens and Delobelle, NAACL 2024) for the tokenizers of `spoke_tokenizers`."""

from ._blame import Blame, Step, blame, explain
from ._counts import count_files, count_words, filter_counts, read_counts, write_counts
from ._entry import Entry
from ._export import disagreement, pairs_only
from ._files import InputError
from ._fit import Fit, Round, Settings, fit
from ._lexicon import hold_out, read_lexicon
from ._score import Score, score

__version__ = "0.1.0"

__all__ = [
    "Blame",
    "Entry",
    "Fit",
    "InputError",
    "Round",
    "Score",
    "Settings",
    "Step",
    "blame",
    "count_files",
    "count_words",
    "disagreement",
    "explain",
    "filter_counts",
    "fit",
    "hold_out",
    "pairs_only",
    "read_counts",
    "read_lexicon",
    "score",
    "write_counts",
]
