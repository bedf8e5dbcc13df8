"""Runs part of the MPI test program under the launcher."""

load("@ingot_rules//:defs.bzl", "shell_test")

def suite_test(name, only, ranks, settings = [], threads = False, **kwargs):
    shell_test(
        name = name,
        srcs = ["launch.sh"],
        args = settings + [
            "$(rootpath //:ingot)",
            "run",
            "-n",
            str(ranks),
            "$(rootpath :suite)",
            "--gtest_filter=" + only,
        ] + (["--threads"] if threads else []),
        data = ["//:ingot", ":suite"],
        **kwargs
    )
