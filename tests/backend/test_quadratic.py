from itertools import permutations, product

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from numpy.testing import assert_array_equal
from scipy.stats import gmean

from benchmarks.bench_backend import mean_gap, random_instances, read_qaplib, solve
from fastgm import backend
from fastgm.backend import local_search, quadratic_assignment

METHODS = ["faq", "2opt", "tabu"]
SYMMETRIES = ["", "A", "B", "AB"]


def matrices(size, symmetric="", seed=0):
    A, B = np.random.default_rng(seed).normal(size=(2, size, size))
    return A + A.T if "A" in symmetric else A, B + B.T if "B" in symmetric else B


def cost(A, B, order):
    P = np.eye(len(A))[list(order)]
    return np.trace(A.T @ P @ B @ P.T)


def assert_same_as_scipy(A, B, method, options):
    ours, theirs = (
        library.quadratic_assignment(A, B, method, {"rng": np.random.default_rng(1), **options})
        for library in (backend, scipy.optimize)
    )
    assert type(ours) is type(theirs)
    assert ours.keys() == theirs.keys()
    assert_array_equal(ours.col_ind, theirs.col_ind, strict=True)
    assert (ours.fun, type(ours.fun), ours.nit) == (theirs.fun, type(theirs.fun), theirs.nit)


@pytest.mark.parametrize("symmetric", SYMMETRIES)
@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("faq", {}),
        ("FAQ", {"maxiter": 100, "tol": 0.01}),
        ("faq", {"P0": "randomized", "shuffle_input": True}),
        ("faq", {"P0": np.eye(14, dtype=int)[::-1]}),
        ("faq", {"partial_match": [[9, 2], [3, 7]], "shuffle_input": True}),
        ("2opt", {}),
        ("2opt", {"partial_match": [[3, 7], [9, 2]]}),
        ("2opt", {"partial_match": [[3, 7]], "partial_guess": [[0, 9], [3, 7], [5, 1]]}),
    ],
)
def test_answer_is_scipys(method, options, maximize, symmetric):
    for seed in range(3):
        A, B = matrices(14, symmetric, seed)
        assert_same_as_scipy(A, B, method, {"maximize": maximize, **options})


@pytest.mark.parametrize("largest", [2, 10**6])
def test_2opt_follows_scipy_through_integer_ties(largest):
    A, B = np.random.default_rng(2).integers(0, largest, (2, 16, 16))
    assert_same_as_scipy(A, B, "2opt", {})


def test_2opt_ends_where_only_rounding_tells_swaps_apart():
    every_order_costs_the_same = 0.1 + np.eye(12) / 3
    result = quadratic_assignment(every_order_costs_the_same, matrices(12)[1], "2opt", {"rng": 0})
    assert result.nit == 12 * 13 // 2


@pytest.mark.parametrize("symmetric", SYMMETRIES)
@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("fixed", [[], [[4, 1], [0, 5]]])
def test_tabu_finds_the_optimum_of_small_problems(symmetric, maximize, fixed):
    A, B = matrices(7, symmetric)
    allowed = [p for p in permutations(range(7)) if all(p[i] == j for i, j in fixed)]
    best = (max if maximize else min)(allowed, key=lambda order: cost(A, B, order))
    options = {"maximize": maximize, "partial_match": fixed or None, "rng": 0}
    result = quadratic_assignment(A, B, "tabu", options)
    assert tuple(result.col_ind) == best
    assert result.fun == pytest.approx(cost(A, B, best))


def test_tabu_never_loses_what_it_starts_from():
    A, B = matrices(30)
    first = quadratic_assignment(A, B, "tabu", {"rng": 0})
    brief = quadratic_assignment(A, B, "tabu", {"rng": 0, "maxiter": 3})
    assert first.fun < brief.fun <= quadratic_assignment(A, B).fun
    assert brief.nit == 3
    options = {"rng": 1, "maxiter": 200, "partial_guess": list(enumerate(first.col_ind))}
    assert quadratic_assignment(A, B, "tabu", options).fun <= first.fun


def test_tabu_beats_scipy_on_larger_problems():
    for instance in random_instances(80):
        assert solve(backend, "tabu", instance) < solve(scipy.optimize, "faq", instance)


@pytest.mark.parametrize("method", ["2opt", "tabu"])
def test_pausing_for_interrupts_changes_nothing(method, monkeypatch):
    A, B = matrices(9)
    whole = quadratic_assignment(A, B, method, {"rng": 0})
    monkeypatch.setattr(local_search, "_OPERATIONS_PER_CALL", 100)
    paused = quadratic_assignment(A, B, method, {"rng": 0})
    assert (paused.fun, paused.nit) == (whole.fun, whole.nit)


def test_fixed_pairs_overrule_a_guess_in_any_order():
    options = {"partial_match": [[4, 0], [1, 3]], "partial_guess": [[2, 0], [1, 1], [0, 4]]}
    order = quadratic_assignment(*matrices(5), "2opt", options | {"rng": 0}).col_ind
    assert sorted(order) == list(range(5))
    assert (order[4], order[1]) == (0, 3)


@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    @pytest.mark.parametrize("size", [0, 1, 2, 3])
    def test_tiny_problems(self, method, size):
        A, B = matrices(size)
        result = quadratic_assignment(A, B, method, {"rng": 0})
        assert sorted(result.col_ind) == list(range(size))
        assert result.fun == pytest.approx(cost(A, B, result.col_ind))

    def test_all_pairs_fixed_out_of_order(self, method):
        options = {"partial_match": [[2, 0], [0, 1], [1, 2]]}
        result = quadratic_assignment(*matrices(3), method, options)
        assert (result.col_ind.tolist(), result.nit) == ([1, 2, 0], 0)

    @pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32])
    def test_narrow_dtypes_do_not_overflow(self, method, dtype):
        A, B = np.random.default_rng(4).integers(0, 3, (2, 8, 8)).astype(dtype) * dtype(100)
        result = quadratic_assignment(A, B, method, {"rng": 0})
        assert result.fun == cost(A.astype(float), B.astype(float), result.col_ind)

    @pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
    def test_scale_and_memory_layout_do_not_matter(self, method, scale):
        A, B = matrices(10)
        scaled = np.asfortranarray(A * scale)
        scaled.flags.writeable = False
        assert_array_equal(
            quadratic_assignment(scaled, np.asfortranarray(B), method, {"rng": 0}).col_ind,
            quadratic_assignment(A, B, method, {"rng": 0}).col_ind,
        )

    @pytest.mark.parametrize("make", [int, np.random.default_rng, np.random.RandomState])
    def test_a_seed_repeats(self, method, make):
        A, B = matrices(12)
        one, other = (quadratic_assignment(A, B, method, {"rng": make(5)}) for _ in range(2))
        assert_array_equal(one.col_ind, other.col_ind)

    @pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
    def test_unusable_entries(self, method, value):
        A = np.array([[0, value], [1, 0]])
        with pytest.raises(ValueError, match="invalid numeric entries"):
            quadratic_assignment(A, A, method)

    def test_unknown_option(self, method):
        with pytest.warns(scipy.optimize.OptimizeWarning, match="options: problem, speed"):
            quadratic_assignment(*matrices(3), method, {"problem": 1, "speed": 2})


def test_bad_arguments():
    A, B = matrices(3)
    with pytest.raises(ValueError, match="method anneal must be in"):
        quadratic_assignment(A, B, "anneal")
    with pytest.raises(ValueError, match="'maxiter' must be a positive integer"):
        quadratic_assignment(A, B, "tabu", {"maxiter": 0})
    with pytest.raises(TypeError, match="toarray"):
        quadratic_assignment(scipy.sparse.csr_array(A), B)


def test_faq_is_as_good_as_scipys_on_qaplib(data):
    # Ties move a single run's mean by about 1% either way, so they are broken at random.
    ratios = []
    for instance, seed in product(read_qaplib(data("qaplib.zip")), range(20)):
        ours, theirs = (
            library.quadratic_assignment(
                instance.A,
                instance.B,
                options={"shuffle_input": True, "rng": np.random.default_rng(seed)},
            ).fun
            for library in (backend, scipy.optimize)
        )
        ratios.append(ours / theirs)
    assert gmean(ratios) < 1.01


def test_tabu_is_within_one_per_cent_on_qaplib(data):
    instances = read_qaplib(data("qaplib.zip"))
    assert len(instances) == 54
    assert mean_gap([solve(backend, "tabu", each) for each in instances], instances) < 1
