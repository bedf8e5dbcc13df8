"""Starts a headless Chromium that reaches nothing but the test's own server."""

import os

from support import need_programs


def chromium(folder, *arguments, port=0):
    need_programs("chromium")
    return [
        "chromium",
        *"--headless --disable-gpu --disable-quic --disable-background-networking".split(),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        f"--host-resolver-rules=MAP localhost:{port} 127.0.0.1:{port}, MAP * ~NOTFOUND",
        f"--user-data-dir={folder}/browser",
        *arguments,
    ]
