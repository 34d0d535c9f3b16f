"""What zig is given, for what a build system asks."""

import sys

import pytest

from wheelbench.build.zig.payload.driver import link_arguments, retargeted
from wheelbench.build.zig.payload.visual_cpp import translated


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("/O2 /W4 /EHsc /std:c++17 /DX=1 /utf-8 -wd4996 /MD", "-O2 -std=c++17 -DX=1"),
        ("/Iinclude /FIfirst.h /arch:AVX", "-Iinclude -include first.h -mavx"),
        ("-o /Out/a.o -MD -MT a.o -MF /Deps/a.d", "-o /Out/a.o -MD -MT a.o -MF /Deps/a.d"),
        ("/DLL /OUT:/x/a.dll /DEF:/x/a.def /DEBUG", "-shared -o /x/a.dll /x/a.def"),
        ("ucrt.lib /nodefaultlib:libucrt.lib User32.lib -lm", "-lUser32 -lm"),
        ("/DEBUG_LEVEL=2 /DOUT=a", "-DEBUG_LEVEL=2 -DOUT=a"),
        ("/missing/source.c", "/missing/source.c"),
    ],
)
def test_options_of_visual_cpp_are_translated(given, expected):
    assert translated(given.split()) == expected.split()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /usr")
def test_this_machines_headers_and_libraries_give_way_to_the_targets(tmp_path):
    own, site = tmp_path / "own", tmp_path / "site"
    (site / "base/lib").mkdir(parents=True)
    settings = {
        "own_site": own,
        "site": site,
        "own_headers": [str(tmp_path / "py")],
        "headers": "T",
    }
    given = ["-I", str(tmp_path / "py"), "-I/usr/include", "-L/usr/lib64", "-Isrc", f"-I{own}/pure"]
    given += [f"-L{own}/base/lib", str(own / "base/lib/libseven.so.1")]
    library = f"-L{site / 'base/lib'}"
    expected = ["-IT", "-Isrc", f"-I{own}/pure", library, library, "-lseven"]
    assert retargeted(given, settings) == expected


def test_a_link_keeps_its_symbols_and_loses_what_zig_does_not_know():
    given = [
        "-s",
        "-Wl,--strip-all",
        "-Wl,--enable-new-dtags,-rpath,x",
        "-Wl,--no-undefined-version",
    ]
    assert link_arguments(given, "aarch64-linux-gnu") == ["-Wl,-rpath,x"]
