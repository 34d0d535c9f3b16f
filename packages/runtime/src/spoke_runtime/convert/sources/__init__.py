"""Reads the formats in which models are published."""
