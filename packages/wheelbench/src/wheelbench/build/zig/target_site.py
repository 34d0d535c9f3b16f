"""The target's own copies of the build requirements that are compiled against or linked."""

import shutil
import zipfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from wheelbench.errors import UnavailableError
from wheelbench.process import CommandError
from wheelbench.target import Target
from wheelbench.target.environment import Environment
from wheelbench.target.installation import members_of
from wheelbench.target.uv import call_uv

_NUMPY_SIZES = "numpy/*core/include/numpy/_numpyconfig.h"


def unpack_siblings(wheels: Iterable[Path], folder: Path) -> None:
    """Lay the wheels out as site-packages would hold them."""
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            for path, member in members_of(wheel).items():
                info = archive.getinfo(member)
                info.filename = path
                archive.extract(info, folder)


def add_numpy(environment: Environment, target: Target, folder: Path) -> None:
    """If the build has NumPy, add the target's, and take its header of the sizes of C types."""
    site = environment.site_packages
    header = next(site.glob(_NUMPY_SIZES), None)
    if header is None or (folder / "numpy").exists():
        return
    [installed] = metadata.distributions(name="numpy", path=[str(site)])
    arguments = ["pip", "install", f"numpy=={installed.version}", "--target", str(folder)]
    arguments += ["--python", str(environment.python), "--only-binary", ":all:", "--no-deps"]
    arguments += ["--python-platform", target.facts.uv_name()]
    # uv takes only wheels that are as old as the deployment target, and any has the header.
    variables = {**environment.variables, "MACOSX_DEPLOYMENT_TARGET": "15.0"}
    try:
        call_uv(environment.task, "downloading the target's NumPy", arguments, variables=variables)
    except CommandError as error:
        raise UnavailableError(
            f"the build needs the headers of numpy {installed.version} for {target.platform}, "
            "and no such wheel could be downloaded. Use --builder cibuildwheel."
        ) from error
    header.unlink()  # It is a hard link into uv's cache.
    shutil.copyfile(next(folder.glob(_NUMPY_SIZES)), header)
