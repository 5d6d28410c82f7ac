"""The kernels with bounds checks on, and as plain Python."""

import json
import sys

import numpy as np

from tests.learner.processes import command, run
from tests.learner.samples import MATCHERS, attributed_classes, fit

CHECKED = [
    "test_energy.py",
    "test_matching.py",
    "test_likelihood.py::test_any_mix_of_attributes_scores_as_the_public_parameters_say",
    "test_message_length.py",
    "test_inputs.py::test_small_graphs_among_others",
    "test_model.py::test_an_integer_fixes_the_size",
]


def test_no_kernel_reads_or_writes_out_of_bounds(tmp_path):
    # Numba's cache ignores the flag, so the kernels must be compiled afresh.
    tests = [f"tests/learner/{name}" for name in CHECKED]
    arguments = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", *tests]
    run(arguments, NUMBA_BOUNDSCHECK=1, NUMBA_CACHE_DIR=tmp_path, NUMBA_DISABLE_JIT=None)
    assert any(tmp_path.rglob("*.nbc"))


def easy_scores():
    graphs = attributed_classes(("weights", "node_features"), 3)[:3]
    return [fit("model", graphs, matcher=name).score_samples(graphs[:1])[0] for name in MATCHERS]


def test_the_kernels_give_the_same_scores_without_the_compiler():
    code = f"import json, {__name__} as here; print(json.dumps(here.easy_scores()))"
    found = json.loads(run(command(code), NUMBA_DISABLE_JIT=1).stdout)
    np.testing.assert_allclose(found, easy_scores(), rtol=1e-9)
