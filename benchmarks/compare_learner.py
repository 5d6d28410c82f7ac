"""The learner's rows of the speed table. Every peer gets a share of the graphs that fastgm gets."""

from contextlib import suppress
from functools import partial

import numpy as np
from scipy.stats import gmean

import fastgm
from benchmarks import datasets, peers
from benchmarks.comparison import Comparison, timed
from benchmarks.workloads import planted, solved
from fastgm.datasets import FAMILIES, alignment_f1

_N_MODELS = 10
_N_CLASSIFIED_BY_PEER = 50


def comparisons():
    rows = [_matching(family, 20, 30, "solve_gm", peers.fusion_moves, 3) for family in FAMILIES]
    yield from rows
    yield Comparison(
        "Match, geometric mean of the four",
        "solve_gm",
        gmean([row.seconds for row in rows]),
        gmean([row.peer_seconds for row in rows]),
    )
    for n_nodes, n_graphs in (20, 30), (50, 20), (100, 10), (300, 5):
        for family in "mesh", "tree":
            yield _matching(family, n_nodes, n_graphs, "SciPy FAQ", peers.faq, 3)
    for family in FAMILIES:
        sample = planted(family, 20, 30)
        yield from _fitting(f"30 graphs, {family}", sample.graphs, sample.correspondences, 20)
    with suppress(NotImplementedError):
        yield from _fitting("CMU House", *datasets.cmu_house(5), 30)
        yield from _fitting("CMU House, noisy", *datasets.cmu_house(5, 0.1, 2), 30)
        yield _classifying("Letter HIGH")
        yield _classifying("GREC")


def _matching(family, n_nodes, n_graphs, peer, prepare, n_for_peer):
    """Means over several models, of one call on all of a model's graphs."""
    ours, theirs = [], []
    for seed in range(_N_MODELS):
        sample = planted(family, n_nodes, n_graphs, seed)
        seconds, found = timed(partial(sample.model.match, sample.graphs), 0.1)
        ours.append((seconds / n_graphs, solved(sample, found)))
        calls = [prepare(sample.model, graph) for graph in sample.graphs[:n_for_peer]]
        times, found = zip(*(timed(call, 0.05, warm=False) for call in calls), strict=True)
        theirs.append((np.mean(times), solved(sample, found)))
    seconds, shares = np.mean((ours, theirs), axis=1).T
    quality = (f"{share:.1%} solved" for share in shares)
    return Comparison(f"Match a graph, {family}, {n_nodes} nodes", peer, *seconds, *quality)


def _fitting(name, graphs, truth, n_nodes):
    for peer, call in (
        ("solve_mgm", peers.multi_graph_matching(graphs)),
        ("POT barycenter", peers.barycenter(graphs, n_nodes)),
    ):
        seconds, model = timed(partial(fastgm.GraphModel(n_jobs=1).fit, graphs))
        peer_seconds, found = timed(call, warm=False)
        quality = (f"F1 {alignment_f1(truth, p):.3f}" for p in (model.correspondences_, found))
        yield Comparison(f"Fit {name}", peer, seconds, peer_seconds, *quality)


def _classifying(name):
    training, (graphs, truth) = datasets.iam(name, "train"), datasets.iam(name, "test")
    classifier = fastgm.GraphClassifier(n_jobs=1).fit(*training)
    seconds, predicted = timed(partial(classifier.predict, graphs), 2)
    some = np.random.default_rng(0).choice(len(graphs), _N_CLASSIFIED_BY_PEER, replace=False)
    predict = peers.fused_nearest_neighbour(*training)
    peer_seconds, guessed = timed(lambda: [predict(graphs[g]) for g in some], warm=False)
    return Comparison(
        f"Classify a test graph, {name}",
        "1-NN on POT's fused GW",
        seconds / len(graphs),
        peer_seconds / len(some),
        f"{np.mean(predicted == truth):.1%} right",
        f"{np.mean(guessed == truth[some]):.1%} of a sample",
    )
