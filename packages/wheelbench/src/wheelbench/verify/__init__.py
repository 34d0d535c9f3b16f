"""Check wheels, unpacked trees and environments, without importing or running them."""

from wheelbench.verify.catalog import CHECKS, Check, explain, finding
from wheelbench.verify.installed import verify_installed
from wheelbench.verify.verdict import waive
from wheelbench.verify.wheels import check_contents, verify_paths

__all__ = [
    "CHECKS",
    "Check",
    "check_contents",
    "explain",
    "finding",
    "verify_installed",
    "verify_paths",
    "waive",
]
