"""A conditional random field whose graph is learned with its weights."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from fastgm.checks import check_choice, check_size
from fastgm.kernels.structure.labelling import Field, best_labels
from fastgm.structure.alternation import LABEL_BUDGET
from fastgm.structure.categories import encode, refuse_many_states
from fastgm.structure.pseudolikelihood import Layout, Objective, Rows

MAX_STATES = 100  # of one label
MAX_TOTAL_STATES = 2_000
_N_FOLDS = 5
_ENOUGH_VALIDATION_ROWS = 2_000
# Both searches run from strong to weak, and stop when validation has not gained for a while.
_RIDGES = 10_000 * 0.4 ** np.arange(16)
_ALPHA_SHARES = 0.7 ** np.arange(25)
_PATIENCE = 3
_SEARCH_TOLERANCE, _FINAL_TOLERANCE = 3e-3, 3e-4
_ROWS_PER_CALL = 100


class SparseCRF(BaseEstimator):
    """Predict several categorical labels from features, and learn which labels interact.

    The score of labels y is the sum of ``coef_[i][y[i]] @ x + intercept_[i][y[i]]`` over the
    labels, plus that of ``tables_[e][y[i], y[j]]`` over the edges. Training maximises the
    pseudolikelihood. The penalty chooses the edges; their tables are then refitted without it.

    Parameters
    ----------
    alpha : "auto" or float
        The penalty on the pair tables, against the mean loss of a row. Larger values leave fewer
        edges. "auto" takes the largest whose validation loss is within one standard error of the
        best.
    penalty : {"group", "l1"}
        "group" charges each table's norm, and so removes whole edges. "l1" charges each entry,
        and an edge goes only when all its entries have gone.
    ridge : "auto" or float
        The precision of a Gaussian prior on the weights of the standardised features.
    random_state : int
        Seeds the split into validation folds.

    Attributes
    ----------
    graph_ : Graph
        The nodes are the columns of Y, and the weights are the norms of the tables.
    classes_, coef_, intercept_ : lists with one array for each column of Y
    tables_ : list with one array for each edge of `graph_`
    alpha_, ridge_ : float

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(500, 3))
    >>> Y = X + rng.logistic(size=(500, 3)) > 0
    >>> Y[:300, 2] = Y[:300, 0]
    >>> SparseCRF().fit(X, Y).graph_.edges.tolist()
    [[0, 2]]
    """

    def __init__(
        self,
        alpha: float | str = "auto",
        penalty: str = "group",
        *,
        ridge: float | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.penalty = penalty
        self.ridge = ridge
        self.random_state = random_state

    def fit(self, X: Any, Y: Any) -> "SparseCRF":
        """Learn from real features (n_rows, n_features) and categories (n_rows, n_labels)."""
        check_choice("penalty", self.penalty, ("group", "l1"))
        if self.alpha != "auto":
            check_size("alpha", self.alpha)
        if self.ridge != "auto":
            check_size("ridge", self.ridge, zero=False)
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        self._schema, columns = encode(Y)
        _check_rows(X, columns.codes)
        refuse_many_states(self._schema, MAX_STATES)
        if columns.n_states.sum() > MAX_TOTAL_STATES:
            raise ValueError(
                f"The columns of Y have {columns.n_states.sum():,} categories in all, and the "
                f"limit is {MAX_TOTAL_STATES:,}: drop columns, or merge rare categories."
            )
        layout = Layout(columns.n_states)
        frequencies = np.concatenate([np.bincount(codes) for codes in columns.codes]) / len(X)
        centre, basis = X.mean(axis=0), _principal_axes(X)
        features = np.column_stack((np.ones(len(X)), (X - centre) @ basis))

        def rows(chosen: Any) -> Rows:
            return Rows(layout, features[chosen], columns.codes[:, chosen], frequencies)

        searching = "auto" in (self.alpha, self.ridge)
        folds = [(rows(~held), rows(held)) for held in self._held_out(len(X)) if searching]
        self.ridge_ = self._choose_ridge(folds) if self.ridge == "auto" else float(self.ridge)
        objective = self._objective(rows(slice(None)), self.ridge_, _FINAL_TOLERANCE)
        edgeless = objective.minimise(objective.zeros(), 0.0, False)
        if self.alpha == "auto":
            alphas = 1.01 * objective.largest_alpha(edgeless) * _ALPHA_SHARES
            self.alpha_ = self._choose_alpha(folds, alphas)
        else:
            self.alpha_ = float(self.alpha)
        weights = next(_path(objective, [self.alpha_], edgeless))
        self._store(weights, layout, frequencies, centre, basis)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The most probable row of labels for each row of features."""
        codes = self._predict_codes(X)
        return self._schema.decode(codes)

    def score(self, X: Any, Y: Any) -> float:
        """Exact-match accuracy: the share of rows in which every label is right."""
        predicted, true = self._predict_codes(X), self._schema.recode(Y)
        _check_rows(predicted.T, true)
        return float((predicted == true).all(axis=0).mean())

    def _objective(
        self, rows: Rows, ridge: float, tolerance: float = _SEARCH_TOLERANCE
    ) -> Objective:
        return Objective(rows, ridge, self.penalty == "group", tolerance)

    def _held_out(self, n_rows: int) -> list[np.ndarray]:
        """Masks of the folds, of which a large sample needs only some."""
        fold = np.random.default_rng(self.random_state).permutation(n_rows) % _N_FOLDS
        n_used = min(_N_FOLDS, n_rows, -(-_ENOUGH_VALIDATION_ROWS * _N_FOLDS // n_rows))
        return [fold == index for index in range(n_used)]

    def _choose_ridge(self, folds: list[tuple[Rows, Rows]]) -> float:
        def fits(rows: Rows) -> Iterator[np.ndarray]:
            weights = None
            for ridge in _RIDGES:
                objective = self._objective(rows, ridge)
                start = objective.zeros() if weights is None else weights
                yield (weights := objective.minimise(start, 0.0, False))

        losses = _validate([(fits(training), held) for training, held in folds])
        return float(_RIDGES[losses.mean(axis=1).argmin()])

    def _choose_alpha(self, folds: list[tuple[Rows, Rows]], alphas: np.ndarray) -> float:
        objectives = [(self._objective(training, self.ridge_), held) for training, held in folds]
        losses = _validate([(_path(each, alphas, each.zeros()), held) for each, held in objectives])
        excess = losses - losses[losses.mean(axis=1).argmin()]
        near_best = excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(excess.shape[1])
        return float(alphas[near_best.argmax()])

    def _store(
        self,
        weights: np.ndarray,
        layout: Layout,
        frequencies: np.ndarray,
        centre: np.ndarray,
        basis: np.ndarray,
    ) -> None:
        """Undo the centring and the rotation, and cut the weights into labels and edges."""
        tables, intercept, rotated = np.split(weights, [len(weights), len(weights) + 1], axis=1)
        coef, cuts = rotated @ basis.T, layout.starts[1:]
        self._mean_field = np.split(tables @ frequencies, cuts)
        self.classes_ = self._schema.categories
        self.coef_ = np.split(coef, cuts)
        self.intercept_ = np.split(intercept[:, 0] - coef @ centre - tables @ frequencies, cuts)
        norms = layout.table_norms(weights)
        edges = np.argwhere(np.triu(norms) > 0)
        self.graph_ = self._schema.graph(edges, norms[*edges.T])
        states = np.split(np.arange(len(weights)), cuts)
        self.tables_ = [tables[np.ix_(states[i], states[j])] for i, j in edges]

    def _predict_codes(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        n_states = np.array([len(classes) for classes in self.classes_])
        width = n_states.max()
        tables = np.zeros((len(self.tables_), width, width))
        for padded, table in zip(tables, self.tables_, strict=True):
            padded[: table.shape[0], : table.shape[1]] = table
        field = Field(n_states, self.graph_.edges.copy(), tables)
        real = np.arange(width) < n_states[:, None]
        coef, intercept = np.concatenate(self.coef_), np.concatenate(self.intercept_)
        mean_field = np.full(real.shape, -np.inf)
        mean_field[real] = np.concatenate(self._mean_field)

        labels = np.empty((len(X), len(n_states)), np.int64)
        for start in range(0, len(X), _ROWS_PER_CALL):
            batch = slice(start, start + _ROWS_PER_CALL)
            unaries = np.zeros((len(X[batch]), *real.shape))
            unaries[:, real] = X[batch] @ coef.T + intercept
            # Where the search is local, it starts from each label's best among average neighbours.
            labels[batch] = (unaries + mean_field).argmax(axis=2)
            best_labels(field, unaries, labels[batch], LABEL_BUDGET)
        return labels.T


def _check_rows(X: np.ndarray, codes: np.ndarray) -> None:
    if len(X) != codes.shape[1]:
        raise ValueError(f"X has {len(X)} rows, but Y has {codes.shape[1]}: give one row each.")


def _principal_axes(X: np.ndarray) -> np.ndarray:
    """Standardise, then rotate to uncorrelated axes: descent is faster, and the prior the same."""
    spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    _, _, axes = np.linalg.svd((X - X.mean(axis=0)) / spread, full_matrices=False)
    return axes.T / spread[:, None]


def _path(objective: Objective, alphas: Any, start: np.ndarray) -> Iterator[np.ndarray]:
    """For each penalty, the weights refitted on the table entries that it leaves."""
    penalised, refitted, kept = start, start, None
    for alpha in alphas:
        penalised = objective.minimise(penalised, alpha, objective.any_edge)
        previous, kept = kept, penalised[:, : len(penalised)] != 0
        if previous is None or (kept != previous).any():
            refitted = objective.minimise(penalised if previous is None else refitted, 0.0, kept)
        yield refitted


def _validate(paths: list[tuple[Iterator[np.ndarray], Rows]]) -> np.ndarray:
    """Follow the folds' paths in step while that gains. Returns losses by step and held-out row."""
    losses: list[np.ndarray] = []
    for fits in zip(*(path for path, _ in paths), strict=True):
        held_out = zip(fits, paths, strict=True)
        losses.append(np.concatenate([held.losses(weights) for weights, (_, held) in held_out]))
        means = np.mean(losses, axis=1)
        if len(np.unique(means[means.argmin() :])) > _PATIENCE:
            break
    return np.array(losses)
