import itertools
from functools import cache

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

from benchmarks.structure_peers import highs_on_tight_program
from benchmarks.structure_workloads import normal_potentials
from fastgm import structure as st
from fastgm.structure import search
from fastgm.structure.alternation import LABEL_BUDGET, label_step

METHODS = ["exact", "alternating", "lp"]


def incidence(n_nodes):
    i, j = np.triu_indices(n_nodes, 1)
    return np.eye(n_nodes)[i] + np.eye(n_nodes)[j]


@cache
def all_graphs(n_nodes, max_degree):
    subsets = np.array(list(itertools.product((0, 1), repeat=n_nodes * (n_nodes - 1) // 2)))
    degrees = subsets @ incidence(n_nodes)
    return subsets[degrees.max(axis=1) <= (n_nodes if max_degree is None else max_degree)]


def brute_force(unary, pairwise, max_degree):
    n_nodes, n_labels = unary.shape
    labels = np.array(list(itertools.product(range(n_labels), repeat=n_nodes)))
    i, j = np.triu_indices(n_nodes, 1)
    edge_scores = pairwise[i, j, labels[:, i], labels[:, j]] @ all_graphs(n_nodes, max_degree).T
    return (unary[np.arange(n_nodes), labels].sum(axis=1) + edge_scores.max(axis=1)).max()


def small_case(seed):
    rng = np.random.default_rng(seed)
    unary, pairwise = normal_potentials(rng.integers(1, 6), rng.integers(1, 4), seed, seed % 3 == 0)
    if seed % 2:
        unary, pairwise = np.round(unary / 2), np.round(pairwise + 0.5)  # many ties
    return unary, pairwise, [0, 1, 1, 2, 2, 3, None][rng.integers(7)]


def check_answer(result, unary, pairwise, max_degree):
    labels, (i, j) = result.labels, result.graph.edges.T
    assert (i < j).all()
    weights = pairwise[i, j, labels[i], labels[j]]
    np.testing.assert_array_equal(result.graph.weights, weights)
    assert result.score == pytest.approx(unary[np.arange(len(unary)), labels].sum() + weights.sum())
    assert max_degree is None or np.bincount(np.append(i, j), minlength=1).max() <= max_degree
    assert result.optimal == (result.upper_bound == result.score)


@pytest.mark.parametrize(("method", "n_cases"), [("exact", 900), ("alternating", 300), ("lp", 200)])
def test_against_brute_force(method, n_cases):
    for seed in range(n_cases):
        case = small_case(seed)
        result, best = st.joint_map(*case, method), brute_force(*case)
        check_answer(result, *case)
        assert result.score - 1e-9 <= best <= result.upper_bound + 1e-9, seed
        assert result.optimal or method != "exact"


@pytest.mark.parametrize(("n_nodes", "max_degree"), [(9, 1), (9, 2), (7, 3), (6, None)])
@pytest.mark.parametrize("shared", [False, True])
def test_exact_equals_highs(n_nodes, max_degree, shared):
    for seed in range(3):
        unary, pairwise = normal_potentials(n_nodes, 3, seed, shared)
        expected = highs_on_tight_program(unary / 4, pairwise, max_degree)()
        assert st.joint_map(unary / 4, pairwise, max_degree).score == pytest.approx(expected)


def test_handing_over_to_highs_keeps_the_optimum(monkeypatch):
    cases = [normal_potentials(8, 3, seed) for seed in range(8)]
    expected = [st.joint_map(*case).score for case in cases]
    turns, solve = [], search.solve_program

    def solve_fully(problem, allowed, integral, deadline):
        turns.append(solve(problem, allowed, integral, np.inf))
        return turns[-1]

    monkeypatch.setattr(search, "FIRST_TURN", 1)
    monkeypatch.setattr(search, "solve_program", solve_fully)
    results = [st.joint_map(*case) for case in cases]
    assert turns
    assert all(result.optimal for result in results)
    assert [result.score for result in results] == pytest.approx(expected)


WEIGHTS = {
    "normal": lambda rng, n: rng.normal(size=(n, n)),
    "tied": lambda rng, n: rng.integers(-1, 4, (n, n)) * 0.1,
    "sparse": lambda rng, n: (rng.random((n, n)) < 3 / n) * rng.integers(5, 9, (n, n)),
    "near": lambda rng, n: 1 - np.abs(np.subtract.outer(*[rng.random((n, 2)) @ (1, 1j)] * 2)),
    "additive": lambda rng, n: np.add.outer(*[rng.random(n)] * 2),
}


@pytest.mark.parametrize("kind", WEIGHTS)
def test_the_edge_step_is_a_maximum_weight_b_matching(kind):
    rng = np.random.default_rng(0)
    for _ in range(40):
        n_nodes, max_degree = rng.integers(5, 22), rng.integers(1, 4)
        weights = WEIGHTS[kind](rng, n_nodes)
        case = np.zeros((n_nodes, 1)), weights[:, :, None, None], max_degree
        if max_degree == 1:
            graph = nx.Graph(np.triu(weights, 1))
            expected = sum(graph.edges[edge]["weight"] for edge in nx.max_weight_matching(graph))
        else:
            degrees = LinearConstraint(incidence(n_nodes).T, ub=max_degree)
            costs = -weights[np.triu_indices(n_nodes, 1)]
            options = {"integrality": 1, "bounds": (0, 1), "options": {"mip_rel_gap": 0}}
            expected = -milp(costs, constraints=degrees, **options).fun
        result = st.joint_map(*case, "alternating")
        check_answer(result, *case)
        assert result.score == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_the_label_step_is_exact(seed):
    rng = np.random.default_rng(seed)
    unary, pairwise = normal_potentials(8, 3, seed)
    cycles = rng.permutation(8)[[(0, 1), (1, 2), (2, 0), (3, 4), (5, 4), (5, 6), (3, 6)],]
    dense = np.argwhere(np.triu(rng.random((8, 8)) < 0.6, 1)).copy()
    labellings = np.indices([3] * 8).reshape(8, -1).T
    for edges, budget in (cycles, 0.0), (dense, LABEL_BUDGET):
        i, j = edges.T
        scores = unary[np.arange(8), labellings].sum(axis=1)
        scores += pairwise[i, j, labellings[:, i], labellings[:, j]].sum(axis=1)
        found = label_step(unary, pairwise.transpose(0, 2, 1, 3), edges, labellings[seed], budget)
        np.testing.assert_array_equal(found, labellings[scores.argmax()])


def test_the_relaxation_of_a_triangle_is_not_exact():
    case = np.zeros((3, 1)), np.ones((3, 3, 1, 1)), 1
    assert st.joint_map(*case, "lp")[2:] == (1, pytest.approx(1.5), False)
    assert st.joint_map(*case)[2:] == (1, 1, True)


@pytest.mark.parametrize(("n_nodes", "max_degree"), [(12, 2), (11, 1), (11, 3)])
def test_one_table_for_all_and_no_unary_scores(n_nodes, max_degree):
    potts = np.broadcast_to(np.eye(5), (n_nodes, n_nodes, 5, 5))
    result = st.joint_map(np.zeros((n_nodes, 5)), potts, max_degree)
    assert (result.score, result.optimal) == (n_nodes * max_degree // 2, True)


@pytest.mark.parametrize("method", METHODS)
def test_a_time_limit_returns_the_best_so_far(method):
    case = normal_potentials(14, 5)
    result = st.joint_map(*case, method=method, time_limit=0)
    check_answer(result, *case, 2)
    assert not result.optimal
    assert result.score <= st.joint_map(*case).score < result.upper_bound < np.inf


def test_a_hard_search_stops_at_its_limit():
    result = st.joint_map(*normal_potentials(40, 6), max_degree=None, time_limit=0.05)
    assert not result.optimal
    assert result.score < result.upper_bound < np.inf


def test_more_starts_help():
    cases = [normal_potentials(12, 5, seed) for seed in range(10)]
    one, ten = (
        np.array([st.joint_map(*case, method="alternating", n_starts=n).score for case in cases])
        for n in (1, 10)
    )
    assert (ten >= one).all()
    assert ten.sum() > one.sum()


@pytest.mark.parametrize("method", METHODS)
def test_forbidden_choices_and_the_unread_triangle(method):
    unary, pairwise = normal_potentials(5, 3)
    unary[:, 0] = unary[1, 1] = pairwise[0, 2] = -np.inf
    pairwise[np.tril_indices(5)] = np.nan
    result = st.joint_map(unary, pairwise, method=method)
    check_answer(result, unary, pairwise, 2)
    best = brute_force(unary, pairwise.clip(-1e6), 2)
    assert -np.inf < result.score - 1e-9 <= best <= result.upper_bound + 1e-9


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_scale_and_unary_offsets_do_not_matter(scale, offset):
    unary, pairwise = normal_potentials(10, 4)
    result = st.joint_map(unary * scale + offset, pairwise * scale)
    np.testing.assert_array_equal(result.labels, st.joint_map(unary, pairwise).labels)


def test_tables_are_not_normalised():
    unary, pairwise = normal_potentials(6, 3)
    assert st.joint_map(unary, pairwise - 10).graph.n_edges == 0
    assert st.joint_map(unary, pairwise + 10).graph.n_edges == 6


@pytest.mark.parametrize("method", METHODS)
def test_no_nodes(method):
    result = st.joint_map(np.empty((0, 2)), np.empty((0, 0, 2, 2)), method=method)
    assert (len(result.labels), result.score, result.optimal) == (0, 0, True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"unary": [[0, np.nan]] * 2}, r"unary\[0, 1\] is nan"),
        ({"unary": [[0, 0], [-np.inf] * 2]}, "at least one label"),
        ({"unary": [0, 1]}, "n_nodes, n_labels"),
        ({"unary": np.zeros((3000, 2))}, "limit of 5,000"),
        ({"pairwise": np.zeros((2, 2, 3, 3))}, "one table a pair"),
        ({"pairwise": np.full((2, 2, 2, 2), np.inf)}, r"pairwise\[0, 1, 0, 0\] is inf"),
        ({"max_degree": 1.5}, "max_degree=1.5"),
        ({"method": "greedy"}, "method='greedy'"),
        ({"time_limit": -1}, "time_limit=-1"),
    ],
)
def test_refuses(changes, message):
    with pytest.raises(ValueError, match=message):
        st.joint_map(**{"unary": np.zeros((2, 2)), "pairwise": np.zeros((2, 2, 2, 2)), **changes})
