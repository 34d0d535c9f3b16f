"""Checks of compiled code."""
