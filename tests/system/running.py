"""A job that a test looks into, signals and ends while it runs."""

import contextlib
import subprocess

from support import ENVIRONMENT, eventually


class Running(subprocess.Popen):
    def finish(self):
        out, err = self.communicate(timeout=60)
        return subprocess.CompletedProcess(self.args, self.returncode, out, err)


@contextlib.contextmanager
def running(folder, *command, env=None, ranks=0):
    """Starts it there, and waits until so many ranks have told that they are running."""
    job = Running(
        [str(word) for word in command],
        cwd=folder,
        env={**ENVIRONMENT, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        eventually(lambda: len([*folder.glob("running-*")]) >= ranks or job.poll() is not None)
        yield job
    finally:
        if job.poll() is None:
            job.kill()
            job.finish()
