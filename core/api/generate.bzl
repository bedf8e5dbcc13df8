"""Makes files from the table of MPI functions."""

def from_table(name, out, arguments, srcs = [], generator = "//core/api:generate.py", **kwargs):
    """Writes to `out` what the generator prints for the table and the arguments."""
    modules = ["//core/api:table.py"] + [each for each in srcs if each.endswith(".py")]
    path = ":".join(["$$(dirname $(location %s))" % each for each in modules])
    native.genrule(
        name = name,
        srcs = srcs + [generator, "//core/api:functions.txt", "//core/api:table.py"],
        outs = [out],
        cmd = "PYTHONPATH=%s python3 -B $(location %s) $(location //core/api:functions.txt) %s >$@" % (path, generator, arguments),
        **kwargs
    )
