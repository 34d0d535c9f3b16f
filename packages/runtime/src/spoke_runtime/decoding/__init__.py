"""Runs a loaded model, and chooses its tokens."""
