"""Run Python in a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
TIMEOUT = 900  # seconds: a hang fails, but compiling on a busy machine does not


def environment(**variables):
    """This process's variables, with the checkout importable. None removes a variable."""
    merged = {**os.environ, "PYTHONPATH": ROOT, **variables}
    return {name: str(value) for name, value in merged.items() if value is not None}


def command(code):
    return [sys.executable, "-c", textwrap.dedent(code)]


def run(arguments, cwd=ROOT, **variables):
    """Run a command that must succeed."""
    done = subprocess.run(
        arguments,
        cwd=cwd,
        env=environment(**variables),
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done
