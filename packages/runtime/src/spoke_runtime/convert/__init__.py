"""Turns a published model into a folder that the core maps."""
