import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from benchmarks.structure_workloads import edge_f1, multilabel, planted_crf
from fastgm import structure as st
from fastgm.structure import crf
from fastgm.structure.pseudolikelihood import Layout, Objective, Rows


def mixed_sample(n_rows=400):
    X, Y, _ = planted_crf(n_rows, n_labels=5, n_states=4, n_features=3)
    return X * [1, 100, 0.01] + 50, Y % [2, 3, 4, 2, 3]


def scores_of_all_labellings(model, X):
    labellings = np.array(list(itertools.product(*(range(len(c)) for c in model.classes_))))
    scores = np.zeros((len(X), len(labellings)))
    for states, coef, intercept in zip(labellings.T, model.coef_, model.intercept_, strict=True):
        scores += (X @ coef.T + intercept)[:, states]
    for (i, j), table in zip(model.graph_.edges, model.tables_, strict=True):
        scores += table[labellings[:, i], labellings[:, j]]
    named = [classes[states] for classes, states in zip(model.classes_, labellings.T, strict=True)]
    return np.column_stack(named), scores


@pytest.mark.parametrize("seed", range(2))
def test_finds_planted_edges(seed):
    X, Y, edges = planted_crf(5000, seed=seed)
    assert edge_f1(st.SparseCRF().fit(X, Y).graph_.edges, edges) >= 0.95


def test_labels_that_share_only_features_get_no_edge():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 2))
    Y = 2 * X[:, :1] + rng.logistic(size=(2000, 6)) > 0
    assert st.pc_skeleton(Y).graph.n_edges > 5
    assert st.SparseCRF().fit(X, Y).graph_.n_edges == 0


@pytest.mark.parametrize(("name", "floor"), [("emotions", 0.29), ("yeast", 0.20)])
def test_public_exact_match(data, name, floor):
    data("structure/multilabel.zip")
    model = st.SparseCRF().fit(*multilabel(name, "train"))
    assert model.score(*multilabel(name, "test")) >= floor


def test_only_the_group_penalty_keeps_whole_tables():
    X, Y, _ = planted_crf(1000, n_labels=8)
    grouped, plain = (st.SparseCRF(0.03, penalty).fit(X, Y) for penalty in ("group", "l1"))
    assert 0 < grouped.graph_.n_edges < 28
    assert np.all(grouped.tables_)
    assert not np.all(plain.tables_)


def test_without_edges_it_is_logistic_regression():
    X, Y = mixed_sample()
    model = st.SparseCRF(alpha=10, ridge=4).fit(X, Y)
    peer = LogisticRegression(C=1 / 4, tol=1e-8).fit(scale(X), Y[:, 2])
    assert model.graph_.n_edges == 0
    ours = log_softmax(X @ model.coef_[2].T + model.intercept_[2], axis=1)
    expected = peer.predict_log_proba(scale(X))[:, model.classes_[2]]
    np.testing.assert_allclose(np.exp(ours), np.exp(expected), atol=0.005)


@pytest.mark.parametrize("grouped", [True, False])
def test_no_nearby_weights_have_a_lower_objective(grouped):
    rng = np.random.default_rng(0)
    X, Y = mixed_sample()
    features, layout = np.column_stack((np.ones(len(X)), scale(X))), Layout(Y.max(axis=0) + 1)
    indicators = np.hstack([np.eye(k)[y] for k, y in zip(layout.n_states, Y.T, strict=True)])
    inputs = np.hstack((indicators - indicators.mean(axis=0), features))
    states = [np.flatnonzero(layout.label_of == label) for label in range(5)]

    def naive(weights):
        logits = inputs @ weights.T
        value = -sum((log_softmax(logits[:, s], axis=1) * indicators[:, s]).sum() for s in states)
        value = (value + 0.25 * np.square(weights).sum()) / len(X)
        for first, second in itertools.combinations(states, 2):
            table = weights[np.ix_(first, second)]
            charge = np.sqrt((len(first) - 1) * (len(second) - 1))
            value += 0.02 * (charge * np.linalg.norm(table) if grouped else np.abs(table).sum())
        return value

    objective = Objective(Rows(layout, features, Y.T, indicators.mean(axis=0)), 0.5, grouped, 1e-4)
    best = objective.minimise(objective.zeros(), 0.02, objective.any_edge)
    assert best[:, :14].any()
    for row, column in np.ndindex(best.shape):
        if column >= 14 or objective.any_edge[row, column]:
            nudge = np.zeros_like(best)
            nudge[row, column] = rng.choice([-0.01, 0.01])
            nudge[:, :14] += nudge[:, :14].T
            assert naive(best + nudge) >= naive(best) - 1e-7


@pytest.mark.parametrize("alpha", [0, 0.03])
def test_predictions_are_the_best_labellings(alpha):
    X, Y = mixed_sample()
    model = st.SparseCRF(alpha).fit(X, Y)
    labellings, scores = scores_of_all_labellings(model, X)
    np.testing.assert_array_equal(model.predict(X), labellings[scores.argmax(axis=1)])
    assert model.score(X, Y) == (model.predict(X) == Y).all(axis=1).mean()


def test_local_search_ends_where_no_single_change_gains(monkeypatch):
    X, Y = mixed_sample()
    model = st.SparseCRF(alpha=0).fit(X, Y)
    monkeypatch.setattr(crf, "LABEL_BUDGET", 0.0)
    labellings, scores = scores_of_all_labellings(model, X)
    changes = (model.predict(X)[:, None] != labellings).sum(axis=2)
    best_nearby = np.where(changes <= 1, scores, -np.inf).max(axis=1)
    np.testing.assert_array_equal(scores[changes == 0], best_nearby)


def test_frames_constants_and_the_estimator_protocol():
    X, Y = mixed_sample(100)
    X = pd.DataFrame(X, columns=list("uvw")).assign(same=0.1)
    Y = pd.DataFrame({"a": np.array(["x", "y"])[Y[:, 0]], "b": Y[:, 0] == 1, "c": 7})
    model = clone(st.SparseCRF()).fit(X, Y)
    assert list(model.graph_.to_networkx().edges) == [("a", "b")]
    assert set(map(tuple, model.predict(X))) == {("x", False, 7), ("y", True, 7)}
    assert pickle.loads(pickle.dumps(model)).score(X, Y[["c", "b", "a"]]) == model.score(X, Y)
    assert st.SparseCRF().fit([[0], [1]], [[0], [1]]).predict([[5]]).shape == (1, 1)


def test_refuses():
    X, Y = mixed_sample(20)
    for options in {"alpha": -1}, {"alpha": "cv"}, {"penalty": "l2"}, {"ridge": 0}:
        with pytest.raises(ValueError, match=f"{next(iter(options))}="):
            st.SparseCRF(**options).fit(X, Y)
    with pytest.raises(ValueError, match="X has 19 rows"):
        st.SparseCRF().fit(X[1:], Y)
    with pytest.raises(ValueError, match="NaN"):
        st.SparseCRF().fit(X * np.nan, Y)
    with pytest.raises(ValueError, match="200 categories"):
        st.SparseCRF().fit(np.ones((200, 1)), np.arange(200)[:, None])
    with pytest.raises(NotFittedError):
        st.SparseCRF().predict(X)
