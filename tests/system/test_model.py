"""spin visits every state of the ring's protocol, whole and with each step removed."""

import re

import pytest
from support import ROOT, need_programs, run, succeed


def check(folder, *names):
    need_programs("spin")
    succeed(
        "spin", *[f"-D{name}" for name in names], "-a", ROOT / "core/ring/protocol.pml", cwd=folder
    )
    succeed("cc", "-O1", "-DSAFETY", "-w", "pan.c", "-o", "pan", cwd=folder)
    return run("./pan", "-w22", cwd=folder).stdout


@pytest.mark.parametrize("names", [[], ["REMOTE_FENCE"]])
def test_the_protocol_is_right(tmp_path, names):
    report = check(tmp_path, *names)
    assert "errors: 0" in report
    assert not re.search("too small|not completed|out of memory", report)


@pytest.mark.parametrize(
    ("names", "fault"),
    [
        (["WITHOUT_RELEASE"], "assertion violated"),
        (["WITHOUT_SCRUB"], "assertion violated"),
        (["WITHOUT_CREDIT_CHECK"], "assertion violated|invalid end state"),
        (["WITHOUT_CREDIT_RELEASE"], "invalid end state"),
        (["WITHOUT_CREDIT_WAKE"], "invalid end state"),
        (["WITHOUT_LAST_LOOK"], "invalid end state"),
        (["WITHOUT_WAKERS_FENCE"], "invalid end state"),
        (["WITHOUT_SLEEPERS_FENCE", "REMOTE_FENCE"], "invalid end state"),
    ],
)
def test_each_step_is_needed(tmp_path, names, fault):
    assert re.search(f"pan:1: ({fault})", check(tmp_path, *names))
