"""Turns images and sound into what a model reads."""
