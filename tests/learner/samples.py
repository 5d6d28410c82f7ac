"""Graphs and comparisons that the learner's tests share."""

from itertools import combinations

import numpy as np

from fastgm import Graph, GraphClassifier, GraphMixture, GraphModel
from fastgm.datasets import make_planted
from tests.naive import shuffled

KINDS = {"model": GraphModel, "mixture": GraphMixture, "classifier": GraphClassifier}
PRIORS = ("conjugate", "jeffreys")
MATCHERS = ("belief", "graduated")
ROLES = ("weights", "node_features", "node_labels", "edge_labels")
MIXES = [roles for size in range(5) for roles in combinations(ROLES, size)]


def mix_name(roles):
    return "+".join(roles) or "bare"


def fit(kind, graphs, y=None, **options):
    """Any of the estimators. Without `y`, the first half of the graphs is one class."""
    if y is None:
        y = ["a" if 2 * index < len(graphs) else "b" for index in range(len(graphs))]
    return KINDS[kind](**options).fit(graphs, y)


def models_of(estimator):
    if isinstance(estimator, GraphClassifier):
        return [model for mixture in estimator.models_ for model in mixture.components_]
    return estimator.components_ if isinstance(estimator, GraphMixture) else [estimator]


def planted_classes(n_classes=2, n_graphs=15, n_nodes=8, family="mesh", seed=0):
    """Graphs from several planted models, one model after another, and the model of each."""
    rng = np.random.default_rng(seed)
    groups = [make_planted(family, n_nodes, n_graphs, rng).graphs for _ in range(n_classes)]
    return [g for group in groups for g in group], np.repeat(np.arange(n_classes), n_graphs)


def attributed(roles, n_graphs=20, n_nodes=7, columns=1, seed=0):
    """Noisy, shuffled copies of one graph with the given kinds of attribute, and their truth."""
    rng = np.random.default_rng(seed)
    pairs = np.array(list(combinations(range(n_nodes + 1), 2)))  # the last node is a stray
    edge_prob = np.where(rng.permutation(len(pairs)) % 2, 0.97, 0.02)
    means = rng.uniform(1, 5, (len(pairs), columns)), rng.uniform(-5, 5, (n_nodes + 1, columns))
    labels = rng.integers(3, size=(n_nodes + 1, columns)), rng.integers(2, size=means[0].shape)
    graphs, truth = [], []
    for _ in range(n_graphs):
        nodes = np.flatnonzero(rng.random(n_nodes + 1) < [*[0.97] * n_nodes, 0.1])
        rows = np.isin(pairs, nodes).all(axis=1) & (rng.random(len(pairs)) < edge_prob)
        values = {
            "weights": rng.normal(means[0], 0.1)[rows],
            "node_features": rng.normal(means[1], 0.1)[nodes],
            "node_labels": np.array(["C", "N", "O"])[labels[0][nodes]],
            "edge_labels": labels[1][rows] + (rng.random((rows.sum(), columns)) < 0.05),
        }
        chosen = {role: values[role][:, 0] if columns == 1 else values[role] for role in roles}
        graph, old = shuffled(Graph(len(nodes), nodes.searchsorted(pairs[rows]), **chosen), rng)
        graphs.append(graph)
        truth.append(np.where(nodes < n_nodes, nodes, -1)[old])
    return graphs, truth


def attributed_classes(roles, n_graphs=12, columns=1):
    return [g for seed in (0, 1) for g in attributed(roles, n_graphs, 7, columns, seed)[0]]


def changed(graph, **attributes):
    return Graph(
        graph.n_nodes, graph.edges, **{role: getattr(graph, role) for role in ROLES} | attributes
    )


def random_graphs(n_graphs, mean_size, seed, weighted=True):
    """Pure noise: sizes are geometric, and edges and weights are independent."""
    rng = np.random.default_rng(seed)
    graphs = []
    for m in rng.geometric(1 / (mean_size + 1), n_graphs) - 1:
        edges = np.argwhere(np.triu(rng.random((m, m)) < 0.3, 1))
        graphs.append(Graph(m, edges, rng.normal(2, 0.5, len(edges)) if weighted else None))
    return graphs


def answers(estimator, graphs):
    """What an estimator has learned, and what it says about some graphs."""
    found = {
        "match": np.concatenate(estimator.match(graphs)),
        "score_samples": estimator.score_samples(graphs),
        "score_against_noise": estimator.score_against_noise(graphs),
    }
    if hasattr(estimator, "predict"):
        found["predict"] = estimator.predict(graphs)
        found["predict_proba"] = estimator.predict_proba(graphs)
    for number, model in enumerate(models_of(estimator)):
        found[f"node_prob_ {number}"] = model.node_prob_
        found[f"edge_prob_ {number}"] = model.edge_prob_
        found[f"message_length_ {number}"] = model.message_length_
        found[f"correspondences_ {number}"] = np.concatenate(model.correspondences_)
    return found


def assert_identical(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        np.testing.assert_array_equal(found[name], expected[name], err_msg=name)


def assert_sound(estimator, graphs):
    """Every answer is finite, and every correspondence and distribution is one."""
    for name, values in answers(estimator, graphs).items():
        assert name == "predict" or np.isfinite(values).all(), name
    for graph, place in zip(graphs, estimator.match(graphs), strict=True):
        assert place.shape == (graph.n_nodes,)
        assert len(set(place[place >= 0])) == (place != -1).sum()
    if hasattr(estimator, "predict"):
        np.testing.assert_allclose(estimator.predict_proba(graphs).sum(axis=1), 1)
