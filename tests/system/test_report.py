"""report.html, in Chromium."""

import html
import json
import re
import shutil

import pytest
from browser import chromium
from jobs import compile_roles
from support import ROOT, bazel, succeed

# It is added to a copy of the page, and leaves what it has seen in place of that.
LOOK = """<script>addEventListener("load", () => {
  const all = query => [...document.querySelectorAll(query)];
  const column = at => all("#functions tbody tr").map(row => row.cells[at]);
  const click = at => all("#functions th button")[at].click();
  const seen = {
    title: document.title,
    text: document.body.innerText,
    images: all("img").length,
    fetched: performance.getEntriesByType("resource").length,
    overflow: document.documentElement.scrollWidth - innerWidth,
    bars: all("#time .bar").map(bar => [...bar.children].map(part => part.offsetWidth)),
    labels: all("#time span:not(.n)").map(label => label.textContent),
    cells: all("#traffic .cell").length,
  };
  click(2), seen.down = column(2).map(cell => +cell.textContent);
  click(2), seen.up = column(2).map(cell => +cell.textContent);
  click(0), seen.names = column(0).map(cell => cell.textContent.trim());
  document.body.textContent = "SEEN" + JSON.stringify(seen) + "SEEN";
})</script>"""


def look_at(report, width):
    page = report.with_name("probed.html")
    page.write_text(report.read_text().replace("</body>", LOOK + "</body>"))
    flags = ["--dump-dom", f"--window-size={width},900", page.as_uri()]
    done = succeed(*chromium(page.parent, *flags))
    seen = json.loads(html.unescape(re.search("SEEN(.*)SEEN", done.stdout)[1]))
    assert (seen["images"], seen["fetched"]) == (0, 0) and seen["overflow"] <= 0
    assert seen["up"] == sorted(seen["down"]) == seen["down"][::-1]
    assert seen["names"] == sorted(seen["names"], key=str.lower)
    assert all(sum(bar) > width / 5 for bar in seen["bars"])
    return seen


@pytest.mark.parametrize("width", [1280, 600])
def test_a_small_job_is_shown_by_rank_and_its_names_stay_text(ingot, tmp_path, width):
    program = shutil.copy(compile_roles(ingot.mpicc), tmp_path / "<b>&amp;")
    succeed(ingot.mpiexec, "--profile", tmp_path, "-n", 4, program, "MakeKnownCalls")
    seen = look_at(tmp_path / "report.html", width)
    assert seen["title"] == "Profile of <b>&amp;"
    assert """<img src=x onerror="document.title='run'"> & \\""" in seen["text"]
    assert (seen["labels"], seen["cells"]) == ([f"rank {rank}" for rank in range(4)], 12)


def test_4096_ranks_are_shown_by_node(tmp_path):
    target = "core/diagnostics/profile/summary_test"
    built = bazel("build", "//" + ":".join(target.rsplit("/", 1)))
    assert built.returncode == 0, built.stderr
    succeed(ROOT / "bazel-bin" / target, env={"TEST_UNDECLARED_OUTPUTS_DIR": str(tmp_path)})
    seen = look_at(tmp_path / "report.html", 1280)
    assert seen["labels"] == [f"node{number}" for number in range(64)]
    assert "waiting for rank 1234 in MPI_Allreduce, called from solve" in seen["text"]
    assert (tmp_path / "report.html").stat().st_size < 1 << 20
