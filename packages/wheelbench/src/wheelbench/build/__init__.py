"""Turn a package's source into a repaired wheel."""
