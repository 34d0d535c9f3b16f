"""Reuse object files between Python versions and runs, where ccache is installed."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from wheelbench.build.request import BuildRequest
from wheelbench.storage import tools_folder, usable_folder


def find_ccache(request: BuildRequest, variables: Mapping[str, str]) -> str | None:
    """Return the ccache to compile through, or None if there is none or it must not be used."""
    if not request.may_reuse or "CCACHE_DISABLE" in variables:
        return None
    return shutil.which("ccache", path=variables.get("PATH"))


def ccache_variables(request: BuildRequest, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the settings of ccache. They also bind one that the project starts by itself."""
    if not request.may_reuse:
        return {"CCACHE_DISABLE": "1"}
    # ccache distrusts headers as new as a fresh sdist's, but nothing else writes to these.
    sloppiness = [variables.get("CCACHE_SLOPPINESS"), "include_file_ctime", "include_file_mtime"]
    folder = Path(variables.get("CCACHE_DIR") or tools_folder() / "ccache").absolute()
    return {
        "CCACHE_DIR": str(usable_folder(folder)),
        # Its direct mode overlooks a new header that hides another, and starts no wrapper.
        "CCACHE_NODIRECT": "1",
        "CCACHE_NODEPEND": "1",
        # GCC's preprocessor names the working folder, which the launcher keeps out of objects.
        "CCACHE_NOHASHDIR": "1",
        "CCACHE_SLOPPINESS": ",".join(filter(None, sloppiness)),
        # The launcher has made the build's own paths relative. Any other would change __FILE__.
        "CCACHE_BASEDIR": "",
    }
