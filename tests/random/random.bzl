"""Runs random programs under the launcher, and expects nothing on the standard error."""

load("@ingot_rules//:defs.bzl", "shell_test")

def random_test(name, ranks, seed, programs, settings = [], options = [], **kwargs):
    shell_test(
        name = name,
        srcs = ["silent.sh"],
        args = settings + [
            "$(rootpath //:ingot)",
            "run",
            "-n",
            str(ranks),
            "$(rootpath :random_programs)",
            "--seed",
            str(seed),
            "--programs",
            str(programs),
        ] + options,
        data = ["//:ingot", ":random_programs"],
        **kwargs
    )
