"""Weisfeiler-Lehman fragments, against labels that are spelled out as nested tuples."""

from collections import Counter

import numpy as np
import pytest

from fastgm import Graph, GraphClassifier
from fastgm.learning.batch import Encoding
from fastgm.learning.classification.overlaps import Overlaps
from tests.learner.samples import attributed, shuffled


def spelled_out(graph, centre, scale):
    network, bag = Graph(graph.n_nodes, graph.edges).to_networkx(), Counter()
    for shift in range(1 if graph.node_features is None else 4):
        labels = graph.node_labels.tolist()
        if graph.node_features is not None:
            bins = np.floor((graph.node_features - centre) / scale / 0.5 + (shift + 0.5) / 4)
            labels = [(shift, *pair) for pair in zip(labels, bins.tolist(), strict=True)]
        for _ in range(3):
            bag.update(labels)
            labels = [(labels[h], *sorted(labels[k] for k in network[h])) for h in network]
    return bag


@pytest.mark.parametrize("roles", [("node_labels",), ("node_labels", "node_features")], ids=str)
def test_the_overlap_is_the_share_of_common_labels(roles):
    graphs, classes = attributed(roles, 12, 7)[0], np.arange(12) % 3
    batch = Encoding.pool(graphs).pack(graphs)
    features = np.concatenate([g.node_features for g in graphs]) if len(roles) > 1 else np.ones(1)
    bags = [spelled_out(graph, features.mean(), features.std()) for graph in graphs]
    shares = np.array(
        [[(a & b).total() / (a.total() * b.total()) ** 0.5 for b in bags] for a in bags]
    )
    np.fill_diagonal(shares, 0)
    expected = np.column_stack([shares[:, classes == c].max(axis=1) for c in range(3)])
    np.testing.assert_allclose(Overlaps(batch, classes).closest(batch, np.arange(12)), expected)


def test_classes_of_many_small_families_are_told_apart_by_their_exemplars():
    rng, ring = np.random.default_rng(0), [(h, (h + 1) % 8) for h in range(8)]

    def relative(family):
        return shuffled(Graph(8, ring, node_features=rng.normal(family, 0.03)), rng)[0]

    families, classes = rng.normal(size=(40, 8)), np.arange(40) % 2
    training = [relative(family) for _ in range(2) for family in families]
    new = [relative(family) for family in families]
    assert GraphClassifier(1).fit(training, np.tile(classes, 2)).score(new, classes) >= 0.95
    plain = GraphClassifier(1, calibrate=False).fit(training, np.tile(classes, 2))
    assert plain.score(new, classes) < 0.9
