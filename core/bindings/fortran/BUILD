load("//core/api:generate.bzl", "from_table")
load("//platform/bazel:cc.bzl", "library")

package(default_visibility = ["//:internal"])

[from_table(
    name = name + "_source",
    out = out,
    arguments = name + " native",
    generator = "//core/bindings:wrappers.py",
) for name, out in [
    ("api", "api.h"),
    ("wrappers", "wrappers.cc"),
]]

library(
    name = "wrappers",
    srcs = [
        "sections.cc",
        "wrappers.cc",
    ],
    hdrs = [
        "api.h",
        "descriptor.h",
        "native.h",
        "sections.h",
    ],
    deps = [
        "//core/bindings",
        "//core/mpi/common",
    ],
    alwayslink = True,
)

# The part that inlines the transports.
library(
    name = "fortran",
    srcs = ["quick.cc"],
    deps = [
        ":wrappers",
        "//core/mpi/pt2pt",
    ],
    alwayslink = True,
)

[from_table(
    name = form + "_text",
    srcs = ["//core/api:mpi.h.in"],
    out = out,
    arguments = form + " $(location //core/api:mpi.h.in)",
    generator = ":modules.py",
) for form, out in [
    ("mpif.h", "mpif.h"),
    ("gfortran", "mpi-gfortran.f90"),
    ("portable", "mpi-portable.f90"),
]]

# mpifort makes these again for any other compiler than the one that fortran-compiler describes.
genrule(
    name = "modules",
    srcs = ["mpi-gfortran.f90"],
    outs = [
        "mpi.mod",
        "mpi_ext.mod",
        "mpi_f08.mod",
        "mpi_f08_ext.mod",
        "libingot_fortran.a",
        "fortran-compiler",
    ],
    cmd = """
        command -v gfortran >/dev/null || {
            echo "cannot find gfortran; run: apt-get install gfortran; or pass --fortran=false" >&2
            exit 1
        }
        cd $(RULEDIR) && gfortran --version >fortran-compiler &&
            gfortran -O2 -fPIC -c mpi-gfortran.f90 && ar rcsD libingot_fortran.a mpi-gfortran.o
    """,
)

genrule(
    name = "extensions_include",
    outs = ["mpif-ext.h"],
    cmd = "echo '! Programs written for Open MPI include this. mpif.h has the extensions.' >$@",
)

filegroup(
    name = "installed",
    srcs = [
        "mpi-gfortran.f90",
        "mpi-portable.f90",
        "mpif.h",
        ":extensions_include",
        ":modules",
    ],
)
