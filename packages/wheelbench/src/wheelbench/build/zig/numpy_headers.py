"""Give a cross build the NumPy headers of its target."""

import shutil
from importlib import metadata

from wheelbench.errors import UnavailableError
from wheelbench.process import CommandError
from wheelbench.target import Target
from wheelbench.target.environment import Environment
from wheelbench.target.uv import call_uv

_CONFIGURATION = "numpy/*core/include/numpy/_numpyconfig.h"


def retarget_numpy(environment: Environment, target: Target) -> None:
    """Replace the header that states the sizes of C types, such as Windows's shorter `long`."""
    site = environment.site_packages
    header = next(site.glob(_CONFIGURATION), None)
    if header is None:
        return
    [installed] = metadata.distributions(name="numpy", path=[str(site)])
    task = environment.task
    folder = task.scratch / "target-numpy"
    arguments = ["pip", "install", f"numpy=={installed.version}", "--target", str(folder)]
    arguments += ["--python", str(environment.python), "--only-binary", ":all:", "--no-deps"]
    arguments += ["--python-platform", target.facts.uv_name()]
    # uv takes only wheels that are as old as the deployment target, and any has the header.
    variables = {**environment.variables, "MACOSX_DEPLOYMENT_TARGET": "15.0"}
    try:
        call_uv(task, "downloading the target's NumPy", arguments, variables=variables)
    except CommandError as error:
        raise UnavailableError(
            f"the build needs the headers of numpy {installed.version} for {target.platform}, "
            "and no such wheel could be downloaded. Use --builder cibuildwheel."
        ) from error
    header.unlink()  # It is a hard link into uv's cache.
    shutil.copyfile(next(folder.glob(_CONFIGURATION)), header)
