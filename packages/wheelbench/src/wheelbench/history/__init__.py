"""Keep measurements from commit to commit, in asv's format."""
