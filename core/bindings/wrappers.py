"""Prints the wrappers that give MPI another calling convention: Fortran's, or another library's.

usage: wrappers.py TABLE (api | wrappers) (native | foreign)

Each argument passes through an adaptor from arguments.h or callbacks.h. An adaptor lives until the
call has returned, and then writes back what the call has stored.
"""

import re
import sys
from pathlib import Path

import table
from table import Function, Parameter

# Integers with constants of their own in each ABI.
TRANSLATED = """amode assert bind combiner comparison darg distrib error keyval lock_type order rank
    scope split_type tag thread_level topology typeclass var_class verbosity whence""".split()
# The lengths of arrays that only a communicator knows.
_LENGTHS = {"peers": "Peers", "indegree": "Indegree", "outdegree": "Outdegree"}
_TEXTS = ("string", "argv")


def enumerator(kind: str) -> str:
    return "Kind::k" + kind.title().replace("_", "")


class Wrapper:
    """One function, for a language that is "C" or "Fortran"."""

    def __init__(self, function: Function, language: str, foreign: bool) -> None:
        self.function, self.language, self.foreign = function, language, foreign
        self.fortran = language == "Fortran"
        self.parameters = function.in_fortran() if self.fortran else function.parameters
        self.named = {each.name: each for each in function.parameters}
        self.returns_code = not function.result and function.name != "Pcontrol"

    def own_type(self, each: Parameter) -> str:
        """As the caller has it, without any pointer."""
        base = each.base(self.function.large)
        if each.kind in table.HANDLES:
            return f"{self.language}::Handle<{base}>"
        if each.kind.endswith("_function") or (self.fortran and each.kind == "argv"):
            return "void"
        if each.kind in ("status", "f_status", "f08_status"):
            return "AbiStatus"
        return each.attribute_type() if self.fortran and each.is_attribute() else base

    def declarations(self) -> list[str]:
        declared = []
        for each in self.parameters:
            if each.kind == "...":
                declared.append("...")
            elif each.kind == "string" and each.length and "mutable" in each.modifiers:
                declared.append(f"char** {each.name}")
            else:
                star = "*" if self.fortran or not each.by_value() else ""
                declared.append(f"{self.own_type(each)}{star} {each.name}")
        if self.fortran:
            declared += ["int* ierror"] * self.returns_code
            declared += [f"size_t {e.name}_length" for e in self.parameters if e.kind in _TEXTS]
        return declared

    def value(self, name: str) -> str:
        return f"*{name}" if self.fortran or not self.named[name].by_value() else name

    def is_root(self) -> str:
        return f"IsRoot({self.value('root')}, {self.argument(self.named['comm'])})"

    def command_line(self, each: Parameter) -> str:
        """The arguments of a spawn, which only the root may look at."""
        name = each.name
        if not self.fortran:
            return name if each.length else f"reinterpret_cast<char**>({name})"
        count = self.length(each) if each.length else f"int{{{self.is_root()}}}"
        return f"CommandLines({name}, {name}_length, {count}){'' if each.length else '.only()'}"

    def length(self, each: Parameter) -> str:
        if not (call := re.fullmatch(r"(\w+)\((\w+)\)", each.length)):
            length = self.value(each.length) if each.length else "1"
            spawns = self.function.package == "spawn" and each.length
            return f"({self.is_root()} ? {length} : 0)" if spawns else length
        length = f"{_LENGTHS[call[1]]}({self.argument(self.named[call[2]])})"
        in_place = f"{self.language}::Buffer(sendbuf) == MPI_IN_PLACE"
        return f"({in_place} ? 0 : {length})" if each.name == "sendtypes" else length

    def string(self, each: Parameter) -> str:
        name = each.name
        if "out" not in each.modifiers:
            if not self.fortran:
                return name
            keeps_indent = self.function.name.endswith(("_set_name", "_error_string"))
            trimmed = f"Trimmed({name}, {name}_length, {str(keeps_indent).lower()}).c_str()"
            several = f"Strings({name}, {name}_length, {self.length(each)})"
            return several if each.length else trimmed
        if self.fortran:
            room = each.length if each.length.startswith("MPI_") else self.value(each.length)
            return f"Padded({name}, {name}_length, {room})"
        if not each.length.startswith("MPI_"):
            return name
        length = "resultlen" if "resultlen" in self.named else "nullptr"
        return f"Shortened({name}, {each.length}, kAbi{each.length[3:]}, {length})"

    def callback(self, each: Parameter) -> str:
        language, kind = self.language, each.kind
        count = "MPI_Count" if self.function.large else "int"
        owner = {"Type": "MPI_Datatype", "Copy": "MPI_Comm", "Delete": "MPI_Comm"}.get(
            kind.split("_")[0], "MPI_" + kind.split("_")[0]
        )
        if kind == "User_function":
            return f"UserFunction<{language}, {count}>({each.name})"
        if kind.endswith("errhandler_function"):
            return f"ErrhandlerFunction<{language}, {owner}>({each.name})"
        if kind.startswith("Grequest"):
            return f"Grequest<{language}>::{kind.split('_')[1].title()}"
        if kind == "Datarep_extent_function":
            return f"DatarepExtent<{language}>"
        if kind == "Datarep_conversion_function":
            place = self.parameters.index(each) - 1
            return f"DatarepConversion<{language}, {count}, {place}>({each.name})"
        if kind.startswith("T_"):
            return "nullptr"  # There are no events to call them for.
        action = "Copy" if "copy" in kind.lower() else "Delete"
        return (
            f"Keyval<{language}, {owner}, {self.named['extra_state'].attribute_type()}>::{action}"
        )

    def attribute(self, each: Parameter) -> str:
        name, language = each.name, self.language
        if name == "extra_state":
            functions = ", ".join(e.name for e in self.parameters if e.kind.endswith("_function"))
            # Programs expect a generalised request's callbacks to get the variable itself.
            if self.function.name == "Grequest_start":
                return f"Closure::New(reinterpret_cast<intptr_t>({name}), {{{functions}}})"
            return f"Closure::Interned({language}::State({name}), {{{functions}}})"
        if name != "attribute_val":
            return name
        if "out" not in each.modifiers:
            return f"Box(*{name})" if self.fortran else name
        key = self.argument(next(e for e in self.parameters if e.kind == "keyval"))
        return f"AttributeOut<{language}, {self.own_type(each)}>({key}, {name})"

    def integer(self, each: Parameter) -> str:
        kind, name = enumerator(each.kind), each.name
        if each.by_value():
            return f"FromAbi<{kind}>({self.value(name)})"
        if not each.length:
            return f"Number<{kind}, {each.access()}>({name})"
        if each.length in self.named and (name == "ranks2" or "out" not in each.modifiers):
            return f"Numbers<{kind}, {each.access()}>({name}, {self.length(each)})"
        return name  # Only ranks of real processes.

    def argument(self, each: Parameter) -> str:
        name, kind, language = each.name, each.kind, self.language
        native = each.base(self.function.large)
        if self.fortran and "c_only" in each.modifiers:
            return "{}"
        if kind in table.HANDLES and each.by_value():
            return f"{language}::In<{native}>({self.value(name)})"
        if kind in table.HANDLES:
            form = f"{language}, {native}, {each.access()}, {16 if each.length else 1}"
            return f"Handles<{form}>({name}, {self.length(each)})"
        if kind in ("status", "f_status", "f08_status"):
            form = f"{language}, {native}, {each.access()}"
            return f"Statuses<{form}>({name}, {self.length(each)})"
        if kind == "string":
            return self.string(each)
        if kind.endswith("_function"):
            return self.callback(each)
        if each.is_attribute():
            return self.attribute(each)
        if kind == "buffer":
            return f"{language}::Buffer({name})"
        if kind == "weight":
            return f"{language}::Weights({name})"
        if kind == "range":
            return f"reinterpret_cast<int (*)[3]>({name})"
        if name == "buffer_addr":
            return f"Detached<{language}>({name})"
        if kind == "argv":
            return name if self.function.name.startswith("Init") else self.command_line(each)
        if name == "array_of_errcodes":
            return f"ErrorCodes({name})"
        if kind == "index" and self.fortran:
            return f"FromOne({name}, {'outcount' if each.length else 'nullptr'})"
        if name in ("buflen", "pset_len") and self.fortran:
            return f"WithNull({name})"
        if not self.foreign:
            return self.value(name) if each.by_value() else name
        if (kind, name) == ("offset", "disp") and each.by_value():
            return f"Displacement({self.value(name)})"
        if name == "array_of_integers":
            datatype = self.argument(self.named["datatype"])
            return f"TypeContents({datatype}, {name}, {self.value('max_integers')})"
        if kind in TRANSLATED:
            return self.integer(each)
        return self.value(name) if each.by_value() else name

    def body(self) -> str:
        function = self.function
        if function.implementation.startswith("Handle"):
            handle = re.search(r"\w+", function.result if "From" in function.implementation else "")
            kind = Parameter("", handle[0], "", frozenset()) if handle else self.parameters[0]
            native, name = kind.base(False), self.parameters[0].name
            if handle:
                return f"return C::Out(FromNumber<{native}>({name}));"
            return f"return ToNumber(C::In<{native}>({name}));"
        arguments = [self.argument(each) for each in function.parameters if each.kind != "..."]
        call = f"api::{function.name}({', '.join(arguments)})"
        if not self.returns_code:
            return f"{'' if self.result() == 'void' else 'return '}{call};"
        if not self.fortran:
            return f"return ToAbi<Kind::kError>({call});"
        return f"const int code = {call};\n  Fortran::Return(code, ierror);"

    def result(self) -> str:
        kind = self.function.result
        if not kind:
            return "void" if self.fortran else "int"
        return self.own_type(Parameter("", kind, "", frozenset()))


def define(result: str, symbols: list[str], declarations: list[str], body: str) -> str:
    """A function under its first symbol. The others are weak, so that a profiler may replace them.

    Labels give the symbols, as mpi.h has declared some of those names with other types.
    """
    first, *others = symbols
    head = f"{result} Of_{first}({', '.join(declarations)})"
    text = f'\nINGOT_BINDING {head} asm("{first}");\n{head} {{\n  {body}\n}}\n'
    return text + "".join(f"INGOT_ALIAS({first}, {other});\n" for other in others)


def with_sections(wrapper: Wrapper, plain: str) -> list[str]:
    """The statements of an mpi_f08 routine, which takes array descriptors and calls `plain`."""
    function, parameters = wrapper.function, wrapper.parameters
    buffers = [each for each in parameters if each.kind == "buffer"]
    names = [declared.split()[-1] for declared in wrapper.declarations()]
    given = {each.name: f"{each.name}->base" for each in buffers}

    def call() -> str:
        return f"{plain}({', '.join(given.get(name, name) for name in names)});"

    contiguous = " && ".join(f"{each.name}->contiguous()" for each in buffers)
    lines = [f"if ({contiguous}) [[likely]] return {call()}"]
    lines.append(f'WithSections("MPI_{function.name}", ierror, [=] {{')
    in_blocks = function.package in ("collective", "topology", "datatype")
    staged = []
    for each in buffers:
        name, following = each.name, parameters[parameters.index(each) + 1 :][:2]
        if function.name == "Get_address" or function.name.endswith("_end") or not following:
            continue  # Only where it starts matters.
        if [e.kind for e in following] == ["count", "datatype"] and not in_blocks:
            count, datatype = following
            lines.append(f"  Retyped {name}_(*{name}, *{count.name}, *{datatype.name});")
            given |= {count.name: f"&{name}_.count", datatype.name: f"&{name}_.datatype"}
        elif in_blocks:
            written = str(each.access() != "kIn").lower()
            lines.append(f"  Staged {name}_(*{name}, {written});")
            given[name] = f"{name}_.address()"
            staged.append(f"&{name}_")
        elif "mutable" in each.modifiers or "partitions" in wrapper.named:
            lines.append(f'  {name}->RequireContiguous("{name}");')
    lines.append("  " + call())
    if staged and "request" in wrapper.named:
        lines.insert(2, "  *request = ToNumber(MPI_REQUEST_NULL);")
        lines.append(f"  Staged::KeepFor(*request, {{{', '.join(staged)}}});")
    return [*lines, "});"]


def in_fortran(function: Function, foreign: bool) -> str:
    wrapper = Wrapper(function, "Fortran", foreign)
    name, declarations = function.name.lower(), wrapper.declarations()
    endings = [] if function.large else ["_"]
    endings += ["_cptr_"] * ("baseptr" in wrapper.named and not function.large)
    endings += ["_f08_"] * ("no_f08" not in function.flags and not (foreign and function.large))
    symbols = [
        f"{prefix}{function.symbol.lower()}{ending}" for ending in endings for prefix in ("p", "")
    ]
    if not symbols:
        return ""
    text = ""
    if "buffer_addr" in wrapper.named and not function.large:
        # Only mpi_f08 has room there for an address.
        body = "buffer_addr = nullptr;\n  " + wrapper.body()
        text, symbols = define("void", symbols[:2], declarations, body), symbols[2:]
    # quick.cc has these names, and falls back on this.
    if name == "send" and not foreign:
        return define("void", ["ingot_send"], declarations, wrapper.body()).replace(
            "INGOT_BINDING ", ""
        ) + in_f08ts(wrapper, "ingot_send", ["ingot_send_f08ts"]).replace("INGOT_BINDING ", "")
    text += define(wrapper.result(), symbols, declarations, wrapper.body()) if symbols else ""
    if foreign or function.specific_in_f08(True) == function.specific_in_f08(False):
        return text
    return text + in_f08ts(wrapper, symbols[0], [f"pmpi_{name}_f08ts_", f"mpi_{name}_f08ts_"])


def in_f08ts(wrapper: Wrapper, plain: str, symbols: list[str]) -> str:
    buffers = {f"void* {each.name}" for each in wrapper.parameters if each.kind == "buffer"}
    declarations = [
        each.replace("void", "const Descriptor") if each in buffers else each
        for each in wrapper.declarations()
    ]
    return define("void", symbols, declarations, "\n  ".join(with_sections(wrapper, f"Of_{plain}")))


def wrappers(functions: list[Function], foreign: bool) -> str:
    text = ""
    for function in functions:
        if foreign:
            wrapper = Wrapper(function, "C", True)
            symbols = [f"P{function.symbol}", function.symbol]
            text += define(wrapper.result(), symbols, wrapper.declarations(), wrapper.body())
        if function.has_fortran():
            text += in_fortran(function, foreign)
    header = "foreign/language.h" if foreign else "fortran/sections.h"
    text = f'#include "core/bindings/{header}"\n\nnamespace ingot::bindings {{\n{text}\n}}\n'
    return text + '#include "core/bindings/removed_from_fortran.h"\n'


def api(functions: list[Function], foreign: bool) -> str:
    """How the wrappers reach Ingot. A foreign library has the same names itself, so it looks."""
    text = "".join(
        f'inline const auto {name} = Find<decltype(P{symbol})>("P{symbol}");\n'
        if foreign
        else f"inline constexpr auto {name} = P{symbol};\n"
        for name, symbol in ((each.name, each.symbol) for each in functions)
    )
    return f"#pragma once\n\nnamespace ingot::bindings::api {{\n{text}}}\n"


def main(path: str, output: str, side: str) -> None:
    printer = {"api": api, "wrappers": wrappers}[output]
    print(printer(table.read(Path(path)), side == "foreign"), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
