"""The rows of the speed page that have no peer: growth, threads, interfaces and start-up."""

import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import joblib

import fastgm
from benchmarks import datasets
from benchmarks.bench_startup import SMALL_FIT, fit_with_empty_cache, run_python
from benchmarks.comparison import duration, timed
from benchmarks.workloads import planted

_THREADS = [count for count in (1, 2, 4, 8, 16) if count <= joblib.cpu_count()]
GROWTH_COLUMNS = ["Workload", "One thread", "Peak memory", *(f"{n} threads" for n in _THREADS[1:])]


def growth():
    """Each row comes from a new process, so that the peak memory is its own."""
    run_python("-c", SMALL_FIT)
    jobs = [(f"Fit {n:,} meshes of 20 nodes", _fit, 20, n) for n in (100, 1000, 10_000, 100_000)]
    jobs.append(("Fit 100 meshes of 100 nodes", _fit, 100, 100))
    jobs += [(f"Match one mesh of {n:,} nodes", _match, n, 1) for n in (100, 300, 1000)]
    jobs.append(("Control: copies of that match, with no serial part", _match_copies, 1000, 1))
    for name, *job in jobs:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            (alone, *shared), peak = process.submit(_measure, *job).result()
        speed_ups = (f"{alone / seconds:.2f}x" for seconds in shared)
        yield name, duration(alone), f"{peak / 1e6:.0f} MB", *speed_ups


def interfaces():
    """One fit and one match, through each way in."""
    for n_graphs in 30, 3000:
        graphs = planted("mesh", 20, n_graphs).graphs
        model = fastgm.GraphModel(n_jobs=1).fit(graphs)
        for form, given in (
            ("Graph", graphs),
            ("NumPy", [graph.to_scipy().toarray() for graph in graphs]),
            ("SciPy sparse", [graph.to_scipy() for graph in graphs]),
            ("NetworkX", [graph.to_networkx() for graph in graphs]),
        ):
            calls = partial(model.fit, given), partial(model.match, given)
            yield f"{n_graphs:,} graphs, {form}", *(duration(timed(call)[0]) for call in calls)
        with tempfile.TemporaryDirectory() as folder:
            data, saved = Path(folder, "graphs.csv"), Path(folder, "model")
            fastgm.write_graphs(graphs, data)
            calls = (
                partial(run_python, "-m", "fastgm", *command, "-j", "1")
                for command in (("fit", data, "-o", saved), ("align", saved, data))
            )
            times = (duration(timed(call, 4, warm=False)[0]) for call in calls)
            yield f"{n_graphs:,} graphs, command line on a CSV", *times


def estimators():
    """On all cores, with the training split."""
    for name in "Letter HIGH", "GREC", "AIDS", "Protein":
        try:
            graphs, y = datasets.iam(name, "train")
        except NotImplementedError:
            continue
        fastgm.GraphModel().fit(graphs[:20])
        mixture, classifier = fastgm.GraphMixture(), fastgm.GraphClassifier()
        fits = [timed(partial(e.fit, graphs, y), warm=False)[0] for e in (mixture, classifier)]
        unseen = datasets.iam(name, "valid")[0]
        each = timed(partial(classifier.predict, unseen), warm=False)[0] / len(unseen)
        yield f"{name}, {len(graphs)} graphs", *map(duration, (*fits, each))


def start_up():
    for name, call in (
        ("`fastgm --help`", partial(run_python, "-m", "fastgm", "--help")),
        ("Import, fit 30 graphs and exit", partial(run_python, "-c", SMALL_FIT)),
        ("of which importing scikit-learn", partial(run_python, "-c", "import sklearn.base")),
        ("The first fit ever, with compilation", fit_with_empty_cache),
    ):
        yield name, duration(timed(call, 8, warm=False)[0])


def _fit(sample, n_jobs):
    fastgm.GraphModel(n_jobs=n_jobs).fit(sample.graphs)


def _match(sample, n_jobs):
    sample.model.set_params(n_jobs=n_jobs).match(sample.graphs)


def _match_copies(sample, n_jobs):
    sample.model.set_params(n_jobs=n_jobs).match(sample.graphs * _THREADS[-1])


def _measure(job, n_nodes, n_graphs):
    sample = planted("mesh", n_nodes, n_graphs)
    # Thread counts take turns, so that a slow spell of the machine meets them all.
    turns = [[timed(partial(job, sample, n), warm=False)[0] for n in _THREADS] for _ in range(5)]
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return [min(times) for times in zip(*turns, strict=True)], peak
