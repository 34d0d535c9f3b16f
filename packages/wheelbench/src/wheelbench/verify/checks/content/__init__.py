"""Checks of what a wheel installs."""
