"""Check wheels, unpacked trees and environments, without importing or running them."""

from wheelbench.results.checks import explain
from wheelbench.verify.installed import verify_installed
from wheelbench.verify.wheels import Verifier, check_contents, verify_paths

__all__ = ["Verifier", "check_contents", "explain", "verify_installed", "verify_paths"]
