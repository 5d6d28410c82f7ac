import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from fastgm import GraphClassifier, GraphMixture, GraphModel
from tests.learner.samples import KINDS, answers, assert_identical, fit, planted_classes

# scikit-learn's other checks fit on tables of numbers, which are not lists of graphs.
CHECKS = [
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_estimators_unfitted",
    "check_get_params_invariance",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_parameters_default_constructible",
    "check_set_params",
    "check_valid_tag_types",
]


@pytest.fixture(scope="module")
def labelled():
    graphs, y = planted_classes(3, 15, 10)
    return graphs, np.array(["cat", "dog", "eel"])[y].tolist()


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("kind", KINDS)
def test_estimator_checks(kind, check):
    getattr(estimator_checks, check)(KINDS[kind].__name__, KINDS[kind]())


@pytest.mark.parametrize("kind", KINDS)
def test_a_clone_has_the_options_and_not_the_fit(kind, labelled):
    graphs, y = labelled
    options = {"n_nodes": 6, "prior": "jeffreys", "weight": ["weight"], "random_state": 5}
    estimator = fit(kind, graphs, y, **options)
    copy = clone(estimator)
    assert copy.get_params() == estimator.get_params() == KINDS[kind]().get_params() | options
    assert is_classifier(copy) == (kind == "classifier")
    for name in ("match", "score_samples", "score_against_noise", "predict_proba", "transform"):
        if hasattr(copy, name):
            with pytest.raises(NotFittedError):
                getattr(copy, name)(graphs)
    assert_identical(answers(copy.fit(graphs, y), graphs), answers(estimator, graphs))


@pytest.mark.parametrize("kind", KINDS)
def test_a_second_fit_forgets_the_first(kind, labelled):
    graphs, y = labelled
    again = fit(kind, planted_classes(seed=1)[0]).fit(graphs, y)
    assert_identical(answers(again, graphs), answers(fit(kind, graphs, y), graphs))


@pytest.mark.parametrize("kind", KINDS)
def test_pickling(kind, labelled):
    estimator, graphs = fit(kind, *labelled, verbose=True), labelled[0]
    copy = pickle.loads(pickle.dumps(estimator))
    assert_identical(answers(copy, graphs), answers(estimator, graphs))


def test_a_model_feeds_a_pipeline():
    graphs, _ = planted_classes(1, 90, 10)
    y = ["large" if graph.n_edges > 16 else "small" for graph in graphs]
    imputer = SimpleImputer(keep_empty_features=True)
    pipeline = make_pipeline(GraphModel(), imputer, LogisticRegression(max_iter=1000))
    assert cross_val_score(pipeline, graphs, y, cv=3).mean() > 0.7
    assert "node_0" in pipeline.fit(graphs, y)[:-1].get_feature_names_out()


@pytest.mark.parametrize("form", ["to_networkx", "to_scipy"])
def test_transform_gives_a_data_frame_on_request(form, labelled):
    graphs = [getattr(graph, form)() for graph in labelled[0][:15]]
    model = GraphModel().set_output(transform="pandas")
    frame = model.fit_transform(graphs)
    assert frame.columns.tolist() == model.get_feature_names_out().tolist()
    np.testing.assert_array_equal(frame, GraphModel().fit(graphs).transform(graphs))


def test_a_classifier_ends_a_pipeline(labelled):
    pipeline = make_pipeline(FunctionTransformer(list), GraphClassifier()).fit(*labelled)
    assert pipeline.classes_.tolist() == ["cat", "dog", "eel"]
    assert pipeline.score(*labelled) > 0.9


@pytest.mark.parametrize("form", ["Graph", "networkx", "sparse", "dense"])
def test_cross_validation(form, labelled):
    graphs, y = labelled
    convert = {
        "Graph": lambda graph: graph,
        "networkx": lambda graph: graph.to_networkx(),
        "sparse": lambda graph: graph.to_scipy(),
        "dense": lambda graph: graph.to_scipy().toarray(),
    }[form]
    assert cross_val_score(GraphClassifier(1), list(map(convert, graphs)), y, cv=3).mean() > 0.9


@pytest.mark.parametrize(
    ("scoring", "n_classes", "floor"),
    [
        ("neg_log_loss", 3, -0.5),
        ("roc_auc_ovr", 2, 0.9),
        ("roc_auc_ovr", 3, 0.9),
        ("roc_auc", 2, 0.9),
        ("top_k_accuracy", 3, 0.9),
    ],
)
def test_scorers_that_need_more_than_a_prediction(scoring, n_classes, floor, labelled):
    graphs, y = (part[: 15 * n_classes] for part in labelled)
    scores = cross_val_score(GraphClassifier(1), graphs, y, scoring=scoring, cv=3)
    assert scores.mean() > floor


def test_held_out_probabilities(labelled):
    probabilities = cross_val_predict(GraphClassifier(1), *labelled, cv=3, method="predict_proba")
    assert np.mean(probabilities.argmax(axis=1) == np.repeat([0, 1, 2], 15)) > 0.9


def test_a_grid_search_in_two_processes_equals_one_in_this(labelled):
    searches = [
        GridSearchCV(GraphClassifier(1), {"n_nodes": [0, "auto"]}, cv=3, n_jobs=n_jobs)
        for n_jobs in (1, 2)
    ]
    here, there = (search.fit(*labelled).cv_results_["mean_test_score"] for search in searches)
    np.testing.assert_array_equal(there, here)
    assert searches[1].best_params_ == {"n_nodes": "auto"}
    assert set(searches[1].predict(labelled[0])) == {"cat", "dog", "eel"}


def test_a_grid_search_without_classes_goes_by_the_held_out_likelihood():
    graphs, _ = planted_classes(2, 20, 10)
    mixed = [graph for pair in zip(graphs[:20], graphs[20:], strict=True) for graph in pair]
    search = GridSearchCV(GraphMixture(n_nodes=10), {"n_components": [1, 2]}, cv=2).fit(mixed)
    assert search.best_params_ == {"n_components": 2}
