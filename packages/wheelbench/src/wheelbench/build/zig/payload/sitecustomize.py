"""Make the build's Python name extensions as the target's does. FindPython and pybind11 ask it."""

import os
import sysconfig

_SUFFIX = os.environ["SETUPTOOLS_EXT_SUFFIX"]

sysconfig.get_config_vars().update(EXT_SUFFIX=_SUFFIX, SOABI=_SUFFIX.split(".")[1])
