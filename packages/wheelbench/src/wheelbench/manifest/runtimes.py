"""What each platform's usual toolchains link unasked, so that a draft from one admits them all."""

from collections.abc import Collection

from wheelbench.manifest.patterns import Patterns
from wheelbench.manifest.platforms import Floor, family_of

# The floors of cibuildwheel's default images, and the first macOS for both architectures.
USUAL_FLOORS: dict[str, Floor] = {"manylinux": (2, 28), "musllinux": (1, 2), "macosx": (11, 0)}

_C = {
    "manylinux": "ld-linux* libc.so.6 libdl.so.2 libm.so.6 libpthread.so.0 librt.so.1",
    "musllinux": "libc.musl-* libc.so",
    "macosx": "libSystem.B.dylib",
    "win": "api-ms-win-crt-*.dll kernel32.dll vcruntime140.dll",
}
_CXX = {
    "manylinux": "libgcc_s.so.1 libstdc++.so.6",
    "musllinux": "libgcc_s.so.1 libstdc++.so.6",
    "macosx": "libc++.1.dylib",
    "win": "msvcp140.dll vcruntime140_1.dll",
}


def with_runtimes(platform: str, linked: Collection[str], *, static_cxx: bool) -> list[str]:
    """Return the libraries, with the C runtime and, if they use any part of it, the C++ one."""
    family = family_of(platform)
    runtimes = _C.get(family, "").split()
    cxx = _CXX.get(family, "").split()
    if static_cxx or any(name in linked for name in cxx):
        runtimes += cxx
    covered = Patterns(runtimes)
    return sorted([*runtimes, *(name for name in linked if name not in covered)])
