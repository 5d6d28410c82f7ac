"""Chow-Liu trees: the most likely distribution in which each column has at most one parent."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import logsumexp

from fastgm.checks import check_choice, check_count, check_size
from fastgm.graph import Graph
from fastgm.kernels.structure.counting import BitPlanes, Columns
from fastgm.structure.categories import Schema, encode, refuse_many_states
from fastgm.structure.independence import contingency_table, pair_statistics

MAX_STATES = 2_000


@dataclass(frozen=True, eq=False)
class ChowLiuTree:
    """A distribution over rows that factorises along a tree or a forest.

    Attributes
    ----------
    graph : Graph
        The nodes are the columns, and the weights are mutual informations in nats.
    parents : array of shape (n_columns,)
        Each column's parent, or -1 for a root.
    """

    graph: Graph
    parents: np.ndarray
    _order: list[int] = field(repr=False)  # parents before their children
    # log P(state | parent's state), with a last row and column for an unseen category.
    _log_tables: list[np.ndarray] = field(repr=False)
    _schema: Schema = field(repr=False)
    _missing: str = field(repr=False)

    def score_samples(self, Y: Any) -> np.ndarray:
        """The log probability of each row.

        An unseen category scores as one with a count of zero. If the tree was learned with
        ``missing="pairwise"``, missing cells are summed out.
        """
        codes = self._schema.recode(Y, "pairwise" if self._missing == "pairwise" else None)
        scores = np.zeros(codes.shape[1])
        for column, table in enumerate(self._log_tables):
            scores += table.take(self._parent_codes(codes, column) * table.shape[1] + codes[column])
        if len(incomplete := np.flatnonzero(codes.min(axis=0) < 0)):
            largest = max(table.size for table in self._log_tables)
            for rows in np.array_split(incomplete, 1 + len(incomplete) * largest // 10**6):
                scores[rows] = self._sum_out(codes[:, rows])
        return scores

    def score(self, Y: Any) -> float:
        """The mean log probability of the rows."""
        return float(self.score_samples(Y).mean())

    def sample(self, n: int = 1, random_state: Any = None) -> np.ndarray:
        """Draw an (n, n_columns) array of rows, in the categories of the training data."""
        check_count("n", n)
        rng = np.random.default_rng(random_state)
        codes = np.zeros((len(self.parents), n), np.int32)
        for column in self._order:
            n_seen = len(self._schema.categories[column])
            cumulative = np.exp(self._log_tables[column][:, :n_seen]).cumsum(axis=1)
            given = self._parent_codes(codes, column)
            draws = rng.random(n) * cumulative[given, -1]
            for threshold in cumulative.T[:-1]:
                codes[column] += draws >= threshold[given]
        return self._schema.decode(codes)

    def _parent_codes(self, codes: np.ndarray, column: int) -> np.ndarray:
        parent = self.parents[column]
        return codes[parent] if parent >= 0 else np.zeros_like(codes[column])

    def _sum_out(self, codes: np.ndarray) -> np.ndarray:
        """Log probabilities of incomplete rows, by passing messages from the leaves up."""
        below: dict[int, Any] = {}
        for column in reversed(self._order):
            table, observed = self._log_tables[column], codes[column, :, None]
            states = np.arange(table.shape[1])
            possible = np.where(observed < 0, states < states[-1], states == observed)
            evidence = np.where(possible, below.pop(column, 0.0), -np.inf)
            parent = self.parents[column]
            below[parent] = below.get(parent, 0.0) + logsumexp(table + evidence[:, None], axis=2)
        return below[-1][:, 0]


def chow_liu(
    Y: Any, penalty: str | None = None, pseudocount: float = 1.0, *, missing: str = "raise"
) -> ChowLiuTree:
    """Learn the spanning tree of the columns that has the most mutual information.

    Parameters
    ----------
    Y : array or DataFrame of shape (n_rows, n_columns)
        Categories: strings, booleans or whole numbers.
    penalty : {None, "mml"}
        "mml" keeps an edge only if it shortens a message that states the model and then the data,
        which gives a forest.
    pseudocount : float
        Added to each cell of each pair's table of counts.
    missing : {"raise", "pairwise"}
        "pairwise" counts, for each pair, the rows where both cells are present.

    Examples
    --------
    >>> rows = [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]] * 10
    >>> chow_liu(rows, penalty="mml").graph.edges.tolist()
    [[0, 1]]
    """
    check_choice("penalty", penalty, (None, "mml"))
    check_size("pseudocount", pseudocount)
    schema, columns = encode(Y, missing)
    refuse_many_states(schema, MAX_STATES)
    columns = _with_two_states(columns)
    # The message length charges for small samples itself, so it takes the counts as they are.
    pairs = pair_statistics(columns, "g", 0.0 if penalty else float(pseudocount))
    gain = information = pairs.information
    if penalty:
        # An edge costs half a log of the sample size for each parameter, and its parent's name.
        n_parameters = np.outer(columns.n_states - 1, columns.n_states - 1)
        cost = n_parameters / 2 * np.log(np.maximum(pairs.total, 1)) + np.log(len(gain))
        gain = pairs.statistic / 2 - cost

    order, parents = _heaviest_forest(gain)
    children = np.flatnonzero(parents >= 0)
    edges = np.sort(np.column_stack((parents[children], children)), axis=1)
    edges = edges[np.lexsort(edges.T[::-1])]
    tables = [
        _log_table(columns, pairs.planes, *family, pseudocount) for family in enumerate(parents)
    ]
    graph = schema.graph(edges, information[*edges.T])
    return ChowLiuTree(graph, parents, order, tables, schema, missing)


def _with_two_states(columns: Columns) -> Columns:
    """Give each constant column a second state, for whatever else it may hold in new rows."""
    constant = columns.n_states == 1
    columns.codes[constant] *= 2  # moves the code of missing cells out of the way
    return Columns(columns.codes, columns.n_states + constant, columns.n_codes + constant)


def _heaviest_forest(gain: np.ndarray) -> tuple[list[int], np.ndarray]:
    """Prim's algorithm on the edges whose gain is not negative: the order, and the parents."""
    parents = np.full(len(gain), -1)
    # Roots are chosen by the data, so that the order of the columns does not matter.
    best = np.argsort(np.argsort(gain.sum(axis=1))) - float(len(gain))
    waiting = np.ones(len(gain), bool)
    order = []
    for _ in range(len(gain)):
        node = int(best.argmax())
        order.append(node)
        waiting[node], best[node] = False, -np.inf
        closer = waiting & (gain[node] > best) & (gain[node] >= 0)
        parents[closer], best[closer] = node, gain[node, closer]
    return order, parents


def _log_table(
    columns: Columns, planes: BitPlanes, column: int, parent: int, pseudocount: float
) -> np.ndarray:
    n_states = columns.n_states[column]
    if parent < 0:
        # The margin of a smoothed pair table: among like columns, any root gives one distribution.
        counts = np.zeros((1, n_states + 1))
        counts[0, :-1] = contingency_table(columns, planes, [column])
        counts += pseudocount * n_states
    else:
        counts = np.full((columns.n_states[parent] + 1, n_states + 1), float(pseudocount))
        counts[:-1, :-1] += contingency_table(columns, planes, [parent, column])
        counts[~counts.any(axis=1), :-1] = 1.0  # uniform where nothing is known
    with np.errstate(divide="ignore"):
        return np.log(counts / counts[:, :-1].sum(axis=1, keepdims=True))
