"""Reads functions.txt, whose head gives its syntax, and says how C spells what is in it."""

import re
from pathlib import Path
from typing import NamedTuple

# Integers that another ABI or Fortran may have to translate: each kind has its own constants.
_INTEGERS = """amode assert bind color combiner comparison darg distrib error keyval lock_type order
    rank scope split_type tag thread_level topology typeclass var_class verbosity weight whence"""
HANDLES = "comm datatype errhandler file group info message op request session win".split()

# Each kind's C type. A callback's kind is the name of its typedef, less MPI_.
_TYPES = {
    **{kind: "int" for kind in _INTEGERS.split()},
    **{kind: f"MPI_{kind.capitalize()}" for kind in [*HANDLES, "aint", "fint", "offset", "status"]},
    **{kind: f"MPI_T_{kind}" for kind in ["cb_safety", "event_instance", "event_registration"]},
    "cvar": "MPI_T_cvar_handle",
    "enumtype": "MPI_T_enum",
    "ordering": "MPI_T_source_order",
    "pvar": "MPI_T_pvar_handle",
    "pvar_session": "MPI_T_pvar_session",
    "int": "int",
    "double": "double",
    "logical": "int",
    "index": "int",  # Fortran counts it from 1.
    "range": "int",  # Three of them: first, last and stride.
    "count": "int",
    "displ": "int",
    "extent": "MPI_Aint",
    "count64": "MPI_Count",
    "f_status": "MPI_Fint",
    "f08_status": "MPI_F08_status",
    "string": "char",
    "argv": "char**",  # Strings, ended by a null one.
    "buffer": "void",  # A choice buffer.
    "pointer": "void",  # Where an address is stored.
    "attribute": "void",  # Address-sized in Fortran, as is extra_state.
    "extra_state": "void",
    "int_attribute": "void",  # A default integer in Fortran.
    "any_logical": "void",  # A Fortran logical of any size.
    "obj_handle": "void",  # Points to a handle of any kind.
}
_LARGE_TYPES = {
    "count": "MPI_Count",
    "displ": "MPI_Aint",
    "extent": "MPI_Count",
    "User_function": "MPI_User_function_c",
    "Datarep_conversion_function": "MPI_Datarep_conversion_function_c",
}
_MODIFIERS = {"out", "inout", "mutable", "at_root", "large", "c_only"}
_FLAGS = {"async", "no_f08", "c_only", "bare", "own_c", "quick", "extension"}


class Parameter(NamedTuple):
    name: str
    kind: str
    length: str
    modifiers: frozenset[str]

    def base(self, large: bool) -> str:
        """Its C type, without any pointer."""
        base = f"MPI_{self.kind}" if self.kind.endswith("_function") else _TYPES[self.kind]
        return _LARGE_TYPES.get(self.kind, base) if large else base

    def by_value(self) -> bool:
        return "*" not in (text := self.declaration(False)) and "[" not in text

    def access(self) -> str:
        return (
            "kOut" if "out" in self.modifiers else "kInOut" if "inout" in self.modifiers else "kIn"
        )

    def is_attribute(self) -> bool:
        return self.kind in ("attribute", "int_attribute", "extra_state")

    def attribute_type(self) -> str:
        """In Fortran."""
        return "int" if self.kind == "int_attribute" else "MPI_Aint"

    def declaration(self, large: bool) -> str:
        if self.kind == "...":
            return "..."
        base = self.base(large)
        written = bool(self.modifiers & {"out", "inout", "mutable"})
        const = "" if written else "const "
        if self.kind == "string" and self.length and "mutable" in self.modifiers:
            return f"char* {self.name}[]"
        # Statuses and weights are never written as arrays, or GCC warns of their sentinels.
        if self.kind in ("buffer", "string", "status", "f_status", "f08_status", "weight"):
            return f"{const}{base}* {self.name}"
        if self.length:
            const = "" if self.kind == "argv" else const
            return f"{const}{base} {self.name}[]" + ("[3]" if self.kind == "range" else "")
        indirect = written or base == "void" or self.kind.endswith("_function")
        return f"{base}{'*' if indirect else ''} {self.name}"


class Function(NamedTuple):
    name: str  # Without MPI_, and with _c for a large-count twin.
    large: bool
    parameters: list[Parameter]
    result: str  # A kind, or empty for an error code.
    flags: frozenset[str]
    package: str
    chapter: str
    implementation: str  # A C++ expression, in ingot::mpi.

    @property
    def symbol(self) -> str:
        return f"MPI{'X' * ('extension' in self.flags)}_{self.name}"

    def has_fortran(self) -> bool:
        return "c_only" not in self.flags and self.package != "tool"

    def in_fortran(self) -> list[Parameter]:
        return [e for e in self.parameters if "c_only" not in e.modifiers and e.kind != "..."]

    def specific_in_f08(self, sections: bool) -> str:
        """The standard's name for the routine behind a generic name."""
        choice = any(each.kind == "buffer" for each in self.parameters)
        return self.symbol + ("_f08ts" if sections and choice else "_f08")

    def prototype(self, name: str) -> str:
        parameters = ", ".join(each.declaration(self.large) for each in self.parameters)
        return f"{_TYPES[self.result or 'error']} {name}({parameters or 'void'})"


def _parameters(text: str, earlier: dict[str, list[Parameter]]) -> list[Parameter]:
    parameters = []
    for each in filter(None, text.split(", ")):
        if each.startswith("@"):
            parameters += earlier[each[1:]]
            if parameters[-1].kind == "status" and not parameters[-1].length:
                parameters.pop()
            continue
        match = re.fullmatch(r"((?:\w+ )*)([\w.]+)(?::(\w+))?(?:\[(.+)\])?", each)
        if not match or not _MODIFIERS.issuperset(match[1].split()):
            raise ValueError(f"cannot read the parameter '{each}'")
        modifiers = frozenset(match[1].split())
        parameters.append(Parameter(match[2], match[3] or match[2], match[4] or "", modifiers))
    return parameters


def read(path: Path) -> list[Function]:
    """Returns the functions in the table's order, each large-count twin after its original."""
    functions = []
    earlier: dict[str, list[Parameter]] = {}
    package = chapter = ""
    for row in re.findall(r"^[^#\s].*", re.sub(r"\n +", " ", path.read_text()), re.M):
        if heading := re.fullmatch(r"\[(\w+)\] (.+)", row):
            package, chapter = heading.groups()
            continue
        match = re.fullmatch(r"(\w+)\((.*)\)(?: -> (\w+))?((?: \w+)*)(?: = (.+))?", row)
        if not match or match[1] in earlier or not _FLAGS.issuperset(match[4].split()):
            raise ValueError(f"{path}: malformed or repeated row: {row}")
        name, flags = match[1], frozenset(match[4].split())
        parameters = earlier[name] = _parameters(match[2], earlier)
        small = [each for each in parameters if "large" not in each.modifiers]
        result, called = match[3] or "", match[5] or name
        function = Function(name, False, small, result, flags, package, chapter, called)
        functions.append(function)
        if any(each.kind in _LARGE_TYPES for each in parameters):
            called += "_c" if "own_c" in flags else ""
            twin = function._replace(name=f"{name}_c", large=True, parameters=parameters)
            functions.append(twin._replace(implementation=called))
    return functions
