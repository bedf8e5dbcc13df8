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
  const LibraryLock::Held held;
  current_call = "MPI_{name}";
  try {{
    {call};
    return MPI_SUCCESS;
  }} catch (...) {{
    return Raise("MPI_{name}", {{{error_object}}});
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
        for function, prefix in itertools.product(members, ["MPI_", "PMPI_"]):
            lines += textwrap.wrap(function.prototype(prefix) + ";", 100, subsequent_indent="    ")
    return Path(template).read_text().replace("@FUNCTIONS@", "\n".join(lines[1:]))


def names(functions: list[table.Function]) -> str:
    return "".join(f"MPI_{each.name}\n" for each in functions)


def _error_object(function: table.Function) -> str:
    """Errors are raised on the first argument that can have an error handler."""
    for each in function.parameters:
        if each.kind in ("comm", "win", "file", "session") and "out" not in each.modifiers:
            freed = f"{each.name} != nullptr ? *{each.name} : nullptr"
            return f".{each.kind} = {freed if 'inout' in each.modifiers else each.name}"
    return ""


def _export(function: table.Function) -> str:
    name = function.name
    arguments = ", ".join(each.name for each in function.parameters if each.kind != "...")
    call = f"{function.implementation}({arguments})"
    if function.result or "bare" in function.flags:
        body = f"  return {call};"
    elif function.package == "tool":
        body = f"  return AsTool([&] {{ {call}; }});"
    else:
        body = _PROLOGUE.format(name=name, call=call, error_object=_error_object(function))
    head = "INGOT_PUBLIC"
    if "quick" in function.flags and not function.large:
        general = f"[[gnu::noinline]] static {function.prototype('General')} {{\n{body}\n}}"
        head = f"{general}\nINGOT_PUBLIC __attribute__((flatten))"
        body = _QUICK.format(call=f"quick::{name}({arguments})")
        body += f"  return General{name}({arguments});"
    return f"""
{head} {function.prototype("PMPI_")} {{
{body}
}}
INGOT_PUBLIC decltype(PMPI_{name}) MPI_{name} __attribute__((weak, alias("PMPI_{name}")));
"""


def exports(functions: list[table.Function], package: str) -> str:
    text = "".join(_export(each) for each in functions if each.package == package)
    return f'#include "core/mpi/common/export.h"\n\nnamespace ingot::mpi {{\n{text}\n}}\n'


def main(path: str, output: str, *arguments: str) -> None:
    outputs: dict[str, Callable[..., str]] = {"header": header, "names": names, "exports": exports}
    print(outputs[output](table.read(Path(path)), *arguments), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
