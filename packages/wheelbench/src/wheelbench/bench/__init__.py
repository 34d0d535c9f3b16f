"""Measure an installed wheel."""
