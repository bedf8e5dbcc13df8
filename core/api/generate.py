"""Prints a file that is made from the table of functions.

usage: generate.py TABLE header TEMPLATE | generate.py TABLE names
"""

import itertools
import sys
import textwrap
from pathlib import Path

import table


def header(functions: list[table.Function], template: str) -> str:
    lines = []
    for chapter, members in itertools.groupby(functions, lambda each: each.chapter):
        lines += ["", f"/* {chapter} */", ""]
        for function, prefix in itertools.product(members, ["MPI_", "PMPI_"]):
            lines += textwrap.wrap(function.prototype(prefix) + ";", 100, subsequent_indent="    ")
    return Path(template).read_text().replace("@FUNCTIONS@", "\n".join(lines[1:]))


def names(functions: list[table.Function]) -> str:
    return "".join(f"MPI_{each.name}\n" for each in functions)


def main(path: str, output: str, *arguments: str) -> None:
    functions = table.read(Path(path))
    print(header(functions, *arguments) if output == "header" else names(functions), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
