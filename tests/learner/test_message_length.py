"""The M-step and the message length, under both priors."""

import math
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from fastgm import GraphModel
from fastgm.datasets import FAMILIES, make_planted
from tests import naive
from tests.learner.samples import PRIORS, attributed, changed


@pytest.mark.parametrize("n_nodes", ["auto", 4])
@pytest.mark.parametrize("n_graphs", [3, 20])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_papers_length_is_its_first_formula(family, n_graphs, n_nodes):
    graphs = make_planted(family, 8, n_graphs, random_state=0).graphs
    model = GraphModel(n_nodes, prior="jeffreys").fit(graphs)
    expected = naive.first_message_length(model, graphs)
    assert model.message_length_ == pytest.approx(expected, abs=1e-9)


def test_the_papers_estimates_are_held_frequencies_and_moments():
    graphs = make_planted("dense", 7, 30, random_state=0).graphs
    model = GraphModel(prior="jeffreys").fit(graphs)
    shown = np.array([np.isin(range(model.n_nodes_), place) for place in model.correspondences_])
    np.testing.assert_allclose(model.node_prob_, shown.mean(axis=0).clip(0.001, 0.999))
    n_external = sum((place < 0).sum() for place in model.correspondences_)
    assert model.external_prob_ == pytest.approx(n_external / (n_external + len(graphs)))

    weights = defaultdict(list)
    for graph, place in zip(graphs, model.correspondences_, strict=True):
        for (i, j), weight in zip(np.sort(place[graph.edges]), graph.weights, strict=True):
            weights[i, j].append(weight)
    least = np.concatenate([graph.weights for graph in graphs]).var() / 100
    for i, j in combinations(range(model.n_nodes_), 2):
        share = len(weights[i, j]) / max((shown[:, i] & shown[:, j]).sum(), 1)
        assert model.edge_prob_[i, j] == pytest.approx(np.clip(share, 0.001, 0.999))
        if weights[i, j]:
            assert model.weight_mean_[i, j] == pytest.approx(np.mean(weights[i, j]))
            assert model.weight_var_[i, j] == pytest.approx(max(np.var(weights[i, j]), least))
    upper = np.triu_indices(model.n_nodes_, 1)
    assert model.external_edge_prob_ == pytest.approx(model.edge_prob_[upper].mean())


def sequential_code(outcomes, prior):
    """The nats to send outcomes one by one, each predicted from those before it."""
    seen, total = Counter(), 0.0
    for count, outcome in enumerate(outcomes):
        total -= math.log((seen[outcome] + prior[outcome]) / (count + sum(prior.values())))
        seen[outcome] += 1
    return total


def sequential_normal_code(values, mean, variance, kappa=0.1, nu=3):
    """The same under a normal-inverse-chi-square prior, whose predictions are Student's t."""
    total, scatter = 0.0, nu * variance
    for value in values:
        total -= stats.t.logpdf(value, nu, mean, math.sqrt(scatter / nu * (1 + 1 / kappa)))
        scatter += kappa / (kappa + 1) * (value - mean) ** 2
        mean, kappa, nu = (kappa * mean + value) / (kappa + 1), kappa + 1, nu + 1
    return total


def prior_variance(model, values, mean, kappa=0.1, nu=3):
    """The learned prior variance, read back from the predictive variance of model node 0."""
    count = len(values)
    scatter = model.node_feature_var_[0] * (nu + count) / (1 + 1 / (kappa + count))
    shift = kappa * count / (kappa + count) * (np.mean(values) - mean) ** 2
    return (scatter - count * np.var(values) - shift) / nu


@pytest.mark.parametrize("seed", range(3))
def test_the_default_length_is_that_of_a_sequential_code(seed):
    # No two nodes have the same feature, so there is no credit for interchangeable ones.
    graphs, _ = attributed(("node_features", "node_labels"), 25, seed=seed)
    model = GraphModel(6).fit(graphs)
    n, places = model.n_nodes_, model.correspondences_
    place = np.concatenate(places)
    features = np.concatenate([graph.node_features for graph in graphs])
    labels = np.concatenate([graph.node_labels for graph in graphs])
    pooled = {label: count / (len(labels) + 0.5) for label, count in Counter(labels).items()}
    n_free = 1 + n * (1 + 2 + len(pooled) - 1) + math.comb(n, 2)
    pooled["unseen"] = 0.5 / (len(labels) + 0.5)
    variance = prior_variance(model, features[place == 0], features.mean())
    even = {True: 0.5, False: 0.5}

    total = math.log((n + 1) * (n + 2)) + math.log(math.pi * n_free) / 2 - 1
    total -= sum(naive.log_orders(own) for own in places)
    another_external = [more for own in places for more in [*[True] * (own < 0).sum(), False]]
    total += sequential_code(another_external, even)
    total -= stats.norm.logpdf(features[place < 0], features.mean(), features.std()).sum()
    total -= sum(math.log(pooled[label]) for label in labels[place < 0])
    for i in range(n):
        total += sequential_code([i in own for own in places], even)
        total += sequential_code(labels[place == i], pooled)
        total += sequential_normal_code(features[place == i], features.mean(), variance)

    linked = defaultdict(list)
    for graph, own in zip(graphs, places, strict=True):
        edges = set(map(tuple, np.sort(graph.edges)))
        for h, k in combinations(range(graph.n_nodes), 2):
            linked[tuple(sorted(own[[h, k]]))].append((h, k) in edges)
    density = (sum(map(sum, linked.values())) + 0.5) / (sum(map(len, linked.values())) + 1)
    for (i, _), outcomes in linked.items():
        if i < 0:
            total -= np.log(np.where(outcomes, density, 1 - density)).sum()
        else:
            total += sequential_code(outcomes, {True: 0.7 * density, False: 0.7 * (1 - density)})
    assert model.message_length_ == pytest.approx(total, abs=1e-8)


@pytest.mark.parametrize("prior", PRIORS)
def test_the_chosen_size_has_the_shortest_message(prior):
    model = GraphModel(prior=prior).fit(make_planted("mesh", 10, 30, random_state=0).graphs)
    assert min(model.order_search_, key=model.order_search_.get) == model.n_nodes_
    assert model.order_search_[model.n_nodes_] == model.message_length_
    assert 0 in model.order_search_


@pytest.mark.parametrize("prior", PRIORS)
def test_a_change_of_units_adds_its_jacobian(prior):
    graphs = make_planted("mesh", 10, 30, random_state=0).graphs
    scaled = [changed(graph, weights=graph.weights * 1024) for graph in graphs]
    before, after = (GraphModel(prior=prior).fit(g).message_length_ for g in (graphs, scaled))
    assert after - before == pytest.approx(sum(g.n_edges for g in graphs) * math.log(1024))
