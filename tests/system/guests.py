"""Runs lists of shell scenes in QEMU guests that have real RDMA devices, a boot for each list."""

import re
import shutil
from functools import cache
from types import SimpleNamespace

from support import ROOT, bazel, need_programs, run, succeed, unpacked

SUITE = "$suite --light --threads '--gtest_filter=Transport*:Memory.*:Threads.*'"
COLLECTIVES = "$suite --light '--gtest_filter=Collective.*:Communicator.*'"
LARGE = "$suite --gtest_filter=Memory.Sixteen*"
ON = "$mpiexec --rsh $rsh -H"
PAIR = f"{ON} node0,node1"


def built(target, tmp_path_factory, *flags):
    """A copy of a program, as the next build may replace it."""
    done = bazel("build", *flags, target)
    assert done.returncode == 0, done.stderr
    program = ROOT / "bazel-bin" / target[2:].replace(":", "/")
    return shutil.copy(program, tmp_path_factory.mktemp(program.name))


def scenes_of(variant, boots, tmp_path_factory, **more):
    """Returns a function from a boot's name and a scene's title to what that scene did.

    Scenes see the variant's paths, and `more`, as variables.
    """
    need_programs("qemu-system-x86_64", "busybox", "ssh")
    sshd = unpacked("openssh-server")

    @cache
    def boot(name):
        options, scenes = boots[name]
        folder = tmp_path_factory.mktemp(name)
        succeed("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key")
        for index, (title, command) in enumerate(scenes.items()):
            (folder / f"{index:02}-{title}.scene").write_text(command)
        paths = vars(variant) | more
        variables = [f"{key}={value}" for key, value in paths.items() if key.isidentifier()]
        script = ["env", *variables, ROOT / "tests/system/in-guest", folder, sshd]
        done = run(
            ROOT / "tests/rdma-vm", *options, "--timeout", "900", "--", *script, timeout=1500
        )
        (folder / "log").write_text(done.stdout + done.stderr)
        return done

    def result(name, title):
        done = boot(name)
        found = re.search(
            rf"^@@ \d+-{title}\n(.*?)^@@ stderr\n(.*?)^@@ status (\d+)", done.stdout, re.M | re.S
        )
        assert found, done.stdout[-2000:] + done.stderr[-4000:]
        return SimpleNamespace(stdout=found[1], stderr=found[2], returncode=int(found[3]))

    return result


def only_line(done):
    lines = [line for line in done.stderr.splitlines() if not line.endswith(" bytes")]
    assert len(lines) == 1, done.stderr
    return lines[0]
