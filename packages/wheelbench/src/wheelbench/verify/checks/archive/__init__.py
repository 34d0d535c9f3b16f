"""Checks of the zip archive and its RECORD."""
