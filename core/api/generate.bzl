"""Makes files from the table of MPI functions."""

def from_table(name, out, arguments, srcs = [], **kwargs):
    """Writes to `out` what generate.py prints for the arguments."""
    native.genrule(
        name = name,
        srcs = srcs + ["//core/api:" + file for file in ["functions.txt", "generate.py", "table.py"]],
        outs = [out],
        cmd = "python3 -B $(location //core/api:generate.py) $(location //core/api:functions.txt) %s >$@" % arguments,
        **kwargs
    )
