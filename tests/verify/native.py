"""Write the headers of ELF, PE and Mach-O files, so that tests need no compiler."""

import hashlib
import struct
from collections.abc import Mapping, Sequence

ELF_MACHINES = {
    "x86_64": (62, 64, "<"),
    "aarch64": (183, 64, "<"),
    "i686": (3, 32, "<"),
    "ppc64le": (21, 64, "<"),
    "ppc64": (21, 64, ">"),
    "s390x": (22, 64, ">"),
    "cuda": (190, 64, "<"),
}
PE_MACHINES = {"amd64": 0x8664, "x86": 0x14C, "arm64": 0xAA64}
MAC_CPUS = {"x86_64": 0x01000007, "arm64": 0x0100000C}
INIT = ("PyInit__fast",)


class Heap:
    """Bytes that grow at the end."""

    def __init__(self, reserved: int) -> None:
        self.data = bytearray(reserved)

    def add(self, data: bytes, alignment: int = 8) -> int:
        self.data += bytes(-len(self.data) % alignment)
        self.data += data
        return len(self.data) - len(data)

    def text(self, text: str) -> int:
        return self.add(text.encode() + b"\0", alignment=1)


def elf(
    machine: str = "x86_64",
    *,
    needed: Sequence[str] = (),
    exports: Sequence[str] = INIT,
    imports: Sequence[str] = (),
    weak: Sequence[str] = (),
    versions: Mapping[str, Sequence[str]] | None = None,
    rpath: str = "",
    runpath: str = "",
    soname: str = "",
    debug: int = 0,
    program: bool = False,
    sections: bool = True,
    padding: tuple[int, int] = (0, 0),
    stack: int | None = 6,
    shift: int = 0,
    versioned: Sequence[str] = (),
) -> bytes:
    """`padding` is the space before the symbol tables, and between them and the dynamic one.

    `stack` is the stack's permissions, and `shift` how far one segment lies from its offset.
    """
    number, bits, order = ELF_MACHINES[machine]
    word = "Q" if bits == 64 else "I"
    file, strings = Heap(320 + padding[0]), Heap(1)

    def pack(layout: str, *values: int) -> bytes:
        return struct.pack(order + layout.replace("W", word), *values)

    def symbol(name: str, info: int, section: int) -> bytes:
        layout = "IBxH16x" if bits == 64 else "I8xBxH"
        return pack(layout, strings.text(name) if name else 0, info, section)

    symbols = [symbol("", 0, 0), *(symbol(name, 0x12, 0) for name in imports)]
    symbols += [symbol(name, 0x22, 0) for name in weak]
    first_export = len(symbols)
    symbols += [symbol(name, 0x12, 1) for name in exports]
    tags = [(1, strings.text(name)) for name in dict.fromkeys([*needed, *(versions or ())])]
    named = ((14, soname), (15, rpath), (29, runpath))
    tags += [(tag, strings.text(text)) for tag, text in named if text]
    needs = b""
    for left, (library, names) in zip(
        range(len(versions or ()), 0, -1), (versions or {}).items(), strict=True
    ):
        following = 16 * (len(names) + 1) if left > 1 else 0
        needs += pack("HHIII", 1, len(names), strings.text(library), 16, following)
        needs += b"".join(pack("8xII", strings.text(name), 16) for name in names)
    if needs:
        tags += [(0x6FFFFFFE, file.add(needs)), (0x6FFFFFFF, len(versions or ()))]
    if versioned:
        indices = [0, *(1 + (name in versioned) for name in [*imports, *weak, *exports])]
        tags.append((0x6FFFFFF0, file.add(pack(f"{len(indices)}H", *indices))))
    chain = b"".join(pack("I", name == exports[-1]) for name in exports)
    hashes = pack("IIIIWI", 1, first_export, 1, 0, 0, first_export if exports else 0) + chain
    table = b"".join(symbols)
    table_at, strings_at = file.add(table), file.add(strings.data)
    tags += [(0x6FFFFEF5, file.add(hashes)), (6, table_at), (5, strings_at)]
    tags += [(10, len(strings.data)), (0, 0)]
    file.add(bytes(padding[1]))
    dynamic = b"".join(pack("WW", *tag) for tag in tags)
    dynamic_at = file.add(dynamic)
    loaded = len(file.data)

    names = b"\0.dynstr\0.dynsym\0.debug_info\0.shstrtab\0"
    rows = [
        (0, 0, 0, 0, 0, 0),
        (1, 3, strings_at, len(strings.data), 0, 0),
        (9, 11, table_at, len(table), 1, len(symbols[0])),
        (17, 1, file.add(bytes(debug)), debug, 0, 0),
        (29, 3, file.add(names), len(names), 0, 0),
    ]
    headers = [
        pack("IIWWWWIIWW", n, t, 0, 0, at, size, link, 0, 1, e) for n, t, at, size, link, e in rows
    ]
    sections_at = file.add(b"".join(headers)) if sections else 0
    layout = "I4xQQQQQ8x" if bits == 64 else "IIIIII8x"
    segments = pack(layout, 1, 0, 0, 0, loaded, loaded)
    segments += pack(layout, 2, *[dynamic_at] * 3, *[len(dynamic)] * 2)
    row_size = len(segments) // 2
    segments += pack(layout, 1, 0, (1 << 24) + shift, 0, 8, 8)
    if stack is not None:
        segments += pack("II48x" if bits == 64 else "I20xI4x", 0x6474E551, stack)
    head = b"\x7fELF" + bytes([bits // 32, 1 if order == "<" else 2, 1]).ljust(12, b"\0")
    head += pack("HHIWWWI", 2 if program else 3, number, 1, 0, 64, sections_at, 0)
    head += pack("HHH", 64, row_size, len(segments) // row_size)
    head += pack("HHH", len(headers[0]), 5, 4) if sections else bytes(6)
    file.data[: 64 + len(segments)] = head.ljust(64, b"\0") + segments
    return bytes(file.data)


def pe(
    machine: str = "amd64",
    *,
    imports: Mapping[str, Sequence[str]] | None = None,
    exports: Sequence[str] = INIT,
    delayed: Sequence[str] = (),
    program: bool = False,
    managed: bool = False,
    python: bool = True,
) -> bytes:
    """Addresses equal offsets, in one section. With `python`, a module links some Python DLL."""
    imports = dict(imports or {"KERNEL32.dll": ["Sleep"]})
    is_module = any(name.startswith("PyInit") for name in exports)
    if python and is_module and not any(name.lower().startswith("python") for name in imports):
        imports["python3.dll"] = ["PyModule_Create2"]
    word = "I" if machine == "x86" else "Q"
    start = 0x1000
    file = Heap(start)
    descriptors = b""
    for library, names in imports.items():
        entries = [file.add(b"\0\0" + name.encode() + b"\0") for name in names]
        lookup = file.add(struct.pack(f"<{len(entries) + 1}{word}", *entries, 0))
        descriptors += struct.pack("<I8xII", lookup, file.text(library), lookup)
    directories = {1: (file.add(descriptors + bytes(20)), len(descriptors) + 20)}
    if delayed:
        rows = b"".join(struct.pack("<II24x", 1, file.text(name)) for name in delayed)
        directories[13] = (file.add(rows + bytes(32)), len(rows) + 32)
    if exports:
        count = len(exports)
        tables = (
            file.add(struct.pack(f"<{count}I", *[start] * count)),
            file.add(struct.pack(f"<{count}I", *map(file.text, sorted(exports)))),
            file.add(struct.pack(f"<{count}H", *range(count))),
        )
        table = struct.pack("<12x7I", file.text("self.dll"), 1, count, count, *tables)
        directories[0] = (file.add(table), 40)
    if managed:
        directories[14] = (file.add(bytes(72)), 72)
    size = file.add(b"", alignment=0x1000) - start
    optional = struct.pack(
        "<H30xII8xHH4xII", 0x10B if word == "I" else 0x20B, start, start, 6, 0, start + size, start
    )
    optional = optional.ljust(92 if word == "I" else 108, b"\0") + struct.pack("<I", 16)
    optional += b"".join(struct.pack("<II", *directories.get(n, (0, 0))) for n in range(16))
    flags = 0x2 if program else 0x2002
    head = b"MZ".ljust(0x3C, b"\0") + struct.pack("<I", 0x40) + b"PE\0\0"
    head += struct.pack("<HH12xHH", PE_MACHINES[machine], 1, len(optional), flags) + optional
    head += struct.pack("<8sIIII12xI", b".rdata", size, start, size, start, 0x40000040)
    file.data[: len(head)] = head
    return bytes(file.data)


def macho(
    machine: str = "arm64",
    *,
    needed: Sequence[str] = ("/usr/lib/libSystem.B.dylib",),
    weak: Sequence[str] = (),
    exports: Sequence[str] = INIT,
    imports: Sequence[str] = (),
    rpath: Sequence[str] = (),
    floor: tuple[int, int] = (11, 0),
    platform: int = 1,
    bound: Mapping[str, int] | None = None,
    signed: bool = True,
    program: bool = False,
) -> bytes:
    """A 64-bit bundle. `imports` are looked up anywhere, and `bound` in the library of a number."""

    def command(kind: int, fields: bytes, text: str = "") -> bytes:
        body = fields + (text.encode() + b"\0" if text else b"")
        body += bytes(-len(body) % 8)
        return struct.pack("<II", kind, len(body) + 8) + body

    file, strings = Heap(2048), Heap(1)
    symbols = [struct.pack("<IBB10x", strings.text(f"_{name}"), 0x0F, 1) for name in exports]
    for name, ordinal in {**dict.fromkeys(imports, 0xFE), **(bound or {})}.items():
        symbols.append(struct.pack("<IBxxB8x", strings.text(f"_{name}"), 0x01, ordinal))
    tables = (file.add(b"".join(symbols)), len(symbols), file.add(strings.data), len(strings.data))
    version = floor[0] << 16 | floor[1] << 8
    commands = [
        command(0x19, struct.pack("<16s16xQQ16x", b"__LINKEDIT", 2048, len(file.data) - 2048)),
        command(0x32, struct.pack("<IIII", platform, version, version, 0)),
        command(0x2, struct.pack("<IIII", *tables)),
        *(command(0xC, struct.pack("<I12x", 24), name) for name in needed),
        *(command(0x80000018, struct.pack("<I12x", 24), name) for name in weak),
        *(command(0x8000001C, struct.pack("<I", 12), folder) for folder in rpath),
    ]
    limit = file.add(b"", 16)
    if signed:
        commands.append(command(0x1D, struct.pack("<II", limit, len(signature(file.data)))))
    body = b"".join(commands)
    kind = 2 if program else 8
    head = struct.pack(
        "<7I4x", 0xFEEDFACF, MAC_CPUS[machine], 0, kind, len(commands), len(body), 0x80
    )
    file.data[: 32 + len(body)] = head + body
    return bytes(file.data) + (signature(file.data) if signed else b"")


def signature(data: bytes) -> bytes:
    """An ad hoc signature, with SHA-256 over pages of 4 KiB."""
    pages = [hashlib.sha256(data[at : at + 4096]).digest() for at in range(0, len(data), 4096)]
    fields = (44 + 32 * len(pages), 0x20001, 2, 44, 0, 0, len(pages), len(data), 32, 2, 12)
    directory = struct.pack(">9IBBxB4x", 0xFADE0C02, *fields) + b"".join(pages)
    return struct.pack(">5I", 0xFADE0CC0, 20 + len(directory), 1, 0, 20) + directory


def fat(*slices: bytes) -> bytes:
    """A universal file."""
    file = Heap(4096)
    head = struct.pack(">II", 0xCAFEBABE, len(slices))
    for data in slices:
        cpu = int.from_bytes(data[4:8], "little")
        head += struct.pack(">IIIII", cpu, 0, file.add(data, 4096), len(data), 12)
    file.data[: len(head)] = head
    return bytes(file.data)
