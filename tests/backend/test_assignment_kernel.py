import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from fastgm.kernels.assignment.shortest_paths import assign

COSTS = {
    "normal": lambda rng, size: rng.normal(size=(size, size)),
    "ties": lambda rng, size: rng.integers(0, 3, (size, size)).astype(float),
    "constant": lambda rng, size: np.zeros((size, size)),
    "rank one": lambda rng, size: np.outer(*rng.random((2, size))),
    "penalties": lambda rng, size: rng.random((size, size)) + 1e9 * np.eye(size),
}


@pytest.mark.parametrize("kind", COSTS)
@pytest.mark.parametrize("size", [1, 2, 3, 8, 33, 64])
def test_assignment_is_optimal_from_any_prices(kind, size):
    rng = np.random.default_rng(size)
    prices = rng.normal(size=size)
    for _ in range(5):
        costs = COSTS[kind](rng, size)
        chosen = np.arange(size), assign(costs, prices)
        assert sorted(chosen[1]) == list(range(size))
        assert costs[chosen].sum() == pytest.approx(costs[linear_sum_assignment(costs)].sum())
        reduced = costs - prices
        np.testing.assert_allclose(reduced[chosen], reduced.min(axis=1), atol=1e-6)
