"""Prints the C++ that translates one ABI's constants, from abis.txt.

usage: constants.py TABLE (mpich | openmpi) ABIS
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

import table
from wrappers import define, enumerator

_FLAGS = ("amode", "assert")
# A program may have its own copy of one of Open MPI's objects, so their sizes are part of the ABI.
_OBJECT_BYTES = {
    **dict.fromkeys(["group", "info", "message", "request"], 256),
    **dict.fromkeys(["comm", "datatype", "session", "win"], 512),
    **{"errhandler": 1024, "file": 1536, "op": 2048},
}

# The names that MPI_Sizeof has for each type, and the type's bytes.
_SIZEOF = {
    "mpich": "ch:1 i1:1 i2:2 i:4 i8:8 l:4 r:4 d:8 cx:8",
    "openmpi": """character:1 int8:1 int16:2 int32:4 int64:8 logical:4 real32:4 real64:8 real128:16
        complex32:8 complex64:16 complex128:32""",
}


class Row(NamedTuple):
    name: str
    value: str
    symbol: str


def read(path: Path, abi: str) -> dict[str, list[Row]]:
    """The rows of each kind. One that the ABI lacks has no value."""
    kinds: dict[str, list[Row]] = {}
    for heading, lines in re.findall(r"^\[(\w+)\]\n([^[]*)", path.read_text(), re.M):
        for name, mpich, openmpi, *symbol in map(str.split, re.findall(r"^\w.*", lines, re.M)):
            value = (mpich if abi == "mpich" else openmpi).removesuffix("-")
            value = f"static_cast<int>({value})" if value.startswith("0x") else value
            name = name if name.startswith("MPIX_") else f"MPI_{name}"
            kinds.setdefault(heading, []).append(Row(name, value, "".join(symbol)))
    return kinds


def switch(head: str, subject: str, cases: list[tuple[str, str]], otherwise: str) -> str:
    """Of cases with the same label, the first counts."""
    lines = "".join(f"    case {a}: return {b};\n" for a, b in dict(reversed(cases)).items())
    return (
        f"{head} {{\n  switch ({subject}) {{\n{lines}    default: return {otherwise};\n  }}\n}}\n"
    )


def integers(kind: str, rows: list[Row]) -> str:
    known = [row for row in rows if row.value]
    inwards, outwards = [(r.value, r.name) for r in known], [(r.name, r.value) for r in known]
    head = f"template <> inline int {{}}<{enumerator(kind)}>(int value)"
    text = ""
    for name, pairs in [("FromAbi", inwards), ("ToAbi", outwards)]:
        if kind in _FLAGS:
            # A bit that is no flag must still be refused.
            terms = [f"((value & {a}) != 0 ? {b} : 0)" for a, b in pairs]
            terms.append(f"((value & ~({' | '.join(a for a, _ in pairs)})) != 0 ? 1 << 30 : 0)")
            text += f"{head.format(name)} {{ return {' | '.join(terms)}; }}\n"
        elif kind == "error":
            # The codes that a program adds come after the last of the ABI's own.
            own = {row.name: row.value for row in known}
            lacking = [(row.name, own["MPI_ERR_OTHER"]) for row in rows if not row.value]
            last, other = "MPI_ERR_LASTCODE", own["MPI_ERR_LASTCODE"]
            last, other = (other, last) if name == "FromAbi" else (last, other)
            added = f"value > {last} ? value - {last} + {other} : value"
            text += switch(head.format(name), "value", pairs + lacking * (name == "ToAbi"), added)
        else:
            text += switch(head.format(name), "value", pairs, "value")
    return text


def handles(kind: str, rows: list[Row], bits: dict[str, str], abi: str) -> str:
    handle, known = f"MPI_{kind.title()}", [row for row in rows if row.value]
    text = switch(
        f"template <> inline {handle} PredefinedIn<{handle}>(int number)",
        "number",
        [(row.value, row.name) for row in known],
        "nullptr",
    )
    subject = "reinterpret_cast<uintptr_t>(handle)"
    outwards = [(bits[row.name], row.value) for row in known]
    text += switch(f"inline int PredefinedOut({handle} handle)", subject, outwards, known[0].value)
    if abi == "mpich":
        return text
    for row in known:
        words = f"{row.symbol}[{_OBJECT_BYTES[kind] // 8}]"
        text += f'extern "C" {{ INGOT_BINDING uintptr_t {words} = {{{bits[row.name]}}}; }}\n'
    objects = [(bits[row.name], row.symbol) for row in known]
    return text + switch(
        f"inline void* ObjectOf({handle} handle)", subject, objects, known[0].symbol
    )


def module_procedures(abi: str) -> str:
    """What that MPI's Fortran modules define beside its routines: MPI_Sizeof, and comparisons."""
    sizes: dict[str, str] = {}
    for name, size in (each.split(":") for each in _SIZEOF[abi].split()):
        if abi == "mpich":
            sizes |= {f"__mpi_sizeofs_MOD_mpi_sizeof_{name}{shape}": size for shape in ("", "v")}
        else:
            shapes = ["scalar", *(f"r{rank}" for rank in range(1, 16))]
            sizes |= {f"mpi_sizeof_{name}_{shape}_": size for shape in shapes}
    text = ""
    for size in sorted(set(sizes.values())):
        symbols = [symbol for symbol in sizes if sizes[symbol] == size]
        body = f"*size = {size};\n  if (ierror != nullptr) *ierror = 0;"
        text += define("void", symbols, ["void*", "int* size", "int* ierror"], body)
    if abi == "openmpi":
        for word, operator in [("eq", "=="), ("ne", "!=")]:
            symbols = [
                f"__{module}_MOD_ompi_{kind}_op_{word}"
                for module in ("mpi_types", "mpi_f08_types")
                for kind in table.HANDLES
            ]
            text += define("int", symbols, ["int* a", "int* b"], f"return *a {operator} *b;")
    return text


def main(functions: str, abi: str, path: str) -> None:
    header = Path(functions).with_name("mpi.h.in").read_text()
    bits = dict(re.findall(r"^#define (\w+) \(\(\w+\)(0x\w+)\)", header, re.M))
    print("#pragma once\n\nnamespace ingot::bindings {\ntemplate <class H> H PredefinedIn(int);")
    for kind, rows in read(Path(path), abi).items():
        if kind == "limit":
            print("\n".join(f"inline constexpr int kAbi{r.name[3:]} = {r.value};" for r in rows))
        else:
            print(handles(kind, rows, bits, abi) if kind in table.HANDLES else integers(kind, rows))
    print(module_procedures(abi) + "}")


if __name__ == "__main__":
    main(*sys.argv[1:])
