import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from benchmarks.structure_workloads import density, edge_set, tree_sample
from fastgm import structure as st


def all_rows(n_states):
    return np.array(list(itertools.product(*map(range, n_states))))


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_is_the_heaviest_and_its_likelihood_follows(seed):
    Y = np.random.default_rng(seed).integers([2, 3, 4, 2, 5, 15], size=(80, 6))
    information = st.mutual_information(Y)
    heaviest = nx.maximum_spanning_tree(nx.Graph(np.triu(information, 1))).size("weight")
    tree = st.chow_liu(Y, pseudocount=0)
    assert tree.graph.weights.sum() == pytest.approx(heaviest)
    assert tree.score(Y) == pytest.approx(heaviest - information.trace())


@pytest.mark.parametrize("options", [{}, {"penalty": "mml"}, {"pseudocount": 0}])
def test_samples_follow_probabilities_that_sum_to_one(options):
    Y = tree_sample(200, 4, 4)[0] % [2, 3, 4, 2]
    tree = st.chow_liu(Y, **options)
    probabilities = np.exp(tree.score_samples(all_rows([2, 3, 4, 2])))
    assert probabilities.sum() == pytest.approx(1)
    drawn = np.ravel_multi_index(tree.sample(100_000, random_state=0).T, (2, 3, 4, 2))
    np.testing.assert_allclose(np.bincount(drawn, minlength=48) / 1e5, probabilities, atol=0.004)


def test_finds_a_planted_tree():
    Y, edges = tree_sample(2000, 30, 4)
    assert edge_set(st.chow_liu(Y).graph.edges) == edge_set(edges)


def test_mml_leaves_independent_parts_apart():
    (left, edges), (right, more_edges) = tree_sample(1000, 6, 3), tree_sample(1000, 5, 2, seed=1)
    Y = np.column_stack((left, right, np.zeros(1000)))
    expected = edge_set(edges) | edge_set(np.add(more_edges, 6))
    assert edge_set(st.chow_liu(Y, penalty="mml").graph.edges) == expected
    assert st.chow_liu(Y).graph.n_edges == 11


@pytest.mark.parametrize(("name", "expected"), [("nltcs", -6.759045), ("plants", -16.524015)])
def test_public_log_likelihoods(data, name, expected):
    data("structure/density.zip")
    tree = st.chow_liu(density(name, "train"))
    assert tree.score(density(name, "test")) == pytest.approx(expected, abs=1e-6)


def test_column_order_does_not_matter():
    frame = pd.DataFrame(tree_sample(100, 4, 4)[0] % [2, 3, 4, 3], columns=list("abcd"))
    tree = st.chow_liu(frame)
    assert tree.graph.node_names == tuple("abcd")
    expected = pytest.approx(tree.score_samples(frame))
    assert tree.score_samples(frame[list("cadb")]) == expected
    assert st.chow_liu(frame[list("cadb")]).score_samples(frame) == expected


def test_constant_columns_and_unseen_categories():
    tree = st.chow_liu([["a", "x", 7], ["b", "y", 7]] * 10)
    assert tree.graph.n_nodes == 3
    assert set(tree.sample(500, random_state=0)[:, 2]) == {7}
    seen, *unseen = tree.score_samples([["a", "x", 7], ["c", "x", 7], ["a", "z", 7], ["a", "x", 8]])
    assert np.isfinite(unseen).all()
    assert max(unseen) < seen
    assert st.chow_liu([[1]]).sample(2).tolist() == [[1], [1]]


@pytest.mark.parametrize("penalty", [None, "mml"])
def test_missing_cells_are_summed_out(penalty):
    Y = tree_sample(300, 4, 3)[0].astype(float)
    Y[np.random.default_rng(0).random(Y.shape) < 0.3] = np.nan
    tree, rows = st.chow_liu(Y, penalty, missing="pairwise"), all_rows([3] * 4)
    probabilities = np.exp(tree.score_samples(rows))
    expected = [probabilities[((rows == row) | np.isnan(row)).all(axis=1)].sum() for row in Y]
    np.testing.assert_allclose(np.exp(tree.score_samples(Y)), expected)


def test_refuses():
    with pytest.raises(ValueError, match="penalty='bic'"):
        st.chow_liu([[0, 1]], penalty="bic")
    with pytest.raises(ValueError, match="pseudocount=-1"):
        st.chow_liu([[0, 1]], pseudocount=-1)
    with pytest.raises(ValueError, match="Column 0 has 3,000 categories"):
        st.chow_liu(np.arange(6000).reshape(-1, 2))
    with pytest.raises(ValueError, match="training data had 2"):
        st.chow_liu([[0, 1]]).score_samples([[0, 1, 1]])
