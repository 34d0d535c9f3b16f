"""Counts the words of a text, and learns tokens from them."""
