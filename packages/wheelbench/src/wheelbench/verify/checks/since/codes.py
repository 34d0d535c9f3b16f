"""The codes of `--since`. An error that the version announces becomes a warning."""

from wheelbench.results.checks import Check

_OR_ANNOUNCE = "or announce it with a new major version or a waiver."

PLATFORM = Check.error(
    "since-platform",
    "A platform, or a Python on it, had a wheel in the earlier release and has none now.",
    f"Verify all of the release's wheels together, build the missing ones, {_OR_ANNOUNCE}",
)
PYTHON = Check.error(
    "since-python",
    "A Python had wheels in the earlier release and has none now.",
    f"Verify all of the release's wheels together, build the missing ones, {_OR_ANNOUNCE}",
)
FLOOR = Check.error(
    "since-floor",
    "The release needs a newer system or Python than the earlier one did.",
    f"Build for the earlier floor, {_OR_ANNOUNCE}",
)
MODULE = Check.error(
    "since-module", "A public module of the earlier release is gone.", f"Ship it, {_OR_ANNOUNCE}"
)
MOST_MODULES = Check.error(
    "since-most-modules",
    "The wheel has lost most of its modules. No version and no waiver sets this aside.",
    "Check which packages the build finds.",
)
FILE = Check.error(
    "since-file",
    "A data file or `py.typed` is gone from a public package.",
    f"Ship it, {_OR_ANNOUNCE}",
)
COMMAND = Check.error(
    "since-command", "A command of the earlier release is gone.", f"Restore it, {_OR_ANNOUNCE}"
)
API = Check.error(
    "since-api",
    "A public name or parameter is gone, or a call that worked no longer fits.",
    f"Restore it, {_OR_ANNOUNCE}",
)
API_UNSURE = Check.warning(
    "since-api-unsure",
    "A name is gone that may be internal or still be supplied at run time, or a file is unread.",
    "Restore it if users rely on it.",
)
OTHER_FILE = Check.warning(
    "since-other-file",
    "A file is gone that is private, or lies outside the import packages.",
    "Ship it if the package or its users need it.",
)
DEPENDENCY = Check.warning(
    "since-dependency",
    "The release has a new dependency, or has lost an extra.",
    "Check that it is meant, and that it installs on every platform.",
)
SIZE = Check.warning(
    "since-size",
    "The wheel has grown by over half, and by over 100 kB.",
    "See what was added with `wheelbench diff`.",
)
