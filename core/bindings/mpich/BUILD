load("//core/bindings/foreign:foreign.bzl", "foreign_abi")

# Debian has its own names for them.
foreign_abi(
    name = "mpich",
    other_sonames = [
        "libmpicxx.so.12",
        "libmpifort.so.12",
        "libmpich.so.12",
        "libmpichcxx.so.12",
        "libmpichfort.so.12",
    ],
    soname = "libmpi.so.12",
)
