"""Planted models are found again, and noise is not mistaken for one."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fastgm import GraphModel
from fastgm.datasets import FAMILIES, alignment_f1, make_planted, planted_model
from tests.learner.samples import KINDS, fit, planted_classes, random_graphs


@pytest.mark.parametrize(("family", "floor"), [("mesh", 0.97), ("dense", 0.97), ("complete", 0.93)])
def test_the_size_and_the_alignment_are_recovered(family, floor):
    exact, f1 = [], []
    for seed, n in enumerate([*range(10, 21)] * 3):
        graphs, truth, _ = make_planted(family, n, 50, seed)
        model = GraphModel().fit(graphs)
        exact.append(model.n_nodes_ == n)
        f1.append(alignment_f1(truth, model.correspondences_))
    assert np.mean(exact) >= 0.9
    assert np.mean(f1) >= floor


@pytest.mark.parametrize("options", [{"prior": "jeffreys"}, {"matcher": "graduated"}], ids=str)
def test_the_papers_estimator_and_matcher_align_meshes(options):
    f1 = []
    for seed in range(5):
        graphs, truth, _ = make_planted("mesh", 12, 50, seed)
        f1.append(alignment_f1(truth, GraphModel(**options).fit(graphs).correspondences_))
    assert np.mean(f1) >= 0.93


def test_the_parameters_are_recovered():
    graphs, truth, planted = make_planted("dense", 10, 600, random_state=0)
    model = GraphModel().fit(graphs)
    assert model.n_nodes_ == 10
    votes = np.zeros((11, 11))
    np.add.at(votes, (np.concatenate(truth), np.concatenate(model.correspondences_)), 1)
    same = votes[:10].argmax(axis=1)
    pairs, likely = np.ix_(same, same), planted.edge_prob_ > 0.5
    np.testing.assert_allclose(model.node_prob_[same], planted.node_prob_, atol=0.07)
    np.testing.assert_allclose(model.edge_prob_[pairs], planted.edge_prob_, atol=0.07)
    for name, tolerance in (("weight_mean_", 0.05), ("weight_var_", 0.35)):
        found, expected = getattr(model, name)[pairs], getattr(planted, name)
        np.testing.assert_allclose(found[likely], expected[likely], rtol=tolerance)
    assert model.external_prob_ == pytest.approx(planted.external_prob_, abs=0.06)


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("mean_size", [3, 8])
def test_random_graphs_have_no_archetype(mean_size, weighted):
    for seed in range(5):
        assert GraphModel().fit(random_graphs(60, mean_size, seed, weighted)).n_nodes_ <= 1


@pytest.mark.parametrize("kind", KINDS)
def test_odd_graphs_of_any_size_have_a_low_score_against_noise(kind):
    graphs, y = planted_classes(1 if kind == "model" else 2, 60, 12)
    estimator = fit(kind, graphs[::2], y[::2])
    odd = [g for n in (3, 6, 12, 24) for g in make_planted("mesh", n, 10, n).graphs]
    normal, odd = map(estimator.score_against_noise, (graphs[1::2], odd))
    assert roc_auc_score([1] * len(normal) + [0] * len(odd), [*normal, *odd]) > 0.98
    assert np.median(normal) > 0 > np.median(odd)


def test_a_model_of_no_nodes_is_the_noise_that_oddness_is_measured_from():
    graphs = random_graphs(60, 5, seed=0)
    np.testing.assert_allclose(GraphModel(0).fit(graphs).decision_function(graphs), 0, atol=1e-9)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_planted_model_has_its_familys_edges(family):
    n_edges = (planted_model(family, 20, random_state=0).edge_prob_ > 0.5).sum() // 2
    low, high = {"tree": (19, 19), "mesh": (37, 54), "dense": (65, 125)}.get(family, (190, 190))
    assert low <= n_edges <= high


def test_alignment_f1_counts_pairs_of_nodes():
    truth = [np.array([0, 1]), np.array([0, 1]), np.array([0, -1])]  # four pairs
    found = [np.array([7, 3]), np.array([7, -1]), np.array([-1, 3])]  # two, and one is right
    assert alignment_f1(truth, found) == pytest.approx(2 * 1 / (4 + 2))
