import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

from fastgm import Graph, GraphClassifier
from tests.learner.samples import PRIORS, assert_sound, planted_classes


@pytest.mark.parametrize("prior", PRIORS)
def test_planted_classes_are_told_apart(prior):
    graphs, y = planted_classes(4, 50, 10)
    classifier = GraphClassifier(prior=prior).fit(graphs[::2], y[::2])
    assert classifier.score(graphs[1::2], y[1::2]) >= 0.97
    assert [mixture.n_components_ for mixture in classifier.models_] == [1] * 4
    probabilities = classifier.predict_proba(graphs)
    np.testing.assert_allclose(np.exp(classifier.predict_log_proba(graphs)), probabilities)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), classifier.predict(graphs))


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series])
@pytest.mark.parametrize("names", [("wolf", "bear"), (10, -1), (True, False)], ids=str)
def test_the_callers_classes_come_back(names, wrap):
    graphs, y = planted_classes(2, 18, 12)
    graphs, y = graphs[6:], [names[number] for number in y[6:]]
    classifier = GraphClassifier().fit(graphs, wrap(y))
    assert classifier.classes_.tolist() == sorted(names)
    assert classifier.class_prior_.tolist() == [0.6, 0.4]
    assert [len(mixture.labels_) for mixture in classifier.models_] == [18, 12]
    assert classifier.predict(graphs).tolist() == y


def test_a_class_of_two_archetypes_gets_two_components():
    graphs, y = planted_classes(3, 30, 12)
    classifier = GraphClassifier().fit(graphs, y == 2)
    assert [mixture.n_components_ for mixture in classifier.models_] == [2, 1]
    single = GraphClassifier(1).fit(graphs, y == 2)
    assert [mixture.n_components_ for mixture in single.models_] == [1, 1]


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("counts", [(1, 1), (2, 2), (3, 3), (1, 20), (3, 20), (1, 2, 5)], ids=str)
def test_tiny_classes(counts, prior):
    graphs, y = planted_classes(len(counts), 20, 12)
    kept = [20 * number + index for number, count in enumerate(counts) for index in range(count)]
    training = [graphs[index] for index in kept]
    classifier = GraphClassifier(prior=prior, calibrate=True).fit(training, y[kept])
    assert classifier.score(training, y[kept]) == 1
    assert_sound(classifier, graphs)


def test_one_class():
    graphs, _ = planted_classes()
    classifier = GraphClassifier().fit(graphs[:15], ["only"] * 15)
    assert classifier.predict(graphs).tolist() == ["only"] * 30
    np.testing.assert_array_equal(classifier.predict_proba(graphs), np.ones((30, 1)))


def test_without_calibration_it_is_bayes_rule():
    graphs, _ = planted_classes(1, 70)
    classifier = GraphClassifier(calibrate=False).fit(graphs[:50], [0] * 30 + [1] * 20)
    scores = np.column_stack([mixture.score_samples(graphs[50:]) for mixture in classifier.models_])
    expected = softmax(scores + np.log([0.6, 0.4]), axis=1)
    assert np.median(np.abs(classifier.predict_proba(graphs[50:]) - expected)) < 1e-9


def test_classes_that_do_not_differ_get_modest_probabilities():
    graphs, y = planted_classes(1, 260, 12)[0], np.arange(260) % 2
    raw, calibrated = (
        GraphClassifier(calibrate=calibrate).fit(graphs[:60], y[:60]).predict_proba(graphs[60:])
        for calibrate in (False, "auto")
    )
    assert calibrated.max(axis=1).mean() < 0.7 < raw.max(axis=1).mean()
    assert log_loss(y[60:], calibrated) < 0.85 < log_loss(y[60:], raw)


def test_confidence_matches_accuracy_where_attributes_are_not_independent():
    # One noisy number a graph, repeated on every edge, counts many times over in the raw scores.
    rng, y = np.random.default_rng(0), np.arange(1000) % 2
    path = [(h, h + 1) for h in range(6)]
    graphs = [Graph(7, path, 10 * np.arange(6) + rng.normal(1.5 * number)) for number in y]
    classifier = GraphClassifier(1).fit(graphs[:300], y[:300])
    probabilities = classifier.predict_proba(graphs[300:])
    accuracy = np.mean(probabilities.argmax(axis=1) == y[300:])
    assert accuracy > 0.7
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y"),
        ([0, 1, 1], "4 graphs but 3 classes"),
        (["a", None, "b", "b"], "graph 1 is missing"),
        ([0, 0, np.nan, 1], "graph 2 is missing"),
        (["a", "a", np.nan, "b"], "graph 2 is missing"),
        (pd.Series(["a", "a", None, "b"], dtype="string"), "graph 2 is missing"),
        ([0.5, 1.5, 2.5, 3.5], "continuous"),
    ],
)
def test_wrong_classes_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        GraphClassifier().fit(planted_classes(2, 2)[0], y)
