"""Generates the import stubs of the CUDA driver."""

def cuda_imports(name, callers):
    """Writes NAME.cc: a stub for each driver function that `callers` name, and LoadDriver."""
    native.genrule(
        name = name,
        srcs = callers + ["//accel/cuda:imports.cc.in"],
        outs = [name + ".cc"],
        cmd = """
            imports=$$(grep -ohwE 'cu[A-Z][A-Za-z0-9]+' $(SRCS) | sort -u | sed 's/.*/IMPORT(&)/' | xargs)
            sed "s/@IMPORTS@/$$imports/" $(location //accel/cuda:imports.cc.in) >$@
        """,
    )
