"""Contracts, recorded releases, and the differences between two wheels."""
