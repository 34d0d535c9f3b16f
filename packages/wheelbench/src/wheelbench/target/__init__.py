"""What a target is, and how to run its Python."""

from wheelbench.target.identifier import ANY, Target, host_target

__all__ = ["ANY", "Target", "host_target"]
