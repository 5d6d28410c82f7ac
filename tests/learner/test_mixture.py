import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.metrics import adjusted_rand_score

from fastgm import GraphMixture
from tests.learner.samples import assert_sound, planted_classes, random_graphs


@pytest.fixture(scope="module")
def clustered():
    graphs, y = planted_classes(2, 45, 10)
    return GraphMixture().fit(graphs[25:]), graphs[25:], y[25:]


def test_planted_mixtures_are_recovered():
    right, agreement = [], []
    for seed, count in enumerate([2, 3, 4, 5] * 2 + [2, 3]):
        graphs, y = planted_classes(count, 30, 12, ["mesh", "dense"][seed // 5], seed)
        mixture = GraphMixture().fit(graphs)
        right.append(mixture.n_components_ == count)
        agreement.append(adjusted_rand_score(y, mixture.labels_))
    assert np.mean(right) >= 0.9
    assert np.mean(agreement) >= 0.98


@pytest.mark.parametrize("family", ["mesh", "dense"])
def test_one_planted_model_gives_one_component(family):
    for seed in range(3):
        assert GraphMixture().fit(planted_classes(1, 60, 12, family, seed)[0]).n_components_ == 1


def test_noise_gives_one_component():
    assert GraphMixture().fit(random_graphs(60, 5, seed=0)).n_components_ == 1


def test_the_attributes_describe_the_partition(clustered):
    mixture, graphs, y = clustered
    assert adjusted_rand_score(y, mixture.labels_) > 0.9
    counts = np.bincount(mixture.labels_)
    assert counts[0] > counts[1]
    np.testing.assert_allclose(mixture.weights_, counts / len(graphs))
    for number, model in enumerate(mixture.components_):
        sizes = np.array([graph.n_nodes for graph in graphs])[mixture.labels_ == number]
        assert [len(place) for place in model.correspondences_] == sizes.tolist()
    assert mixture.message_length_ < GraphMixture(1).fit(graphs).message_length_
    np.testing.assert_array_equal(GraphMixture().fit_predict(graphs), mixture.labels_)


def test_predictions_and_scores_come_from_the_components(clustered):
    mixture, graphs, _ = clustered
    predicted, scores = mixture.predict(graphs), mixture.score_samples(graphs)
    assert np.mean(predicted == mixture.labels_) > 0.95
    np.testing.assert_array_equal(mixture.predict_proba(graphs).argmax(axis=1), predicted)
    parts = np.column_stack([model.score_samples(graphs) for model in mixture.components_])
    # A component that is far behind gets only a quick match.
    assert np.mean(np.abs(scores - logsumexp(parts, axis=1, b=mixture.weights_)) < 0.01) > 0.9
    for graph, number, place in zip(graphs, predicted, mixture.match(graphs), strict=True):
        np.testing.assert_array_equal(place, mixture.components_[number].match([graph])[0])
    assert mixture.explain(graphs[0]).score == pytest.approx(parts[0, predicted[0]])


def test_samples_follow_the_weights(clustered):
    mixture = clustered[0]
    shares = np.bincount(mixture.predict(mixture.sample(400, random_state=0)[0])) / 400
    np.testing.assert_allclose(shares, mixture.weights_, atol=0.09)


@pytest.mark.parametrize("count", [1, 2, 5, 12])
def test_an_integer_fixes_the_count(count):
    graphs, _ = planted_classes(3, 4)
    mixture = GraphMixture(count).fit(graphs)
    assert mixture.n_components_ == len(set(mixture.labels_)) == count
    assert_sound(mixture, graphs)


def test_as_many_components_as_identical_graphs():
    graphs = planted_classes(1, 1)[0] * 4
    assert sorted(GraphMixture(4).fit_predict(graphs)) == [0, 1, 2, 3]


@pytest.mark.parametrize("count", [0, 7, 1.5, True, "many"])
def test_a_wrong_count_is_named(count):
    with pytest.raises(ValueError, match="n_components"):
        GraphMixture(count).fit(planted_classes(2, 3)[0])
