"""Start a compiler so that nothing it writes, or ccache hashes, depends on the build's folder.

ccache's own base_dir would make the paths relative too, but only where ccache runs. `__FILE__`,
and so the wheel, would then differ between a machine that has ccache and one that has not.
What the compiler and its linker read is logged, in the format of observe.py.
"""

import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

_PATH = re.compile(r"(-I|-isystem|-iquote|-idirafter|-include|)([^-].*)()", re.DOTALL)
_PREFIX_MAP = re.compile(r"(-f(?:file|debug|macro)-prefix-map=)(.*)(=[^=]*)", re.DOTALL)
_SOURCE = re.compile(r"[^-].*\.(c|cc|cp|cpp|cxx|c\+\+|C|h|hpp|m|mm|S|sx)", re.DOTALL)
_SEARCH = re.compile(r"(-I|-isystem|-iquote|-idirafter|-L)(.*)", re.DOTALL)
_QUERY = re.compile(r"--?print-|-dump|--version|--help|-###")
_TAKES_FILE = {"-include", "-imacros", "-Xclang", "-o", "-MF", "-MQ", "-MT"}
_WITHOUT_LINKING = {"-c", "-E", "-S", "-M", "-MM", "-fsyntax-only"}
_STRIPS = {"-s", "-Wl,-s", "-Wl,--strip-all", "-Wl,-x"}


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


def expanded(arguments: list[str]) -> list[str]:
    """Return the arguments, and then the words of each response file."""
    files = [Path(each[1:]) for each in arguments if each.startswith("@")]
    texts = [os.fsdecode(file.read_bytes()) for file in files if file.is_file()]
    return arguments + [word for text in texts for word in shlex.split(text, posix=os.name != "nt")]


def named_inputs(words: list[str]) -> list[tuple[str, str]]:
    """Return the files and search folders that arguments name, and the libraries in those."""
    pieces = {piece for word in words for piece in (word, *re.split("[,=@]", word))}
    events = [("file", piece) for piece in pieces if os.path.isfile(piece)]  # noqa: PTH113
    libraries = [word[2:].lstrip(":") for word in words if word.startswith("-l")]
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if search := _SEARCH.fullmatch(word):
            folder = search[2] or following
            events.append(("folder" if search[1] == "-L" else "include-folder", folder))
            for name in libraries if search[1] == "-L" else []:
                found = [*Path(folder).glob(f"lib{name}.*"), *Path(folder).glob(f"{name}*")]
                events += [("file", str(path)) for path in found]
    return events


def listed_headers(rule: Path) -> list[tuple[str, str]]:
    """Return what a dependency file, which is a rule for make, lists."""
    text = re.sub(r"\\\r?\n", " ", os.fsdecode(rule.read_bytes())).partition(": ")[2]
    words = re.findall(r"(?:\\ |\S)+", text.partition("\n")[0])
    return [("header", re.sub(r"\\([ #])|\$(\$)", r"\1\2", word)) for word in words]


def run(command: list[str], ccache: str | None) -> int:
    """Run a compiler, and without ccache if ccache cannot use its folder."""
    if ccache:
        # A project's own ccache launcher sets this for the compiler that it starts.
        os.environ.pop("CCACHE_DISABLE", None)
        done = subprocess.run([ccache, *command], stderr=subprocess.PIPE, check=False)
        if done.returncode == 0 or b"ccache: error" not in done.stderr:
            sys.stderr.buffer.write(done.stderr)
            return done.returncode
    return subprocess.call(command, close_fds=False)


def run_traced(command: list[str], events: list[tuple[str, str]]) -> int:
    """Link, and take the files that the linker says it read out of its output."""
    done = subprocess.run([*command, "-Wl,-t"], stdout=subprocess.PIPE, check=False)
    for line in done.stdout.splitlines(keepends=True):
        # Linkers write `PATH`, `PATH(member)`, `(PATH)member` or `-lname (PATH)`.
        text = os.fsdecode(line).strip()
        paths = [each for each in (text, *re.split("[()]", text)) if os.path.isfile(each)]  # noqa: PTH113
        events += [("library", path) for path in paths[:1]]
        if not paths and not text.endswith(".o"):
            sys.stdout.buffer.write(line)
    return done.returncode


def run_observed(command: list[str], log: Path, ccache: str | None, trace_links: bool) -> int:
    """Run a compiler, and log what it read."""
    command = ["-MD" if each == "-MMD" else each for each in command]
    words = expanded(command[1:])
    operands = (
        word for before, word in itertools.pairwise(["", *words]) if before not in _TAKES_FILE
    )
    sources = list(filter(_SOURCE.fullmatch, operands))
    rule = None
    if "-MF" in words[:-1]:
        rule = Path(words[words.index("-MF") + 1])
    elif len(sources) == 1 and not any(each.startswith(("-M", "-Wp,-M")) for each in words):
        rule = log.with_suffix(".d")
        command += ["-MD", "-MF", str(rule)]
    events = [("file", command[0]), *named_inputs(words)]
    if trace_links and "-o" in words and _WITHOUT_LINKING.isdisjoint(words):
        status = run_traced(command, events)
    else:
        status = run(command, ccache)
    if rule and rule.is_file() and len(sources) <= 1:
        events += listed_headers(rule)
    elif sources and status == 0 and not any(map(_QUERY.match, words)):
        events.append(("unknown", "the compiler did not list the headers that it read"))
    # No compiler lists what its assembler reads.
    texts = (Path(name) for kind, name in events if kind == "header" or name.endswith(".s"))
    if any(path.is_file() and b".incbin" in path.read_bytes() for path in texts):
        events.append(("unknown", "the assembler includes a file with .incbin"))
    with log.open("a", encoding="ascii") as file:
        for kind, name in events:
            file.write(f"{(kind, name if kind == 'unknown' else str(Path.cwd() / name))!a}\n")
    return status


def keep_linked(output: Path, linked: Path, keeps_symbols: bool) -> None:
    """Note the folder of what was linked, and copy the file before a backend can strip it."""
    folder = linked / str(os.getpid())
    folder.mkdir(parents=True, exist_ok=True)
    folder.with_suffix(".folder").write_bytes(os.fsencode(output.absolute().parent))
    if keeps_symbols:
        shutil.copyfile(output, folder / output.name)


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
    words = expanded(arguments)
    outputs = [after for word, after in itertools.pairwise(words) if word == "-o"]
    outputs += [word[5:] for word in words if word.startswith("/OUT:")]
    links = outputs and _WITHOUT_LINKING.isdisjoint(words) and "-r" not in words
    if links:
        arguments = [
            each for each in arguments if not (settings["keeps_symbols"] and each in _STRIPS)
        ]
        arguments = [*settings["link_options"], *arguments]
    command = [compiler, *maps, *arguments]

    # A compiler that is itself a link to ccache looks for the next of its name on PATH.
    folders = os.environ.get("PATH", "").split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(each for each in folders if each != settings["wrappers"])
    ccache = settings["ccache"] if "-c" in given else None
    if settings["log"]:
        log = Path(settings["log"], f"compiler-{os.getpid()}.log")
        status = run_observed(command, log, ccache, settings["trace_links"])
    else:
        status = run(command, ccache)
    if links and status == 0 and Path(outputs[-1]).is_file():
        keep_linked(Path(outputs[-1]), Path(settings["linked"]), settings["keeps_symbols"])
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
