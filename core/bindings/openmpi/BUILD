load("//core/bindings/foreign:foreign.bzl", "foreign_abi")

foreign_abi(
    name = "openmpi",
    other_sonames = [
        "libmpi_cxx.so.40",
        "libmpi_mpifh.so.40",
        "libmpi_usempi_ignore_tkr.so.40",
        "libmpi_usempif08.so.40",
    ],
    soname = "libmpi.so.40",
)
