"""What must not change a result: node order, units, and the number of threads."""

import numpy as np
import pytest

from fastgm import GraphModel
from fastgm.datasets import FAMILIES, alignment_f1, make_planted
from tests.learner.samples import (
    KINDS,
    MATCHERS,
    PRIORS,
    ROLES,
    answers,
    assert_identical,
    attributed,
    changed,
    fit,
    models_of,
    planted_classes,
)
from tests.naive import shuffled


@pytest.mark.parametrize("matcher", MATCHERS)
@pytest.mark.parametrize("family", FAMILIES)
def test_a_match_follows_a_relabelling(family, matcher):
    rng = np.random.default_rng(0)
    graphs, _, model = make_planted(family, 10, 50, rng)
    model.set_params(matcher=matcher)
    others, olds = zip(*(shuffled(graph, rng) for graph in graphs), strict=True)
    agree = []
    for graph, other, old, place, moved in zip(
        graphs, others, olds, model.match(graphs), model.match(others), strict=True
    ):
        expected = model.log_likelihood(graph, place)
        assert model.log_likelihood(other, place[old]) == pytest.approx(expected, abs=1e-9)
        agree.append(model.log_likelihood(other, moved) == pytest.approx(expected, abs=1e-9))
    assert np.mean(agree) >= 0.9


@pytest.mark.parametrize("prior", PRIORS)
def test_a_fit_follows_a_relabelling(prior):
    rng, (graphs, _) = np.random.default_rng(0), attributed(ROLES, 30)
    others, olds = zip(*(shuffled(graph, rng) for graph in graphs), strict=True)
    first, second = (GraphModel(7, prior=prior).fit(sample) for sample in (graphs, others))
    moved = [place[old] for place, old in zip(first.correspondences_, olds, strict=True)]
    assert alignment_f1(moved, second.correspondences_) == 1
    assert second.message_length_ == pytest.approx(first.message_length_)


@pytest.mark.parametrize(("scale", "offset"), [(1e-8, 0), (1e8, 0), (1, 1e9), (-3, 2)])
@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_units_of_weights_change_nothing_else(kind, prior, scale, offset):
    counts = [24] if kind == "model" else [24, 16]  # unequal, so that components keep their order
    graphs = [g for n in counts for g in attributed(("weights",), n, 9, seed=n)[0]]
    y = np.repeat(counts, counts)
    others = [changed(graph, weights=graph.weights * scale + offset) for graph in graphs]
    first, second = (fit(kind, sample, y, prior=prior) for sample in (graphs, others))
    for one, other in zip(models_of(first), models_of(second), strict=True):
        assert one.n_nodes_ == other.n_nodes_
        assert alignment_f1(one.correspondences_, other.correspondences_) == 1
        means = (other.weight_mean_ - offset) / scale
        np.testing.assert_allclose(np.sort(means, None), np.sort(one.weight_mean_, None), atol=1e-5)
    jacobian = np.log(abs(scale)) * np.array([graph.n_edges for graph in graphs])
    # The model's nodes may come in another order, and then the search may end elsewhere.
    for change in (
        second.score_samples(others) + jacobian - first.score_samples(graphs),
        second.score_against_noise(others) - first.score_against_noise(graphs),
    ):
        assert np.mean(np.abs(change) < 1e-3) >= 0.9


@pytest.mark.parametrize("kind", ["model", "classifier"])
def test_rounding_does_not_decide_between_equally_good_fits(kind):
    for seed in range(8):
        graphs, _ = planted_classes(1 if kind == "model" else 2, 20, seed=seed)
        first = fit(kind, graphs)
        for scale, offset in ((1e-8, 0), (1e8, 0), (1, 1e9)):
            second = fit(kind, [changed(g, weights=g.weights * scale + offset) for g in graphs])
            for one, other in zip(models_of(first), models_of(second), strict=True):
                assert alignment_f1(one.correspondences_, other.correspondences_) == 1


def test_each_feature_has_its_own_units():
    graphs, _ = attributed(("node_features",), columns=2)
    scale, offset = np.array([1e-8, 1e3]), np.array([0, 1e9])
    others = [changed(g, node_features=g.node_features * scale + offset) for g in graphs]
    first, second = GraphModel().fit(graphs), GraphModel().fit(others)
    mean, variance = (second.node_feature_mean_ - offset) / scale, second.node_feature_var_
    for found, expected in (
        (mean, first.node_feature_mean_),
        (variance / scale**2, first.node_feature_var_),
    ):
        np.testing.assert_allclose(np.sort(found, axis=0), np.sort(expected, axis=0), atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in KINDS),
        ("model", {"prior": "jeffreys"}),
        ("model", {"matcher": "graduated"}),
    ],
    ids=str,
)
def test_threads_give_identical_results(kind, options):
    # Small batches stay on one thread, so these are large. Trees leave the search much to chance.
    if kind == "model":
        graphs, y = planted_classes(1, 30 if "matcher" in options else 400, 25, "tree")
    else:
        graphs, y = planted_classes(2, 70, 20, "tree")
    expected = answers(fit(kind, graphs, y, n_jobs=1, **options), graphs)
    for n_jobs in (2, 5):
        assert_identical(answers(fit(kind, graphs, y, n_jobs=n_jobs, **options), graphs), expected)


@pytest.mark.parametrize("seeded", [int, np.random.default_rng, np.random.RandomState])
@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_fixes_the_fit_and_the_samples(kind, seeded):
    graphs, _ = planted_classes(family="tree")
    first, second = (fit(kind, graphs, random_state=seeded(3)) for _ in range(2))
    assert_identical(answers(first, graphs), answers(second, graphs))
    drawn = [np.concatenate(first.sample(5, seeded(seed))[1]).tolist() for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]
