"""The likelihood and the scores, against the paper's formulas."""

import math
from collections import Counter
from itertools import combinations, compress, product

import numpy as np
import pytest
from scipy import stats

from fastgm import Graph, GraphModel
from tests import naive
from tests.learner.samples import MIXES, PRIORS, attributed, mix_name


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("n", [0, 1, 2, 5, 9])
def test_log_likelihood_is_the_papers(n, weighted):
    rng = np.random.default_rng(n)
    for m in [0, 1, 2, 4, 7, 12] * 3:
        model, graph = naive.random_model(rng, n, weighted), naive.random_graph(rng, m, weighted)
        place = naive.random_correspondence(rng, m, n)
        expected = naive.log_likelihood(model, graph, place)
        assert model.log_likelihood(graph, place) == pytest.approx(expected, abs=1e-9)


def test_a_likelihood_worked_by_hand():
    model = GraphModel.from_parameters(
        [0.9, 0.8, 0.3],
        0.6,
        2.0,
        0.25,
        external_prob=0.2,
        external_edge_prob=0.1,
        external_weight_mean=1.0,
        external_weight_var=4.0,
    )
    graph = Graph(3, [(0, 1), (1, 2)], [2.5, 3.0])
    nodes = 0.9 * 0.8 * (1 - 0.3) * 0.2 * (1 - 0.2)
    edges = 0.6 * stats.norm.pdf(2.5, 2, 0.5) * 0.1 * stats.norm.pdf(3, 1, 2) * (1 - 0.1)
    assert model.log_likelihood(graph, [1, 0, -1]) == pytest.approx(math.log(nodes * edges))


def log_attribute_density(model, graph, place):
    """Of node features and labels, where no node is external."""
    i, j = place[graph.edges.T]
    total = 0.0
    if graph.node_features is not None:
        mean, variance = model.node_feature_mean_[place], model.node_feature_var_[place]
        total += stats.norm.logpdf(graph.node_features, mean, np.sqrt(variance)).sum()
    for role, cells in (("node_label", (place,)), ("edge_label", (i, j))):
        if (labels := getattr(graph, f"{role}s")) is not None:
            values, tables = getattr(model, f"{role}_values_"), getattr(model, f"{role}_prob_")
            if labels.ndim == 1:
                values, tables, labels = [values], [tables], labels[:, None]
            for known, table, column in zip(values, tables, labels.T, strict=True):
                index = [known.tolist().index(label) for label in column]
                total += np.log(table[(*cells, index)]).sum()
    return total


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("roles", MIXES, ids=mix_name)
def test_any_mix_of_attributes_scores_as_the_public_parameters_say(roles, prior, columns):
    graphs, _ = attributed(roles, 12, columns=columns)
    model = GraphModel(prior=prior).fit(graphs)
    pairs = zip(graphs, model.match(graphs), model.score_samples(graphs), strict=True)
    inside = [(graph, place, score) for graph, place, score in pairs if (place >= 0).all()]
    assert inside
    for graph, place, score in inside:
        expected = naive.log_likelihood(model, graph, place)
        expected += log_attribute_density(model, graph, place)
        assert model.log_likelihood(graph, place) == pytest.approx(expected, abs=1e-9)
        assert score == pytest.approx(expected + naive.log_orders(place), abs=1e-9)


@pytest.mark.parametrize("weighted", [True, False])
def test_a_score_is_the_term_of_the_matched_correspondence(weighted):
    rng = np.random.default_rng(0)
    model = naive.random_model(rng, 9, weighted)
    graphs = [naive.random_graph(rng, m, weighted) for m in range(18)]
    expected = [naive.score(model, *pair) for pair in zip(graphs, model.match(graphs), strict=True)]
    np.testing.assert_allclose(model.score_samples(graphs), expected, rtol=0, atol=1e-9)
    assert model.score(graphs) == pytest.approx(np.mean(expected))


@pytest.mark.parametrize(
    "place", [[0, 1], [0, 1, 2, -1], [0.0, 1.0, 2.0], [0, 0, 1], [0, 1, 3], [0, 1, -2]], ids=str
)
def test_a_wrong_correspondence_is_refused(place):
    model = GraphModel.from_parameters([0.5] * 3, 0.5, external_prob=0.5)
    with pytest.raises(ValueError, match="correspondence"):
        model.log_likelihood(Graph(3, [(0, 1)]), place)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"node_prob": [0.5, 1.5]}, "node_prob"),
        ({"node_prob": [0.5, np.nan]}, "node_prob"),
        ({"edge_prob": np.full((3, 3), 0.5)}, "edge_prob"),
        ({"edge_prob": [[0, 0.2], [0.8, 0]]}, "symmetric"),
        ({"weight_mean": 1.0}, "weight_var"),
        ({"weight_mean": 1.0, "weight_var": 0.0}, "positive"),
        ({"external_prob": 1.0}, "external_prob"),
    ],
)
def test_wrong_parameters_are_named(change, message):
    arguments = {"node_prob": [0.5, 0.5], "edge_prob": 0.5, "external_prob": 0.5} | change
    with pytest.raises(ValueError, match=message):
        GraphModel.from_parameters(**arguments)


LARGEST = 4


@pytest.fixture(scope="module")
def tiny():
    """A model, and the probability of every labelled graph of up to `LARGEST` nodes."""
    edge_prob = [[0, 0.9, 0.2], [0.9, 0, 0.6], [0.2, 0.6, 0]]
    model = GraphModel.from_parameters(
        [0.9, 0.6, 0.4], edge_prob, external_prob=0.3, external_edge_prob=0.25
    )
    probabilities = {}
    for m in range(LARGEST + 1):
        pairs = list(combinations(range(m), 2))
        for chosen in product((False, True), repeat=len(pairs)):
            edges = tuple(compress(pairs, chosen))
            graph = Graph(m, edges)
            probabilities[m, edges] = sum(
                math.exp(model.log_likelihood(graph, place) + naive.log_orders(place))
                for place in naive.correspondences(m, 3)
            )
    return model, probabilities


def test_the_probabilities_of_all_graphs_add_up(tiny):
    model, probabilities = tiny
    sizes = (1 - model.external_prob_) * model.external_prob_ ** np.arange(LARGEST + 1)
    for p in model.node_prob_:
        sizes = np.convolve(sizes, [1 - p, p])
    assert sum(probabilities.values()) == pytest.approx(sizes[: LARGEST + 1].sum(), abs=1e-9)


def test_samples_follow_those_probabilities(tiny):
    model, probabilities = tiny
    graphs, _ = model.sample(8000, random_state=0)
    counts = Counter((g.n_nodes, tuple(sorted(map(tuple, np.sort(g.edges))))) for g in graphs)
    observed = [counts[key] for key in probabilities]
    expected = [len(graphs) * p for p in probabilities.values()]
    with_tail = [[*part, len(graphs) - sum(part)] for part in (observed, expected)]
    assert stats.chisquare(*with_tail).pvalue > 1e-4


def test_sampled_weights_follow_their_correspondences():
    model = naive.random_model(np.random.default_rng(0), 5)
    core, external = [], []
    for graph, place in zip(*model.sample(1000, random_state=1), strict=True):
        for (i, j), weight in zip(place[graph.edges], graph.weights, strict=True):
            if min(i, j) < 0:
                spread = math.sqrt(model.external_weight_var_)
                external.append((weight - model.external_weight_mean_) / spread)
            else:
                core.append((weight - model.weight_mean_[i, j]) / model.weight_var_[i, j] ** 0.5)
    assert stats.kstest(core, "norm").pvalue > 1e-4
    assert stats.kstest(external, "norm").pvalue > 1e-4
