"""What a new process pays: for the import, for a first fit, and for compiling."""

import os
import subprocess
import sys
import tempfile

SMALL_FIT = """
import fastgm
fastgm.GraphModel().fit(fastgm.datasets.make_planted("mesh", 20, 30, 0).graphs)
"""


def run_python(*arguments, **environment):
    command = [sys.executable, *arguments]
    subprocess.run(command, check=True, env=os.environ | environment, capture_output=True)


def fit_with_empty_cache():
    with tempfile.TemporaryDirectory() as cache:
        run_python("-c", SMALL_FIT, NUMBA_CACHE_DIR=cache)


class Warm:
    timeout = 300

    def setup(self):
        run_python("-c", SMALL_FIT)

    def time_help(self):
        run_python("-m", "fastgm", "--help")

    def time_import_and_fit(self):
        run_python("-c", SMALL_FIT)


class Cold:
    timeout, number, repeat, rounds, warmup_time = 300, 1, 1, 1, 0

    def time_compile_and_fit(self):
        fit_with_empty_cache()
