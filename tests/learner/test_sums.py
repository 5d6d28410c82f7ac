"""The shortcuts to an alignment's sums, and what a classifier learns from those of all classes."""

import numpy as np
import pytest

from fastgm import Graph, GraphClassifier, GraphModel
from fastgm.datasets import make_planted
from fastgm.learning import batch as batches
from fastgm.learning.alignment import Alignment
from fastgm.learning.batch import Encoding
from tests.learner.samples import ROLES, attributed


def aligned(graphs, places, n, n_jobs=1):
    return Alignment(Encoding.pool(graphs).pack(graphs, n_jobs), n, np.concatenate(places))


def test_the_sums_of_kept_nodes_equal_those_added_up_afresh():
    alignment = aligned(*attributed(ROLES, 20, 6), 6)
    assert alignment.counts.all()
    kept = alignment.keeping(np.array([4, 0, 3]))
    afresh = Alignment(kept.graphs, 3, kept.places)
    for picked, added in zip(kept.statistics, afresh.statistics, strict=True):
        np.testing.assert_array_equal(picked, added)


def test_pieces_give_the_sums_of_the_whole_on_any_number_of_threads(monkeypatch):
    graphs, places, _ = make_planted("tree", 8, 200, random_state=0)
    graphs = [Graph(graph.n_nodes, graph.edges, graph.weights.round()) for graph in graphs]

    def sums(n_jobs):
        alignment = aligned(graphs, places, 8, n_jobs)
        batch = alignment.graphs
        return *alignment.statistics, batch.pooled_log_density, batch.twin_credit(alignment.places)

    expected = sums(1)
    assert expected[-1].any()
    monkeypatch.setattr(batches, "_PIECE", 100)
    for whole, one, three in zip(expected, sums(1), sums(3), strict=True):
        np.testing.assert_allclose(one, whole, atol=1e-9)
        np.testing.assert_array_equal(three, one)


@pytest.mark.parametrize("shared", [True, False])
def test_classes_borrow_only_what_they_share(shared):
    rng, n, off_diagonal = np.random.default_rng(0), 8, ~np.eye(8, dtype=bool)

    def symmetric(values):
        return np.triu(values, 1) + np.triu(values, 1).T

    graphs, variances = [], []
    for _ in range(4):
        variances.append(symmetric(0.2 * np.exp(rng.normal(0, 0 if shared else 1.5, (n, n)))))
        mean = symmetric(rng.uniform(0, 10, (n, n)))
        model = GraphModel.from_parameters(
            [0.99] * n, 0.8, mean, variances[-1] + np.eye(n), external_prob=0.01
        )
        graphs += model.sample(25, rng)[0]
    classifier = GraphClassifier(1, calibrate=False).fit(graphs, np.repeat(range(4), 25))
    found, alone = classifier.models_[0].components_[0], GraphModel().fit(graphs[:25])
    spreads = [np.log(model.weight_var_[off_diagonal]).std() for model in (found, alone)]
    assert spreads[0] < spreads[1] / 2 if shared else spreads[0] > 0.8 * spreads[1]
    errors = [np.abs(model.edge_prob_[off_diagonal] - 0.8).mean() for model in (found, alone)]
    assert errors[0] < errors[1] / 2
