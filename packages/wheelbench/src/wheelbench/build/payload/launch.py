"""Start a compiler so that nothing it writes, or ccache hashes, depends on the build's folder.

ccache's own base_dir would make the paths relative too, but only where ccache runs. `__FILE__`,
and so the wheel, would then differ between a machine that has ccache and one that has not.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

_PATH = re.compile(r"(-I|-isystem|-iquote|-idirafter|-include|)([^-].*)()", re.DOTALL)
_PREFIX_MAP = re.compile(r"(-f(?:file|debug|macro)-prefix-map=)(.*)(=[^=]*)", re.DOTALL)


def relative(argument: str, scratch: Path) -> str:
    """Return the argument with a path in the scratch folder made relative to the working one."""
    prefix_map = _PREFIX_MAP.fullmatch(argument)
    match = prefix_map or _PATH.fullmatch(argument)
    if not match or not Path(match[2]).is_relative_to(scratch):
        return argument
    # As a prefix, "." or ".." would also match the paths that lead out of the working folder.
    if prefix_map and Path.cwd().is_relative_to(match[2]):
        return argument
    return f"{match[1]}{os.path.relpath(match[2])}{match[3]}"


def main(settings_file: str, compiler: str, *given: str) -> int:
    """Run the compiler, through ccache if the settings name it."""
    settings = json.loads(Path(settings_file).read_bytes())
    scratch, here = Path(settings["scratch"]), Path.cwd()
    maps = [f"-ffile-prefix-map={scratch}=wheelbench"]
    arguments = list(given)
    if here.is_relative_to(scratch):
        # ccache's hash_dir applies only -fdebug-prefix-map to the working folder.
        maps += [f"-ffile-prefix-map={here}=.", f"-fdebug-prefix-map={here}=."]
        if "-c" in given:
            arguments = [relative(argument, scratch) for argument in given]
    command = [compiler, *maps, *arguments]

    # A compiler that is itself a link to ccache looks for the next of its name on PATH.
    folders = os.environ.get("PATH", "").split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(each for each in folders if each != settings["wrappers"])
    if settings["ccache"] and "-c" in given:
        # A project's own ccache launcher sets this for the compiler that it starts.
        os.environ.pop("CCACHE_DISABLE", None)
        command.insert(0, settings["ccache"])
    if sys.platform != "win32":
        os.execv(command[0], command)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
