"""The nodes of each step: what it waits for, and what it calls."""
