"""Checks of an sdist, alone and beside its wheels."""
