"""Both matchers, against brute force and planted answers."""

import networkx as nx
import numpy as np
import pytest

from fastgm import Graph, GraphModel, as_graph
from fastgm.datasets import FAMILIES, make_planted
from tests import naive
from tests.learner.samples import MATCHERS

pytestmark = pytest.mark.parametrize("matcher", MATCHERS)


@pytest.fixture(scope="module", params=["weighted", "bare"])
def small_cases(request):
    """Models, their own and unrelated graphs, all of up to six nodes, and the best scores."""
    rng, weighted, cases = np.random.default_rng(0), request.param == "weighted", []
    for n in [1, 2, 3, 4, 5, 6, 6, 6] * 5:
        model = naive.random_model(rng, n, weighted)
        graphs = [graph for graph in model.sample(5, rng)[0] if graph.n_nodes <= 6]
        graphs += [naive.random_graph(rng, m, weighted) for m in (2, 3, 4, 5, 6, 6)]
        cases.append((model, graphs, [naive.best_score(model, graph) for graph in graphs]))
    return cases


def test_small_graphs_reach_the_brute_force_optimum(small_cases, matcher):
    gaps = []
    for model, graphs, optima in small_cases:
        places = model.set_params(matcher=matcher).match(graphs)
        for graph, place, best in zip(graphs, places, optima, strict=True):
            gaps.append(best - naive.score(model, graph, place))
    assert min(gaps) > -1e-9
    assert np.mean(np.array(gaps) < 1e-9) >= 0.99


@pytest.mark.parametrize("family", FAMILIES)
def test_planted_graphs_reach_their_planted_score(family, matcher):
    solved = []
    for seed in range(5):
        graphs, truth, model = make_planted(family, 20, 30, seed)
        scores = model.set_params(matcher=matcher).score_samples(graphs)
        for graph, place, score in zip(graphs, truth, scores, strict=True):
            solved.append(
                score > model.log_likelihood(graph, place) + naive.log_orders(place) - 1e-6
            )
    floor = {"belief": 0.95, "graduated": 0.85}[matcher] - 0.05 * (family == "tree")
    assert np.mean(solved) >= floor


@pytest.mark.parametrize(
    "shape",
    [nx.cycle_graph(12), nx.star_graph(19), nx.complete_graph(8), nx.petersen_graph()],
    ids=["cycle", "star", "clique", "Petersen"],
)
def test_graphs_whose_beliefs_all_tie(shape, matcher):
    linked, rng = nx.to_numpy_array(shape, weight=None) > 0, np.random.default_rng(0)
    model = GraphModel.from_parameters(
        [0.99] * len(shape), np.where(linked, 0.99, 0.01), external_prob=0.01, matcher=matcher
    )
    graphs = [naive.shuffled(as_graph(linked), rng)[0] for _ in range(10)]
    for graph, place in zip(graphs, model.match(graphs), strict=True):
        assert sorted(place) == list(range(len(shape)))
        assert linked[tuple(place[graph.edges.T])].all()


@pytest.mark.parametrize("n", [0, 1, 7, 8, 9, 17])
def test_graphs_of_every_size_in_one_batch(n, matcher):
    rng = np.random.default_rng(n)
    model = naive.random_model(rng, n, matcher=matcher)
    graphs = [naive.random_graph(rng, m, True, p) for m in (16, 0, 1, 9) for p in (0, 0.3, 1)]
    for graph, place in zip(graphs, model.match(graphs), strict=True):
        noise = model.log_likelihood(graph, np.full(graph.n_nodes, -1))
        assert model.log_likelihood(graph, place) + naive.log_orders(place) >= noise - 1e-9


def test_a_graphs_match_does_not_depend_on_its_batch(matcher):
    rng = np.random.default_rng(0)
    model = naive.random_model(rng, 12, matcher=matcher)
    graphs = [naive.random_graph(rng, m) for m in (14, 5, 12, 20, 9)]
    for graph, place in zip(graphs, model.match(graphs), strict=True):
        np.testing.assert_array_equal(model.match([graph])[0], place)


def test_probabilities_of_zero_and_one_are_obeyed(matcher):
    path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    model = GraphModel.from_parameters([1, 1, 1], path, external_prob=0, matcher=matcher)
    graph = Graph(3, [(0, 2), (1, 2)])
    (place,) = model.match([graph])
    assert place[2] == 1
    assert model.log_likelihood(graph, place) == 0
    assert model.log_likelihood(graph, [0, 1, 2]) == -np.inf
