"""The platform tags that PyPI takes."""

import re

_LINUX = "x86_64|i686|aarch64|armv7l|ppc64le|s390x"
_MAC = "ppc|ppc64|i386|x86_64|arm64|intel|fat|fat3|fat64|universal|universal2"
_TAKEN = re.compile(
    r"any|win32|win_(amd64|arm64|ia64)|linux_armv[67]l"
    r"|manylinux(1|2010)_(x86_64|i686)"
    rf"|manylinux2014_({_LINUX}|ppc64)"
    rf"|manylinux_\d+_\d+_({_LINUX}|ppc64|riscv64)"
    rf"|musllinux_\d+_\d+_({_LINUX}|riscv64)"
    rf"|macosx_(10_\d+|(1[1-5]|26)_0)_({_MAC})"
    r"|ios_\d+_\d+_(arm64|x86_64)_iphone(os|simulator)"
    r"|android_\d+_(armeabi_v7a|arm64_v8a|x86|x86_64)"
    r"|pyemscripten_\d+_\d+_wasm32"
)


def is_taken_by_pypi(tag: str) -> bool:
    """Whether a wheel with this platform tag can be uploaded."""
    return _TAKEN.fullmatch(tag) is not None
