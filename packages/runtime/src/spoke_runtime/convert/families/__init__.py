"""Describes each family of models, as data."""
