"""The check of includes against the table of layers."""

import pytest
from support import ROOT, run

CHECK = ROOT / "tools/check-layers"


def test_each_layer_uses_only_those_below_it():
    done = run(CHECK)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("source", "include", "why"),
    [
        ("core/base/a.h", '"core/io/file.h"', "core/io is not below core/base"),
        ("core/base/a.h", "<core/io/file.h>", "core/io is not below core/base"),
        ("core/base/a.h", '"../io/file.h"', "core/io is not below core/base"),
        ("platform/a.cc", "<mpi.h>", "core/api is not below platform"),
        ("core/pt2pt/a.cc", '"core/bootstrap/a.h"', "core/bootstrap is not below core/pt2pt"),
        ("core/pt2pt/a.cc", '"core/runtime/a.h"', "core/runtime is not below core/pt2pt"),
        ("core/pt2pt/a.cc", '"core/diagnostics/a.h"', "core/diagnostics is not below core/pt2pt"),
        ("core/runtime/a.cc", '"core/bootstrap/pmi_client.h"', "and the launcher"),
        ("core/window/a.cc", '"transports/selected.h"', "only for the linked targets"),
        ("core/pt2pt/worker.h", '"core/pt2pt/router.h"', "only for the linked targets"),
        ("core/mpi/rma/a.cc", '"core/pt2pt/eager.h"', "only for the linked targets"),
        ("core/window/a.cc", '"transports/shm/shm.h"', "only for the transports"),
        ("core/new/a.cc", '"core/base/error.h"', "core/new/a.cc is in no layer"),
        ("core/io/a.cc", '"tests/mpi/support.h"', "tests/mpi/support.h is in no layer"),
    ],
)
def test_a_violation_is_named(tmp_path, source, include, why):
    allowed = '#include <vector>\n#include "platform/host.h"\n'
    for name, text in {"core/io/file.h": allowed, source: f"\n#include {include}\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    done = run(CHECK, tmp_path)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and line.startswith(f"{source}:2: ") and line.endswith(why)
