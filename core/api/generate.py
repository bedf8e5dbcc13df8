"""Prints a file that is made from the table of functions.

usage: generate.py TABLE (header TEMPLATE | names | exports PACKAGE)
"""

import itertools
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

import table

# What every call does around its implementation.
_PROLOGUE = """\
  const LibraryLock::Held held([&]() __attribute__((always_inline)) {{
    hooked_call = {{"{symbol}", __builtin_return_address(0), __builtin_dwarf_cfa(), {comm},
                   {payload}}};
    return BeginHookedCall();
  }});
  current_call = "{symbol}";
  try {{
    {call};
    return MPI_SUCCESS;
  }} catch (...) {{
    return Raise("{symbol}", {{{error_object}}});
  }}"""

_QUICK = """  if (Presence::TryEnter(own_presence.quick) && {call}) [[likely]] {{
    Presence::Leave(own_presence.quick);
    return MPI_SUCCESS;
  }}
  Presence::Leave(own_presence.quick);
"""


def header(functions: list[table.Function], template: str) -> str:
    lines = []
    for chapter, members in itertools.groupby(functions, lambda each: each.chapter):
        lines += ["", f"/* {chapter} */", ""]
        for function, prefix in itertools.product(members, ["", "P"]):
            prototype = function.prototype(prefix + function.symbol)
            lines += textwrap.wrap(prototype + ";", 100, subsequent_indent="    ")
    return Path(template).read_text().replace("@FUNCTIONS@", "\n".join(lines[1:]))


def names(functions: list[table.Function]) -> str:
    return "".join(f"{each.symbol}\n" for each in functions)


def _error_object(function: table.Function) -> str:
    """Errors are raised on the first argument that can have an error handler."""
    for each in function.parameters:
        if each.kind in ("comm", "win", "file", "session") and "out" not in each.modifiers:
            freed = f"{each.name} != nullptr ? *{each.name} : nullptr"
            return f".{each.kind} = {freed if 'inout' in each.modifiers else each.name}"
    return ""


def _payload(function: table.Function) -> str:
    """What the profile counts: the send buffer, or else the only buffer."""
    has = {each.name: each for each in function.parameters}
    moves = function.package in ("pt2pt", "collective", "topology", "rma", "io")
    if not moves or "_init" in function.name or "buffer" not in (e.kind for e in has.values()):
        return "{}"

    def part(count: str, datatype: str) -> str:
        if count + "s" in has and "scatterv" not in function.name.lower():
            members = has[count + "s"].length.removesuffix("(comm)").capitalize()
            counts = f"nullptr, {count}s" if function.large else f"{count}s, nullptr"
            one, each = (datatype, "nullptr") if datatype in has else ("MPI_BYTE", datatype + "s")
            return f"Payload{{0, {one}, Payload::k{members}, {counts}, {each}}}"
        members = "Outdegree" if "eighbor" in function.name else "Peers"
        members = members if "alltoall" in function.name.lower() else "One"
        return f"Payload{{{count}, {datatype}, Payload::k{members}}}"

    if "recvtype" in has and "scatter" in function.name.lower():
        return (
            f"root < 0 || recvbuf == MPI_IN_PLACE ? Payload{{0}} : {part('recvcount', 'recvtype')}"
        )
    if "sendtype" in has or "sendtypes" in has:
        whole = "gatherv" not in function.name.lower() and function.package == "collective"
        in_place = part("recvcount", "recvtype") if whole else "Payload{0}"
        absent = "root < 0 ? Payload{0} : " if "root" in has else ""
        return f"{absent}sendbuf == MPI_IN_PLACE ? {in_place} : {part('sendcount', 'sendtype')}"
    for count in ("target_count", "count", "recvcount"):
        datatype = "target_datatype" if count == "target_count" else "datatype"
        if datatype in has and (count in has or count + "s" in has):
            return part(count, datatype)
    return "Payload{1, datatype}" if "datatype" in has else "{}"


def _export(function: table.Function) -> str:
    name, symbol = function.name, function.symbol
    arguments = ", ".join(each.name for each in function.parameters if each.kind != "...")
    call = f"{function.implementation}({arguments})"
    if function.result or "bare" in function.flags:
        body = f"  return {call};"
    elif function.package == "tool":
        body = f"  return AsTool([&] {{ {call}; }});"
    else:
        comms = [e.name for e in function.parameters if e.kind == "comm" and e.by_value()]
        body = _PROLOGUE.format(
            symbol=symbol,
            call=call,
            error_object=_error_object(function),
            comm=[*comms, "MPI_COMM_NULL"][0],
            payload=_payload(function),
        )
    head = "INGOT_PUBLIC"
    if "quick" in function.flags and not function.large:
        general = f"[[gnu::noinline]] static {function.prototype('General' + name)} {{\n{body}\n}}"
        head = f"{general}\nINGOT_PUBLIC __attribute__((flatten))"
        body = _QUICK.format(call=f"quick::{name}({arguments})")
        body += f"  return General{name}({arguments});"
    return f"""
{head} {function.prototype("P" + symbol)} {{
{body}
}}
INGOT_PUBLIC decltype(P{symbol}) {symbol} __attribute__((weak, alias("P{symbol}")));
"""


def exports(functions: list[table.Function], package: str) -> str:
    text = "".join(_export(each) for each in functions if each.package == package)
    if package == "tool":
        counted = [e for e in functions if e.package in ("pt2pt", "collective") and not e.large]
        listed = ", ".join(f'"{each.symbol}"' for each in counted)
        text += f"std::vector<const char*> CountedFunctions() {{ return {{{listed}}}; }}\n"
    return f'#include "core/mpi/common/export.h"\n\nnamespace ingot::mpi {{\n{text}\n}}\n'


def main(path: str, output: str, *arguments: str) -> None:
    outputs: dict[str, Callable[..., str]] = {"header": header, "names": names, "exports": exports}
    print(outputs[output](table.read(Path(path)), *arguments), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
