"""The hot loops of Torsello and Dowe's matcher, on plain arrays.

A relaxed correspondence P is laid out as in the paper: (n + 1, m + 1), with a row for each model
node and a column for each graph node. The last column is the mass on "absent", and the last row
the mass on "external".
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastgm.backend.arrays import real_numbers
from fastgm.checks import check_count
from fastgm.convert import as_graph
from fastgm.kernels.arrays import GraphView
from fastgm.kernels.energy import Ratios, Slopes, energy_and_slopes, fill_ratios
from fastgm.kernels.lanes import rows
from fastgm.kernels.projection import balance
from fastgm.learning import workspace
from fastgm.learning.parameters import log_geometric
from fastgm.learning.specified import specified_parameters


class ThetaTables(NamedTuple):
    """Theta divided by Theta-bar, for one graph and one model."""

    ratios: Ratios
    constant: float  # log P(g | G, sigma) with every node external


def theta_tables(
    adjacency: ArrayLike,
    node_prob: ArrayLike,
    edge_prob: ArrayLike,
    weight_mean: ArrayLike | None = None,
    weight_var: ArrayLike | None = None,
    *,
    external_prob: float,
    external_edge_prob: float | None = None,
    external_weight_mean: ArrayLike | None = None,
    external_weight_var: ArrayLike | None = None,
) -> ThetaTables:
    """The tables that `energy` and `differential` take.

    `adjacency` is the graph's symmetric weight matrix, dense or sparse, or a Graph. The other
    arguments are those of `GraphModel.from_parameters`.

    Examples
    --------
    >>> tables = theta_tables([[0, 1], [1, 0]], [0.5, 0.5], 0.5, external_prob=0.5)
    >>> round(float(np.exp(energy(tables, np.diag([1, 1, 0])))), 4)
    0.0625
    """
    model = specified_parameters(
        node_prob,
        edge_prob,
        weight_mean,
        weight_var,
        external_prob,
        external_edge_prob,
        external_weight_mean,
        external_weight_var,
    )
    graph = as_graph(adjacency, weight=None if weight_mean is None else "weight")
    batch = model.encoding.pack([graph])
    view = GraphView(batch.packed.ends, batch.packed.nodes, batch.packed.edges)
    ratios = workspace.ratios(view.ends, graph.n_nodes, model.n_nodes)
    statistics = rows(len(model.edge), graph.n_edges)
    fill_ratios(model.terms, view, np.arange(graph.n_edges), statistics, ratios)
    constant = model.log_background(batch) + log_geometric(batch.sizes, model.external_prob)
    return ThetaTables(ratios, float(constant[0] + model.terms.absent.sum()))


def energy(tables: ThetaTables, assignment: ArrayLike) -> float:
    """log E, the paper's equation (1). At a hard correspondence it is log P(g | G, sigma)."""
    return tables.constant + _evaluate(tables, assignment)[0]


def differential(tables: ThetaTables, assignment: ArrayLike) -> np.ndarray:
    """The derivative of log E by each entry of P. E does not depend on the last row."""
    slopes = _evaluate(tables, assignment)[1]
    result = np.zeros(np.shape(assignment))
    result[:-1, :-1], result[:-1, -1] = slopes.matched.T, slopes.absent
    return result


def project(assignment: ArrayLike, n_iterations: int = 100) -> np.ndarray:
    """The paper's mu: scale P so that all rows and columns but the last sum to 1.

    Examples
    --------
    >>> project(np.ones((2, 2))).round(3)
    array([[0.382, 0.618],
           [0.618, 1.   ]])
    """
    check_count("n_iterations", n_iterations, 1)
    masses = _masses(assignment)
    if not (masses[:-1].any(axis=1).all() and masses[:, :-1].any(axis=0).all()):
        raise ValueError("`assignment` has a row or a column of zeros, which cannot sum to 1.")
    row_scale, column_scale = np.ones(masses.shape[0]), np.ones(masses.shape[1])
    slack = masses[:-1, -1].copy(), masses[-1]
    balance(masses, *slack, row_scale[:-1], column_scale[:-1], 2 * n_iterations)
    return row_scale[:, None] * masses * column_scale


def _evaluate(tables: ThetaTables, assignment: ArrayLike) -> tuple[float, Slopes]:
    masses, m, n = _masses(assignment), len(tables.ratios.node), len(tables.ratios.gap)
    if masses.shape != (n + 1, m + 1):
        raise ValueError(
            f"`assignment` has the shape {masses.shape}, but {n} model nodes and {m} graph nodes "
            f"need ({n + 1}, {m + 1})."
        )
    slopes = workspace.slopes(m, n, len(tables.ratios.ends))
    matched, absent = masses[:-1, :-1].T.copy(), masses[:-1, -1].copy()
    return energy_and_slopes(tables.ratios, matched, absent, slopes), slopes


def _masses(assignment: ArrayLike) -> np.ndarray:
    masses = np.array(real_numbers(assignment, "assignment"), dtype=float, order="C")
    if masses.ndim != 2 or not masses.size or not (np.isfinite(masses) & (masses >= 0)).all():
        raise ValueError("`assignment` must be a matrix of finite numbers, none of them negative.")
    return masses
