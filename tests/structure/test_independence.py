import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, chi2_contingency
from scipy.stats.contingency import crosstab
from sklearn.metrics import mutual_info_score

from fastgm import structure as st


def scipy_test(Y, i, j, given, test):
    statistic = dof = 0
    strata = np.unique(Y[:, given], axis=0, return_inverse=True)[1] if given else np.zeros(len(Y))
    for stratum in np.unique(strata):
        rows = Y[strata == stratum]
        table = crosstab(rows[:, i], rows[:, j]).count
        result = chi2_contingency(table, correction=False, lambda_={"g": 0, "chi2": 1}[test])
        statistic, dof = statistic + result.statistic, dof + result.dof
    return statistic, dof, chi2.sf(statistic, dof) if dof else 1.0


@pytest.mark.parametrize("n_rows", [1, 63, 64, 1000])
def test_mutual_information_equals_scikit_learn(n_rows):
    rng = np.random.default_rng(n_rows)
    Y = rng.integers([1, 2, 3, 12, 13, 128, 256, 700], size=(n_rows, 8))
    Y[:, 2] = np.where(rng.random(n_rows) < 0.6, Y[:, 3] % 3, Y[:, 2])
    expected = [[mutual_info_score(first, second) for second in Y.T] for first in Y.T]
    np.testing.assert_allclose(st.mutual_information(Y), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("n_states", [255, 256, 257])
def test_codes_at_the_edge_of_a_byte(n_states):
    values = np.roll(np.arange(n_states), -128).repeat(2)
    Y = np.column_stack((values, values % 2))
    expected = [np.log(n_states), mutual_info_score(*Y.T)]
    assert st.mutual_information(Y)[0] == pytest.approx(expected)
    holed = np.vstack((Y, [np.nan, 0]))
    assert st.mutual_information(holed, missing="pairwise")[0] == pytest.approx(expected)


@pytest.mark.parametrize("test", ["g", "chi2"])
@pytest.mark.parametrize("given", [[], [2], [2, 3], [4, 2, 3]])
def test_statistics_equal_scipy_by_stratum(test, given):
    Y = np.random.default_rng(0).integers([3, 5, 2, 6, 40], size=(400, 5))
    assert st.independence_test(Y, 0, 1, given, test) == pytest.approx(
        scipy_test(Y, 0, 1, given, test)
    )


@pytest.mark.parametrize("test", ["g", "chi2"])
@pytest.mark.parametrize("given", [(), (2,)])
def test_false_rejections_are_near_the_level(test, given):
    rng = np.random.default_rng(0)
    rejected = []
    for _ in range(4000):
        Y = rng.integers(3, size=(3000, 3))
        if given:
            Y[:, :2] = np.where(rng.random((3000, 2)) < 0.3, Y[:, 2:], Y[:, :2])
        rejected.append(st.independence_test(Y, 0, 1, given, test).pvalue < 0.05)
    assert 0.04 <= np.mean(rejected) <= 0.06


@pytest.mark.parametrize("test", ["g", "chi2"])
def test_no_degrees_of_freedom(test):
    Y = np.array([[0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 0, 1]]).T
    assert st.independence_test(Y, 0, 1, [2], test) == (0, 0, 1)


@pytest.mark.parametrize("n_columns", [9, 30])
def test_memory_follows_the_rows(n_columns):
    rng = np.random.default_rng(0)
    Y = rng.integers(20, size=(100, n_columns)).repeat(20, axis=0)
    Y[:, :2] = rng.integers(20, size=(2000, 2))
    given = list(range(2, n_columns))
    expected = pytest.approx(scipy_test(Y, 0, 1, given, "g"))
    assert st.independence_test(Y, 0, 1, given) == expected
    tracemalloc.start()
    st.independence_test(Y, 0, 1, given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * Y.nbytes


@pytest.mark.parametrize("n_states", [3, 15, 90])
def test_pairwise_uses_the_complete_rows(n_states):
    rng = np.random.default_rng(0)
    Y = rng.integers(n_states, size=(500, 4)).astype(float)
    Y[:, :3][rng.random((500, 3)) < 0.2] = np.nan
    information = st.mutual_information(Y, missing="pairwise")
    for i, j in np.ndindex(4, 4):
        rows = Y[~np.isnan(Y[:, [i, j]]).any(axis=1)]
        expected = mutual_info_score(rows[:, i].astype(int), rows[:, j].astype(int))
        assert information[i, j] == pytest.approx(expected, abs=1e-12)
    complete = Y[~np.isnan(Y).any(axis=1)]
    result = st.independence_test(Y, 0, 3, [1, 2], missing="pairwise")
    assert result == pytest.approx(scipy_test(complete, 0, 3, [1, 2], "g"))


def test_columns_with_no_rows_in_common():
    Y = [[0, None], [1, None], [None, 0], [None, 1]]
    assert st.independence_test(Y, 0, 1, missing="pairwise") == (0, 0, 1)
    assert st.mutual_information(Y, missing="pairwise")[0, 1] == 0


def test_columns_by_name_and_only_those_are_read():
    Y = np.random.default_rng(0).integers(2, size=(50, 3))
    frame = pd.DataFrame(Y, columns=["rain", "wet", "season"]).assign(height=0.5)
    expected = st.independence_test(Y, 0, 1, [2])
    assert st.independence_test(frame, "rain", "wet", "season") == expected
    assert st.independence_test(frame, 0, "wet", {2}) == expected
    assert st.independence_test(pd.DataFrame(Y, columns=[2, 0, 1]), 2, 0, 1) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, 0), "different columns"),
        ((0, 1, [1]), "different columns"),
        ((0, 3), "no column 3"),
        ((0, "x"), "no column 'x'"),
        ((0, 1, (), "fisher"), "test='fisher'"),
    ],
)
def test_refuses(arguments, message):
    with pytest.raises(ValueError, match=message):
        st.independence_test(np.eye(3), *arguments)


def test_too_many_columns():
    with pytest.raises(ValueError, match="limit is 10,000"):
        st.mutual_information(np.zeros((2, 10_001), int))
