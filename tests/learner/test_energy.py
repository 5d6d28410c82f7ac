"""The paper's relaxation, through `fastgm.backend`."""

import numpy as np
import pytest

from fastgm import backend
from tests import naive

SIZES = [(0, 0), (0, 3), (3, 0), (1, 1), (2, 5), (5, 2), (6, 6), (9, 4)]


def problem(n, m, weighted):
    rng = np.random.default_rng([n, m])
    model, graph = naive.random_model(rng, n, weighted), naive.random_graph(rng, m, weighted)
    tables = backend.theta_tables(
        graph,
        model.node_prob_,
        model.edge_prob_,
        model.weight_mean_,
        model.weight_var_,
        external_prob=model.external_prob_,
    )
    return rng, model, graph, tables


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(("n", "m"), SIZES)
def test_the_energy_is_the_papers(n, m, weighted):
    rng, model, graph, tables = problem(n, m, weighted)
    masses = rng.random((n + 1, m + 1))
    for relaxed in (masses, backend.project(masses)):
        expected = naive.log_energy(model, graph, relaxed[:-1, :-1].T, relaxed[:-1, -1])
        assert backend.energy(tables, relaxed) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(("n", "m"), SIZES)
def test_the_energy_at_a_correspondence_is_its_likelihood(n, m, weighted):
    rng, model, graph, tables = problem(n, m, weighted)
    for _ in range(10):
        place = naive.random_correspondence(rng, m, n)
        hard = np.zeros((n + 1, m + 1))
        hard[place, np.arange(m)] = 1
        hard[:-1, -1] = 1 - hard[:-1].sum(axis=1)
        expected = naive.log_likelihood(model, graph, place)
        assert backend.energy(tables, hard) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(("n", "m"), SIZES)
def test_the_differential_equals_finite_differences(n, m, weighted):
    rng, _, _, tables = problem(n, m, weighted)
    relaxed = rng.uniform(0.05, 1, (n + 1, m + 1))
    steps = 1e-6 * np.eye(relaxed.size).reshape(-1, *relaxed.shape)
    rises = [
        backend.energy(tables, relaxed + s) - backend.energy(tables, relaxed - s) for s in steps
    ]
    expected = np.reshape(rises, relaxed.shape) / 2e-6
    np.testing.assert_allclose(backend.differential(tables, relaxed), expected, atol=1e-6)


def test_a_matrix_gives_the_same_tables_as_a_graph():
    rng, model, graph, tables = problem(5, 6, True)
    parameters = model.node_prob_, model.edge_prob_, model.weight_mean_, model.weight_var_
    relaxed = rng.random((6, 7))
    for matrix in (graph.to_scipy(), graph.to_scipy().toarray()):
        other = backend.theta_tables(matrix, *parameters, external_prob=model.external_prob_)
        assert backend.energy(other, relaxed) == pytest.approx(backend.energy(tables, relaxed))


@pytest.mark.parametrize(("n", "m"), SIZES)
def test_the_projection_is_sinkhorns(n, m):
    masses = np.random.default_rng(0).uniform(0.1, 1, (n + 1, m + 1))
    original, expected = masses.copy(), masses.copy()
    for _ in range(1000):
        expected[:-1] /= expected[:-1].sum(axis=1, keepdims=True)
        expected[:, :-1] /= expected[:, :-1].sum(axis=0)
    found = backend.project(masses, 1000)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(found[:-1].sum(axis=1), 1)
    np.testing.assert_allclose(found[:, :-1].sum(axis=0), 1)
    np.testing.assert_array_equal(masses, original)


def test_a_correspondence_is_its_own_projection():
    hard = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
    np.testing.assert_allclose(backend.project(hard), hard, atol=1e-12)


@pytest.mark.parametrize(
    "masses", [np.ones(3), -np.ones((3, 4)), np.full((3, 4), np.nan), np.ones((4, 3))]
)
def test_wrong_masses_are_refused(masses):
    with pytest.raises(ValueError, match="assignment"):
        backend.energy(problem(2, 3, True)[3], masses)


def test_a_row_of_zeros_cannot_be_projected():
    with pytest.raises(ValueError, match="zeros"):
        backend.project([[0, 0], [1, 1]])
