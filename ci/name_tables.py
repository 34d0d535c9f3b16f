"""Write the tables in wheelbench/platforms/names/, from zig's files and conda-forge's builds."""

import asyncio
import os
import re
import sys
import tempfile
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import distribution, version
from pathlib import Path

import pefile  # type: ignore[import-untyped, import-not-found, unused-ignore]
import rattler
from elftools.elf.elffile import ELFFile
from macholib import MachO, SymbolTable  # type: ignore[import-untyped, import-not-found, unused-ignore]
from rattler.package_streaming import download_and_extract

OUT = Path(__file__).parents[1] / "packages/wheelbench/src/wheelbench/platforms/names"
LIBC = Path(str(distribution("ziglang").locate_file("ziglang/lib/libc")))
PYTHONS = "3.8 3.9 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t".split()
GLIBC_TARGET = re.compile(r"(x86|x86_64|aarch64|arm|powerpc64(le)?|s390x|riscv64|loongarch64)-.*")
DLLS = """
    advapi32 bcrypt bcryptprimitives crypt32 iphlpapi kernel32 ole32 oleaut32 shell32 user32 userenv
    vcruntime140 ws2_32
""".split()
C_NAME = re.compile(r"[A-Za-z_][\w$]*", re.ASCII)

# By the key under which they are looked up, the names.
Table = dict[str, set[str]]


class Channel:
    """Unpacks conda-forge's packages, and remembers which."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._gateway = rattler.Gateway()
        self._used: list[str] = []

    async def unpack(self, subdir: str, spec: str, build: str = ".*") -> Path:
        """Return the files of the newest package that matches."""
        subdirs = [rattler.Subdir(subdir)]
        found = await self._gateway.query(["conda-forge"], subdirs, [spec], recursive=False)
        records = [
            each for group in found for each in group if re.fullmatch(build, str(each.build))
        ]
        newest = max(records, key=lambda record: (record.version, record.build_number))
        folder = self._folder / subdir / newest.file_name
        if not folder.exists():
            await download_and_extract(rattler.Client(), newest.url, folder, newest.sha256)
        self._used.append(f"{newest.name.normalized} {newest.version} ({subdir})")
        return folder

    def credit(self) -> str:
        """Name the packages since the last call."""
        used, self._used = self._used, []
        return f"conda-forge's {', '.join(used)}"


def elf_exports(path: Path) -> set[str]:
    """What a reference without a version finds. It passes over versions kept for old programs."""
    with path.open("rb") as file:
        elf = ELFFile(file)  # type: ignore[no-untyped-call, unused-ignore]
        table, versions = map(elf.get_section_by_name, (".dynsym", ".gnu.version"))
        assert table
        assert versions
        indices = memoryview(versions.data()).cast("H")
        rows = zip(table.iter_symbols(), indices, strict=True)  # type: ignore[attr-defined, unused-ignore]
        return {s.name for s, index in rows if s["st_shndx"] != "SHN_UNDEF" and index <= 0x8002}


def pe_exports(path: Path) -> set[str]:
    """The names that a DLL exports."""
    file = pefile.PE(str(path), fast_load=True, max_symbol_exports=1 << 16)
    file.parse_data_directories([pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_EXPORT"]])
    return {each.name.decode() for each in file.DIRECTORY_ENTRY_EXPORT.symbols if each.name}


def macho_exports(path: Path) -> set[str]:
    """The names that a dylib exports, without the underscore that Mach-O adds."""
    table = SymbolTable.SymbolTable(MachO.MachO(str(path), allow_unknown_load_commands=True))
    return {name.decode()[1:] for _, name in table.extdefsyms}


def zig_glibc() -> Iterator[tuple[str, str, tuple[int, ...]]]:
    """Yield each target, symbol and version in zig's `abilists`."""
    data = iter((LIBC / "glibc/abilists").read_bytes())

    def text() -> str:
        return bytes(iter(data.__next__, 0)).decode()

    def leb128() -> int:
        byte = next(data)
        return byte & 0x7F | (leb128() << 7 if byte & 0x80 else 0)

    for _ in range(next(data)):
        text()
    versions = [(next(data), next(data), next(data))[:2] for _ in range(next(data))]
    targets = [text() for _ in range(next(data))]
    # Functions, then objects, which have a size. A high bit marks the last of a list.
    for has_size in (False, True):
        name = ""
        for _ in range(next(data) | next(data) << 8):
            name, mask = name or text(), leb128()
            if has_size:
                leb128()
            library, index = next(data), 0
            while not index & 0x80:
                index = next(data)
                chosen = (target for bit, target in enumerate(targets) if mask >> bit & 1)
                yield from ((target, name, versions[index & 0x7F]) for target in chosen)
            name = "" if library & 0x80 else name


def glibc(sysroot: Path) -> Table:
    """Each symbol under the first glibc that has it, apart from those that were withdrawn."""
    libraries = (path for path in sysroot.glob("**/lib64/l*.so.?") if path.is_file())
    live = set().union(*map(elf_exports, libraries))
    rows = [row for row in zig_glibc() if GLIBC_TARGET.fullmatch(row[0])]
    on_x86_64 = [(name, since) for target, name, since in rows if target == "x86_64-linux-gnu"]
    known = max(since for name, since in on_x86_64 if name in live)
    withdrawn = {name for name, since in on_x86_64 if since <= known} - live
    first: dict[str, tuple[int, ...]] = {}
    for _, name, since in rows:
        first[name] = min(since, first.get(name, since))
    table: Table = defaultdict(set)
    for name in first.keys() - withdrawn:
        table["{}.{}".format(*max(first[name], (2, 5)))].add(name)
    return table


def musl() -> set[str]:
    """The symbols of the stub that zig links against."""
    return set(re.findall(r"^(\w+):", (LIBC / "musl/libc.S").read_text(), re.MULTILINE))


def libsystem() -> set[str]:
    """The symbols of libSystem and of the libraries that it exports again."""
    text = (LIBC / "darwin/libSystem.tbd").read_text()
    listed = ",".join(re.findall(r"symbols: *\[(.*?)\]", text, re.DOTALL))
    names = (re.sub(r"^\$ld\$\w+\$os[\d.]+\$", "", name) for name in re.findall(r"[\w$.]+", listed))
    return {name.removeprefix("_") for name in names}


def mingw_exports(pattern: str) -> set[str]:
    """The names in MinGW's definition files, for any architecture. `a == b` imports b."""
    names: set[str] = set()
    for path in LIBC.glob(f"mingw/lib*/{pattern}.def*"):
        for line in path.read_text(errors="replace").splitlines():
            # MinGW comments out the functions that it replaces with its own.
            line = re.sub(r"^; *(\w+) *(;.*)?$", r"\1", line)
            line = re.sub(r";.*|\bF[A-Z\d_]+\(|\)|@\d*", "", line).rpartition("==")[2]
            names.update(filter(C_NAME.fullmatch, line.split()[:1]))
    return names - {"LIBRARY", "EXPORTS"}


async def pythons(channel: Channel) -> tuple[Table, Table]:
    """Each Python's symbols and its standard library, on Linux and on Windows."""
    symbols: Table = {}
    modules: Table = {}
    for python in PYTHONS:
        minor = python.removesuffix("t")
        digits = python.replace(".", "")
        build = rf"(?!.*debug).*_(cp{digits}{'|cpython' if minor == python else ''})"
        linux = await channel.unpack("linux-64", f"python {minor}.*", build)
        windows = await channel.unpack("win-64", f"python {minor}.*", build)
        names = elf_exports(linux / f"bin/python{minor}") | pe_exports(
            windows / f"python{digits}.dll"
        )
        # Only 32-bit Windows has the last.
        symbols[python] = {n for n in names if n.startswith(("Py", "_Py"))} | {"PyOS_CheckStack"}
        files = [*windows.glob("Lib/*.py"), *windows.glob("DLLs/*.pyd")]
        files += [path.parent for path in windows.glob("Lib/*/__init__.py")]
        files += linux.glob(f"lib/python{python}/lib-dynload/*.so")
        modules[minor] = {path.name.partition(".")[0] for path in files}
    # The modules that are built in have no file, and every Python has had the public ones.
    builtin = set(sys.stdlib_module_names).difference(*modules.values())
    builtin |= {*sys.builtin_module_names, "__main__"}
    return symbols, {minor: names | builtin for minor, names in modules.items()}


def write(name: str, sources: str, table: Table) -> None:
    """Write each name once, under a heading that lists its keys."""
    groups = defaultdict(list)
    for each in sorted(set().union(*table.values()) - {""}):
        groups[" ".join(key for key in table if each in table[key])].append(each)
    lines = textwrap.wrap(f"Written by ci/name_tables.py from {sources}.", 98)
    lines = [f"# {line}" for line in lines]
    for keys, names in sorted(groups.items()):
        lines += [f"[{keys}]", *textwrap.wrap(" ".join(names), 100, break_long_words=False)]
    (OUT / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="ascii", newline="\n")


async def main(folder: Path) -> None:
    """Write every table."""
    channel, zig = Channel(folder), f"zig {version('ziglang')}"
    sysroot = await channel.unpack("noarch", "sysroot_linux-64 >=2.34")
    write("glibc", f"{zig} and {channel.credit()}", glibc(sysroot))
    write("musl", zig, {"libc": musl()})
    zlib = await channel.unpack("linux-64", "libzlib")
    write("zlib", channel.credit(), {"libz": elf_exports(zlib / "lib/libz.so.1")})
    cxx = (await channel.unpack("osx-arm64", "libcxx")).glob("lib/libc++*.1.0.dylib")
    macos = {"libSystem": libsystem(), "libc++": set().union(*map(macho_exports, cxx))}
    write("macos", f"{zig} and {channel.credit()}", macos)
    windows = {dll: mingw_exports(dll) | mingw_exports(f"{dll}-common") for dll in DLLS}
    windows["ucrtbase"] = mingw_exports("ucrtbase-common") | mingw_exports("api-ms-win-crt-*")
    write("windows", zig, windows)
    symbols, modules = await pythons(channel)
    sources = channel.credit()
    write("python", sources, symbols)
    write("stdlib", sources, modules)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(sys.argv[1] if sys.argv[1:] else scratch)))
    # rattler's worker threads can crash the interpreter as it shuts down.
    os._exit(0)
