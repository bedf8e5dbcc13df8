"""Prints mpif.h, or the source of the modules mpi and mpi_f08.

usage: modules.py TABLE (mpif.h | gfortran | portable) MPI_H

Only gfortran's array descriptors are known to the library. So with another compiler, mpi_f08 passes
plain addresses, and says that it does not support sections.
"""

import re
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import table
from table import Function, Parameter

_KINDS = {"MPI_Aint": "ADDRESS", "MPI_Offset": "OFFSET", "MPI_Count": "COUNT"}
_STATUS = "TYPE(MPI_Status)"
# Each is alone in a common block. Its type, then its shape in mpif.h and in mpi_f08.
_SENTINELS = {
    "BOTTOM": ("INTEGER", "", ""),
    "IN_PLACE": ("INTEGER", "", ""),
    "BUFFER_AUTOMATIC": ("INTEGER", "", ""),
    "STATUS_IGNORE": (_STATUS, "(MPI_STATUS_SIZE)", ""),
    "STATUSES_IGNORE": (_STATUS, "(MPI_STATUS_SIZE,1)", "(1)"),
    "UNWEIGHTED": ("INTEGER", "(1)", "(1)"),
    "WEIGHTS_EMPTY": ("INTEGER", "(1)", "(1)"),
    "ERRCODES_IGNORE": ("INTEGER", "(1)", "(1)"),
    "ARGV_NULL": ("CHARACTER", "(1)", "(1)"),
    "ARGVS_NULL": ("CHARACTER", "(1,1)", "(1,1)"),
}
_OLD_COMBINERS = ("HINDEXED", "HVECTOR", "STRUCT")
_OWNERS = {"Comm": "comm", "Type": "datatype", "Win": "win"}
_CONVERSION = "userbuf:c_ptr datatype count:{} filebuf:c_ptr position:offset extra_state ierror:int"
# The parameters of each kind of callback in mpi_f08, as name:kind.
_CALLBACKS = {
    "User_function": "invec:c_ptr inoutvec:c_ptr len:int datatype",
    "User_function_c": "invec:c_ptr inoutvec:c_ptr len:count64 datatype",
    "Grequest_query_function": "extra_state status ierror:int",
    "Grequest_free_function": "extra_state ierror:int",
    "Grequest_cancel_function": "extra_state complete:logical ierror:int",
    "Datarep_extent_function": "datatype extent:aint extra_state ierror:int",
    "Datarep_conversion_function": _CONVERSION.format("int"),
    "Datarep_conversion_function_c": _CONVERSION.format("count64"),
    **{
        f"{owner}_copy_attr_function": f"old:{kind} keyval extra_state attribute_val_in:aint"
        " attribute_val_out:aint flag:logical ierror:int"
        for owner, kind in _OWNERS.items()
    },
    **{
        f"{owner}_delete_attr_function": f"{kind} keyval attribute_val:aint extra_state ierror:int"
        for owner, kind in _OWNERS.items()
    },
    **{
        f"{kind.title()}_errhandler_function": f"{kind} error_code:int"
        for kind in ("comm", "win", "file", "session")
    },
}
_PROCEDURES = {
    **{
        f"MPI_{owner.upper()}_{name}_FN": f"{owner}_{action}_attr_function"
        for owner in _OWNERS
        for name, action in [("DUP", "copy"), ("NULL_COPY", "copy"), ("NULL_DELETE", "delete")]
    },
    "MPI_CONVERSION_FN_NULL": "Datarep_conversion_function",
}
_SYNC_REG = Function(
    "F_sync_reg", False, [Parameter("buf", "buffer", "", frozenset(["inout"]))], "",
    frozenset(["async"]), "", "", "",
)  # fmt: skip


class Constant(NamedTuple):
    name: str
    value: int
    handle: str = ""  # Its type, if it is one.
    kind: str = ""


def constants(header: str) -> list[Constant]:
    found = {f"MPI_{name}_KIND": Constant(f"MPI_{name}_KIND", 8) for name in _KINDS.values()}
    numbers = {"INTEGER_KIND": 4, "STATUS_SIZE": 8, "SOURCE": 1, "TAG": 2, "ERROR": 3}
    # MPI 3.0 removed these, and no datatype has them, but old programs compare with them.
    numbers |= {f"COMBINER_{name}_INTEGER": -i for i, name in enumerate(_OLD_COMBINERS, 1)}
    found |= {f"MPI_{name}": Constant(f"MPI_{name}", value) for name, value in numbers.items()}
    for name, text in re.findall(r"^#define (MPIX?_(?!T_|F_)\w+) (.*)", header, re.M):
        if handle := re.fullmatch(r"\(\((MPI_\w+)\)(0x\w+)\)", text):
            found[name] = Constant(name, int(handle[2], 16), handle[1])
        elif number := re.fullmatch(r"\(?(\(MPI_Offset\))?(-?\d+)\)?", text):
            # Fortran's strings have no final null.
            value = int(number[2]) - name.startswith("MPI_MAX_")
            found[name] = Constant(name, value, kind="(KIND=MPI_OFFSET_KIND)" if number[1] else "")
        elif text in found:
            found[name] = found[text]._replace(name=name)
    return list(found.values())


def declare_constants(header: str, f08: bool, sections: bool) -> list[str]:
    """Statements that are short enough for either source form."""
    lines = []
    for name, value, handle, kind in constants(header):
        typed = f08 and handle
        lines.append(f"TYPE({handle}) {name}" if typed else f"INTEGER{kind} {name}")
        lines.append(f"PARAMETER ({name}={f'{handle}({value})' if typed else value})")
    for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"):
        lines += [f"LOGICAL {name}", f"PARAMETER ({name}=.{str(sections).upper()}.)"]
    for name, (kind, shape, f08_shape) in _SENTINELS.items():
        kind = "INTEGER" if kind == _STATUS and not f08 else kind
        lines.append(f"{kind} MPI_{name}{f08_shape if f08 else shape}")
        lines.append(f"COMMON /MPI_FORTRAN_{name}/ MPI_{name}")
    if f08:
        procedures = _PROCEDURES | {"MPI_CONVERSION_FN_NULL_C": "Datarep_conversion_function_c"}
        return lines + [f"PROCEDURE(MPI_{kind}) :: {name}" for name, kind in procedures.items()]
    older = ["MPI_DUP_FN", "MPI_NULL_COPY_FN", "MPI_NULL_DELETE_FN"]
    return lines + [f"EXTERNAL {name}" for name in [*_PROCEDURES, *older]]


def type_of(each: Parameter, large: bool, f08: bool) -> str:
    base = each.attribute_type() if each.is_attribute() else each.base(large)
    if each.kind.endswith("_function"):
        return f"PROCEDURE({base})" if f08 else "EXTERNAL"
    if each.kind == "f08_status" or (f08 and each.kind == "status"):
        return _STATUS
    if f08 and each.kind in table.HANDLES:
        return f"TYPE({base})"
    if each.kind == "pointer":
        return "TYPE(C_PTR)" if f08 else "INTEGER(KIND=MPI_ADDRESS_KIND)"
    if base in _KINDS:
        return f"INTEGER(KIND=MPI_{_KINDS[base]}_KIND)"
    others = {"string": "CHARACTER(LEN=*)", "logical": "LOGICAL", "double": "DOUBLE PRECISION"}
    return others.get(
        {"argv": "string", "any_logical": "logical"}.get(each.kind, each.kind), "INTEGER"
    )


def shape_of(each: Parameter, f08: bool) -> str:
    dimensions = (
        ["*"] if each.length and not (each.kind == "string" and "out" in each.modifiers) else []
    )
    if each.kind == "f_status" or (each.kind == "status" and not f08):
        dimensions.insert(0, "MPI_STATUS_SIZE")
    if each.kind in ("range", "argv"):
        dimensions = ["3" if each.kind == "range" else "count"] * len(dimensions) + ["*"]
    return f"({','.join(dimensions)})" if dimensions else ""


class Module(NamedTuple):
    f08: bool
    gfortran: bool

    def declare_choice(self, function: Function, each: Parameter) -> list[str]:
        # TARGET tells the compiler that a later call may touch the buffer.
        attributes = ", TARGET" + ", ASYNCHRONOUS" * ("async" in function.flags)
        if self.f08 and self.gfortran:
            intent = ", INTENT(IN)" * (each.access() == "kIn" and "mutable" not in each.modifiers)
            intent *= function.name != "Get_address"
            return [f"TYPE(*), DIMENSION(..){intent}{attributes} :: {each.name}"]
        if self.gfortran:
            unchecked = f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {each.name}"
            return [unchecked, f"TYPE(*), DIMENSION(*), TARGET :: {each.name}"]
        # The first is Intel's spelling, and the second that of flang, NVIDIA and Cray.
        return [
            f"INTEGER, TARGET :: {each.name}(*)",
            f"!DEC$ ATTRIBUTES NO_ARG_CHECK :: {each.name}",
            f"!DIR$ IGNORE_TKR {each.name}",
        ]

    def declare(self, function: Function, each: Parameter) -> list[str]:
        if each.kind == "buffer" or (each.name == "buffer_addr" and not self.f08):
            return self.declare_choice(function, each)
        attributes = type_of(each, function.large, self.f08)
        # A status or a weight may be a sentinel, which must not become undefined.
        if self.f08 and not each.kind.endswith("_function"):
            intent = {"kIn": "IN", "kOut": "OUT", "kInOut": "INOUT"}[each.access()]
            unsure = intent == "OUT" and (each.length or each.kind in ("status", "attribute"))
            attributes += "" if unsure else f", INTENT({intent})"
        return [f"{attributes} :: {each.name}{shape_of(each, self.f08)}"]

    def specific(self, function: Function, name: str, pointer: bool = False) -> list[str]:
        parameters = function.in_fortran()
        names = [each.name for each in parameters]
        lines = [line for each in parameters for line in self.declare(function, each)]
        if pointer:
            lines = [re.sub(r"^.*(?= :: baseptr)", "TYPE(C_PTR)", line) for line in lines]
        unit = "FUNCTION" if function.result else "SUBROUTINE"
        if function.result:
            result = Parameter("", function.result, "", frozenset())
            lines.append(f"{type_of(result, False, self.f08)} :: {name}")
        elif function.name not in ("Pcontrol", "F_sync_reg"):
            names.append("ierror")
            lines.append(f"INTEGER{', OPTIONAL, INTENT(OUT)' * self.f08} :: ierror")
        return [f"{unit} {name}({', '.join(names)})", "IMPORT", *lines, f"END {unit}"]

    def interfaces(self, functions: list[Function]) -> list[str]:
        generics: dict[str, list[list[str]]] = {}
        for function in [*filter(Function.has_fortran, functions), _SYNC_REG]:
            if ("no_f08" in function.flags) if self.f08 else function.large:
                continue
            for prefix in ("", "P"):
                name = prefix + function.symbol
                if self.f08:
                    # Twins that differ only in a callback's type cannot share a generic name.
                    apart = any(each.kind.endswith("_function") for each in function.parameters)
                    generic = name[:-2] if function.large and not apart else name
                    body = self.specific(function, prefix + function.specific_in_f08(self.gfortran))
                    twins = generics.setdefault(generic, [])
                    # Nor can those whose integers are all as wide as before.
                    if not twins or _widths(twins[0]) != _widths(body):
                        twins.append(body)
                elif any(each.name == "baseptr" for each in function.parameters):
                    with_pointer = self.specific(function, f"{name}_cptr", True)
                    generics[name] = [self.specific(function, name), with_pointer]
                else:
                    generics.setdefault("", []).append(self.specific(function, name))
        return [
            line
            for name, bodies in generics.items()
            for line in [f"INTERFACE {name}", *sum(bodies, []), "END INTERFACE"]
        ]


def _widths(body: list[str]) -> str:
    return "".join(body[1:]).replace("COUNT_KIND", "ADDRESS_KIND")


def callbacks() -> list[str]:
    lines = []
    for name, text in _CALLBACKS.items():
        parameters = [(each.partition(":")[0], each.split(":")[-1]) for each in text.split()]
        lines += [f"SUBROUTINE MPI_{name}({', '.join(each for each, _ in parameters)})", "IMPORT"]
        for each, kind in parameters:
            typed = Parameter(each, kind, "", frozenset())
            declared = "TYPE(C_PTR), VALUE" if kind == "c_ptr" else type_of(typed, False, True)
            lines.append(f"{declared} :: {each}")
        lines.append("END SUBROUTINE")
    return ["ABSTRACT INTERFACE", *lines, "END INTERFACE"]


def shared_module(gfortran: bool) -> list[str]:
    """What both modules have: the types, their operators, and MPI_Sizeof."""
    types = [f"MPI_{kind.title()}" for kind in table.HANDLES]
    lines = ["MODULE mpi_f08_types", "USE, INTRINSIC :: ISO_C_BINDING, ONLY: C_INT"]
    lines += ["IMPLICIT NONE", "PRIVATE :: C_INT"]
    for name in types:
        lines += [f"TYPE, BIND(C) :: {name}", "INTEGER(C_INT) :: MPI_VAL", "END TYPE"]
    fields = "INTEGER(C_INT) :: MPI_SOURCE, MPI_TAG, MPI_ERROR, MPI_internal(5)"
    lines += ["TYPE, BIND(C) :: MPI_Status", fields, "END TYPE"]
    procedures = []
    for operator, word in [("==", "equal"), ("/=", "differ")]:
        names = ", ".join(f"{name}_{word}" for name in types)
        lines += [f"INTERFACE OPERATOR({operator})", f"MODULE PROCEDURE {names}", "END INTERFACE"]
        lines.append(f"PRIVATE :: {names}")
        for name in types:
            procedures += [
                f"ELEMENTAL LOGICAL FUNCTION {name}_{word}(a, b)",
                f"TYPE({name}), INTENT(IN) :: a, b",
                f"{name}_{word} = a%MPI_VAL {operator} b%MPI_VAL",
                "END FUNCTION",
            ]
    # flang cannot compile a routine whose argument has an assumed rank.
    shapes = ["(..)"] if gfortran else ["", *(f"({':,' * rank}:)" for rank in range(7))]
    names = ", ".join(f"size_of_{rank}" for rank in range(len(shapes)))
    for prefix in ("MPI", "PMPI"):
        lines += [f"INTERFACE {prefix}_Sizeof", f"MODULE PROCEDURE {names}", "END INTERFACE"]
    lines.append(f"PRIVATE :: {names}")
    for rank, shape in enumerate(shapes):
        procedures += [
            f"SUBROUTINE size_of_{rank}(x, size, ierror)",
            f"CLASS(*), INTENT(IN) :: x{shape}",
            "INTEGER, INTENT(OUT) :: size",
            "INTEGER, OPTIONAL, INTENT(OUT) :: ierror",
            "size = STORAGE_SIZE(x) / 8",
            "IF (PRESENT(ierror)) ierror = 0",
            "END SUBROUTINE",
        ]
    return [*lines, "CONTAINS", *procedures, "END MODULE"]


def modules(functions: list[Function], header: str, gfortran: bool) -> str:
    lines = shared_module(gfortran)
    names = [each.symbol for each in functions] + [each.name for each in constants(header)]
    extensions = ", ".join(name for name in names if name.startswith("MPIX_"))
    for name, f08 in [("mpi", False), ("mpi_f08", True)]:
        declared = declare_constants(header, f08, f08 and gfortran)
        first_procedure = len(declared) - len(_PROCEDURES) - 1
        if f08:
            declared[first_procedure:first_procedure] = callbacks()
        lines += [f"MODULE {name}", "USE mpi_f08_types"]
        lines += [
            "USE, INTRINSIC :: ISO_C_BINDING, ONLY: C_PTR",
            "IMPLICIT NONE",
            "PRIVATE :: C_PTR",
        ]
        lines += [*declared, *Module(f08, gfortran).interfaces(functions), "END MODULE"]
        # Programs written for Open MPI find the extensions there.
        lines += [f"MODULE {name}_ext", f"USE {name}, ONLY: {extensions}", "END MODULE"]
    wrapped = (textwrap.wrap(line, 100, break_on_hyphens=False) for line in lines)
    return "".join(" &\n    ".join(parts) + "\n" for parts in wrapped)


def include_file(functions: list[Function], header: str) -> str:
    lines = declare_constants(header, False, False)
    for function in functions:
        if function.result and function.has_fortran():
            kind = type_of(Parameter("", function.result, "", frozenset()), False, False)
            names = f"MPI_{function.name.upper()}, PMPI_{function.name.upper()}"
            lines += [f"{kind} {names}", f"EXTERNAL {names}"]
    return "".join(f"      {line}\n" for line in lines)


def main(path: str, output: str, header_path: str) -> None:
    functions, header = table.read(Path(path)), Path(header_path).read_text()
    print("! Ingot's Fortran interface, generated from its table of MPI functions.")
    if output == "mpif.h":
        print(include_file(functions, header), end="")
    else:
        print(modules(functions, header, output == "gfortran"), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
