"""Links a shared library so that it also loads under glibc 2.28.

usage: link_library.py CC ARCHIVE OUTPUT...

A linker binds each symbol to the newest version that this machine's glibc has. So the library is
linked twice: once to learn what it needs, and once against stand-ins that have only the versions
of 2.28, in the files where 2.28 kept them. Each further OUTPUT is an empty library that needs the
first. An output's name is its soname.
"""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

OLDEST = (2, 28)
# Later versions moved these into libc.so.6, and gave them new versions there.
FORMER_HOMES = {"pthread_": "libpthread.so.0", "sem_": "libpthread.so.0", "dl": "libdl.so.2"}
SYMBOL = r" (FUNC|IFUNC|OBJECT) +\w+ +\w+ +(\w+) (\w+)@(@?)GLIBC_([\d.]+)"


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def symbols(path: str | Path) -> list[tuple[str, ...]]:
    return re.findall(SYMBOL, run("readelf", "-W", "--dyn-syms", path))


def number(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def stand_ins(cc: str, library: Path, work: Path) -> list[Path]:
    wanted = {name: version for _, where, name, _, version in symbols(library) if where == "UND"}
    homes: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for file in re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", library)):
        defined = symbols(run(cc, f"-print-file-name={file}").strip())
        for kind, where, name, _, version in sorted(defined, key=lambda row: number(row[4])):
            if where == "UND" or name not in wanted:
                continue
            moved = number(wanted[name]) > OLDEST >= number(version)
            former = [home for start, home in FORMER_HOMES.items() if name.startswith(start)]
            if moved or version == wanted[name]:
                home = former[0] if moved and former else file
                # A symbol that 2.28 lacks keeps its version, and the library then needs that.
                if number(version) <= OLDEST or not any(name in each for each in homes.values()):
                    homes[home][name] = (kind, version)
    for file, names in homes.items():
        versions = defaultdict(list)
        for name, (_, version) in names.items():
            versions[version].append(name)
        script = "".join(f"GLIBC_{v} {{ {';'.join(each)}; }};\n" for v, each in versions.items())
        (work / "versions").write_text(script)
        (work / "stand-in.s").write_text(
            "".join(
                f".globl {name}\n.type {name}, %{'object' if kind == 'OBJECT' else 'function'}\n"
                f"{name}: .quad 0\n.size {name}, 8\n"
                for name, (kind, _) in names.items()
            )
        )
        flags = f"-Wl,-soname,{file},-z,noexecstack,--version-script={work}/versions"
        run(cc, "-shared", "-nostdlib", flags, work / "stand-in.s", "-o", work / file)
    return [work / file for file in sorted(homes)]


def main(cc: str, archive: str, *outputs: str) -> None:
    first, *others = map(Path, outputs)
    shared = [cc, "-shared", "-fuse-ld=bfd", "-Wl,--gc-sections,-z,relro,-z,now"]
    # Its calls to its own functions must not go to another ABI's functions of the same names.
    own = f"-Wl,-soname,{first.name},-Bsymbolic-functions"
    link = [*shared, own, f"-Wl,--whole-archive,{archive},--no-whole-archive", "-o", str(first)]
    run(*link, "-static-libgcc", "-Wl,--as-needed", "-lm", "-ldl", "-pthread")
    if symbols(first):
        with tempfile.TemporaryDirectory() as work:
            libc = stand_ins(cc, first, Path(work))
            run(*link, "-nodefaultlibs", "-lgcc", "-l:libc_nonshared.a", *libc)
    for other in others:
        flags = f"-Wl,-soname,{other.name},-rpath,$ORIGIN,--no-as-needed"
        run(*shared, "-nostdlib", flags, first, "-o", other)


if __name__ == "__main__":
    main(*sys.argv[1:])
