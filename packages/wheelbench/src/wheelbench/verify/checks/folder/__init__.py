"""Checks of several wheels together."""
