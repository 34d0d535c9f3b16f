"""Checks of the files in dist-info."""
