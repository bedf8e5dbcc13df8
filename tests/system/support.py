"""Helpers for the tests that run the installed tools as a user would."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ingot"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("INGOT_")}
ENVIRONMENT["PATH"] += ":/usr/sbin:/sbin"


def run(*command, env=None, timeout=120, **options):
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    return subprocess.run(
        [str(word) for word in command],
        env={**ENVIRONMENT, **(env or {})},
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
        **options,
    )


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def start(*command, env=None):
    return subprocess.Popen(
        [str(word) for word in command],
        env={**ENVIRONMENT, **(env or {})},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def carriers(done):
    """The transports and rails that a job reports, once it is known to have passed."""
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return set(re.findall(r"^ingot: rank \d+: (\S+) \d+ messages", done.stderr, re.M))


def cached(suffix=""):
    """Bazel's flags for the cache that tools/test keeps, or for one beside it."""
    cache = os.environ.get("TEST_BUILD_CACHE")
    return [f"--disk_cache={cache}{suffix}"] if cache else []


def bazel(command, *arguments):
    """Variants share one output tree, so only a cache keeps them from rebuilding each other."""
    return run("bazel", command, *cached(), *arguments, cwd=ROOT, timeout=1800)


def unoptimised(*but):
    """A flag that shortens a build that only shows behaviour. `but` matches paths to leave alone.

    Unlike --copt, it overrides a rule's own options, and the units left alone stay in the cache.
    """
    files = ",".join([".*", *(f"-{path}" for path in but)])
    return f"--per_file_copt={files}@-O0,-U_FORTIFY_SOURCE"


def from_conda(name):
    folder = CACHE / name
    need(folder.exists(), f"needs {name} from conda-forge: run tools/install-packages test")
    return folder


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return result


def need(holds, reason):
    """Skips with the reason, except in CI, where nothing may be missing."""
    if not holds:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_programs(*names):
    for name in names:
        need(shutil.which(name, path=ENVIRONMENT["PATH"]), f"{name} is not installed")


def need_namespaces():
    done = run("unshare", "--net", "--mount", "--uts", "--pid", "--fork", "true")
    need(done.returncode == 0, "needs root, to make namespaces")


def isolated(script, *arguments, **options):
    """Runs a script in namespaces of its own, so that nothing it starts or sends gets out."""
    unshare = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc"]
    return run(*unshare, "--kill-child", ROOT / "tests/system" / script, *arguments, **options)


def unpacked(*packages):
    """Debian packages that are unpacked, not installed: they would start daemons or take mpicc."""
    folder = CACHE / packages[0]
    if not (folder / "complete").exists():
        folder.mkdir(parents=True, exist_ok=True)
        got = run("apt-get", "-o", "APT::Sandbox::User=root", "download", *packages, cwd=folder)
        need(got.returncode == 0, f"cannot download {packages}: {got.stderr}")
        for package in folder.glob("*.deb"):
            succeed("dpkg", "-x", package, folder)
        (folder / "complete").touch()
    return folder
