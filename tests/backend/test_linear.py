import inspect
from itertools import permutations, product

import numpy as np
import pygmtools
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastgm.backend import hungarian, sinkhorn


def random_arguments(rng, shape, ragged, unmatched):
    n_items, height, width = shape
    arguments = {"s": rng.normal(size=shape)}
    if ragged:
        arguments["n1"] = rng.integers(1, height + 1, n_items)
        arguments["n2"] = rng.integers(1, width + 1, n_items)
    if unmatched:
        arguments["unmatch1"] = rng.normal(size=(n_items, height))
        arguments["unmatch2"] = rng.normal(size=(n_items, width))
    return arguments


def assert_same(ours, arguments, tolerance=1e-9):
    expected = getattr(pygmtools, ours.__name__)(**arguments, backend="numpy")
    result = ours(**arguments)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert_allclose(result, expected, rtol=0, atol=tolerance)


LAYOUTS = list(product([(6, 5, 5), (6, 4, 7), (6, 7, 4), (2, 1, 3)], [False, True], [False, True]))


@pytest.mark.parametrize("ours", [sinkhorn, hungarian])
def test_signature_is_pygmtools(ours):
    def defaults(function):
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    assert defaults(ours) == defaults(getattr(pygmtools, ours.__name__))


@pytest.mark.parametrize(("shape", "ragged", "unmatched"), LAYOUTS)
@pytest.mark.parametrize("dummy_row", [False, True])
def test_sinkhorn_equals_pygmtools(shape, ragged, unmatched, dummy_row):
    rng = np.random.default_rng(0)
    for tau, max_iter in product([1, 0.02, 0.003, 1e-5], [1, 2, 3, 5, 10, 33, 70]):
        arguments = random_arguments(rng, shape, ragged, unmatched)
        arguments |= {"dummy_row": dummy_row, "tau": tau, "max_iter": max_iter}
        assert_same(sinkhorn, arguments | {"batched_operation": max_iter > 5})


@pytest.mark.parametrize(
    ("shape", "unmatched"), [((2, 8, 8), False), ((2, 2, 40), False), ((2, 6, 9), True)]
)
def test_long_runs_revive_weights_that_began_below_the_smallest_float(shape, unmatched):
    arguments = random_arguments(np.random.default_rng(1), shape, False, unmatched)
    assert_same(sinkhorn, arguments | {"tau": 5e-4, "max_iter": 3000, "batched_operation": True})


def test_no_steps_give_the_plain_exponential():
    arguments = random_arguments(np.random.default_rng(2), (4, 5, 3), True, True)
    assert_same(sinkhorn, arguments | {"max_iter": 0, "tau": 2.0})


@pytest.mark.parametrize(("shape", "ragged", "unmatched"), LAYOUTS)
@pytest.mark.parametrize("ties", [False, True])
def test_hungarian_equals_pygmtools(shape, ragged, unmatched, ties):
    rng = np.random.default_rng(3)
    for _ in range(10):
        arguments = random_arguments(rng, shape, ragged, unmatched)
        if ties:
            arguments = {name: value.round() for name, value in arguments.items()}
        assert_same(hungarian, arguments)
        assert_array_equal(hungarian(**arguments, nproc=2), hungarian(**arguments))


def test_hungarian_is_optimal_for_unsigned_scores():
    scores = np.random.default_rng(4).integers(0, 4, (5, 5), dtype=np.uint8)
    best = max(scores[range(5), order].sum() for order in permutations(range(5)))
    assert (hungarian(scores) * scores).sum() == best


@pytest.mark.parametrize("ours", [sinkhorn, hungarian])
class TestBoth:
    def test_one_matrix(self, ours):
        batch = random_arguments(np.random.default_rng(5), (1, 6, 4), True, True)
        assert_same(ours, {name: value[0] for name, value in batch.items()})

    @pytest.mark.parametrize("dtype", [np.float32, np.int64])
    def test_other_dtypes(self, ours, dtype):
        scores = 3 * np.random.default_rng(6).normal(size=(3, 4, 5))
        assert_same(ours, {"s": scores.astype(dtype)}, tolerance=1e-6)

    def test_forbidden_pairs(self, ours):
        scores = np.random.default_rng(7).normal(size=(5, 5))
        np.fill_diagonal(scores, -np.inf)
        assert_same(ours, {"s": scores})

    def test_padding_is_ignored_and_input_is_kept(self, ours):
        scores = np.asfortranarray(np.random.default_rng(8).normal(size=(5, 6)))
        scores[4:], scores[:, 3:] = np.nan, np.inf
        scores.flags.writeable = False
        assert_allclose(ours(scores, 4, 3), np.pad(ours(scores[:4, :3]), ((0, 1), (0, 3))))

    @pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 3), (3, 0), (0, 0)])
    def test_empty_input(self, ours, shape):
        assert ours(np.empty(shape)).shape == shape

    def test_empty_matrix_in_a_batch(self, ours):
        assert ours(np.ones((2, 3, 3)), [0, 3], [2, 3]).sum(axis=(1, 2)).round(9).tolist() == [0, 3]

    @pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
    def test_unusable_scores_name_their_matrix(self, ours, value):
        scores = np.ones((3, 2, 2))
        scores[1, 0] = value
        with pytest.raises(ValueError, match="matrix 1 cannot"):
            ours(scores)

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            ({"s": np.ones(3)}, "2-dimensional or 3-dimensional"),
            ({"n1": [3]}, "one integer for each of the 2"),
            ({"n1": [1.5, 2]}, "one integer for each of the 2"),
            ({"n2": [3, 5]}, "between 0 and 4"),
            ({"n1": [-1, 2]}, "between 0 and 3"),
            ({"unmatch1": np.ones((2, 3))}, "together"),
            ({"unmatch1": np.ones((2, 3)), "unmatch2": np.ones((2, 3))}, r"shape \(2, 4\)"),
            ({"backend": "pytorch"}, "NumPy arrays"),
        ],
    )
    def test_bad_arguments(self, ours, arguments, message):
        with pytest.raises(ValueError, match=message):
            ours(**{"s": np.ones((2, 3, 4))} | arguments)

    def test_complex_scores(self, ours):
        with pytest.raises(TypeError, match="real numbers"):
            ours(np.ones((2, 2), complex))


@pytest.mark.parametrize(("name", "value"), [("tau", 0), ("tau", np.nan), ("max_iter", -1)])
def test_bad_sinkhorn_settings(name, value):
    with pytest.raises(ValueError, match=name):
        sinkhorn(np.ones((2, 2)), **{name: value})
