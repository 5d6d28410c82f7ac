"""The backend's rows of the speed table. Times over several instances are geometric means."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import scipy.optimize
from scipy.stats import gmean

from benchmarks.bench_backend import (
    Instance,
    import_pygmtools,
    mean_gap,
    qaplib,
    random_instances,
    random_scores,
    solve,
)
from benchmarks.comparison import Comparison, timed
from fastgm import backend

_PEER_METHOD = {"faq": "faq", "2opt": "2opt", "tabu": "faq"}


def comparisons() -> Iterator[Comparison]:
    for method in _PEER_METHOD:
        solve(backend, method, random_instances(5)[0])  # compile
    with suppress(NotImplementedError):
        instances = qaplib()
        for method in _PEER_METHOD:
            yield _quadratic("QAPLIB", instances, method)
    # SciPy's 2-opt would take many minutes on the larger size.
    for method, size in ("faq", 250), ("2opt", 50), ("tabu", 250):
        yield _quadratic(f"random, {size} nodes", random_instances(size), method)
    with suppress(NotImplementedError):
        yield _linear("sinkhorn", 100, 20)
        yield _linear("sinkhorn", 100, 20, batched_operation=True)
        yield _linear("sinkhorn", 100, 20, tau=1e-4)
        yield _linear("sinkhorn", 2, 500)
        yield _linear("hungarian", 100, 20)


def _quadratic(label: str, instances: list[Instance], method: str) -> Comparison:
    seconds, costs = _solve_all(backend, method, instances)
    peer_seconds, peer_costs = _solve_all(scipy.optimize, _PEER_METHOD[method], instances)
    quality = f"cost {gmean(np.divide(costs, peer_costs)):.3f} of the peer's"
    peer_quality = ""
    if np.isfinite(instances[0].stated_cost):
        quality += f", {mean_gap(costs, instances):.2f}% above stated"
        peer_quality = f"{mean_gap(peer_costs, instances):.2f}% above stated"
    workload, peer = f"quadratic_assignment {method}, {label}", f"SciPy {_PEER_METHOD[method]}"
    return Comparison(workload, peer, seconds, peer_seconds, quality, peer_quality)


def _solve_all(library: Any, method: str, instances: list[Instance]) -> tuple[float, list[float]]:
    runs = [timed(partial(solve, library, method, each), 0.03, warm=False) for each in instances]
    return gmean([seconds for seconds, _ in runs]), [cost for _, cost in runs]


def _linear(name: str, n_matrices: int, size: int, **options: Any) -> Comparison:
    scores = random_scores(n_matrices, size)
    peer_seconds, expected = timed(partial(getattr(import_pygmtools(), name), scores, **options))
    seconds, result = timed(partial(getattr(backend, name), scores, **options))
    settings = "".join(f", {option}={value}" for option, value in options.items())
    workload = f"{name}, {n_matrices} matrices of {size} x {size}{settings}"
    quality = f"differs by {np.abs(result - expected).max():.0e}"
    return Comparison(workload, "pygmtools", seconds, peer_seconds, quality)
