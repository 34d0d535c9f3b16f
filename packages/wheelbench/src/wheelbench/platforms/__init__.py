"""What differs between systems and CPUs. Other layers ask for a fact, and compare no names."""

from wheelbench.platforms.systems import HOST_OS
from wheelbench.platforms.table import PLATFORMS, Platform, find_platform
from wheelbench.platforms.tags import PlatformTag, parse_tag

__all__ = ["HOST_OS", "PLATFORMS", "Platform", "PlatformTag", "find_platform", "parse_tag"]
