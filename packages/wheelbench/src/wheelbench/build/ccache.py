"""Reuse object files between Python versions and runs, where ccache is installed."""

import shutil
from collections.abc import Mapping

from wheelbench.build.request import BuildRequest
from wheelbench.storage import tools_folder


def find_ccache(request: BuildRequest, variables: Mapping[str, str]) -> str | None:
    """Return the ccache to compile through, or None if there is none or it must not be used."""
    if _must_compile(request) or "CCACHE_DISABLE" in variables:
        return None
    return shutil.which("ccache", path=variables.get("PATH"))


def ccache_variables(request: BuildRequest, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the settings of ccache. They also bind one that the project starts by itself."""
    if _must_compile(request):
        return {"CCACHE_DISABLE": "1"}
    # ccache distrusts headers as new as a fresh sdist's, but nothing else writes to these.
    sloppiness = [variables.get("CCACHE_SLOPPINESS"), "include_file_ctime", "include_file_mtime"]
    return {
        "CCACHE_DIR": variables.get("CCACHE_DIR") or str(tools_folder() / "ccache"),
        "CCACHE_SLOPPINESS": ",".join(filter(None, sloppiness)),
        # The launcher has made the build's own paths relative. Any other would change __FILE__.
        "CCACHE_BASEDIR": "",
    }


def _must_compile(request: BuildRequest) -> bool:
    return request.check_reproducible or not request.use_cache
