"""The paper's relaxed energy, its differential, and the graduated matcher that follows it.

With P[h, i] the mass on "graph node h is model node i", a[i] the mass on "i is absent" and
s = P.sum(axis=0), equation (1) divided through by Theta-bar is

    log E = constant + sum_i log(a[i] + sum_h P[h, i] node[h, i]) + sum_{i<j} log Z[i, j]
    Z[i, j] = a[i] a[j] + a[i] s[j] + s[i] a[j] + sum_{h != k} P[h, i] ratio[i, j; h, k] P[k, j]

Every sum below has positive terms only, so nothing cancels at a hard correspondence.
"""

import math
from typing import NamedTuple

import numpy as np

from fastgm.kernels.arrays import GraphView, Terms
from fastgm.kernels.compile import kernel
from fastgm.kernels.lanes import DOUBLES, filled, load, store, total
from fastgm.kernels.projection import balance
from fastgm.kernels.tables import edge_lanes, node_table, spread_edges

_LOG_LIMIT = 690.0  # of float64
_LEAST_MASS = 1e-100
_SINKHORN_STEPS = 20
_SETTLED = 1e-4


class Ratios(NamedTuple):
    """Theta / Theta-bar of one graph, over every pair of model nodes."""

    ends: np.ndarray  # (edges, 2)
    node: np.ndarray  # (m, n)
    gap: np.ndarray  # (n, n), where the graph has no edge
    edge: np.ndarray  # (n (n - 1) / 2, edges), pairs in the order of numpy.triu_indices


class Slopes(NamedTuple):
    """The differential of log E."""

    matched: np.ndarray  # (m, n), by P
    absent: np.ndarray  # (n,), by a
    apart: np.ndarray  # (m, n), scratch: the mass of each node's non-neighbours
    linked: np.ndarray  # (m, m), scratch
    present: np.ndarray  # (n,), scratch: s
    # Scratch with a padded row for each model node, so that the loops over a pair run along lanes.
    at_nodes: np.ndarray  # (3, n, m): P, `apart`, and the slopes from the gaps
    at_ends: np.ndarray  # (4, n, edges): P at each edge's two ends, then the slopes there


class Graduated(NamedTuple):
    """Work arrays of the graduated matcher, for up to m nodes."""

    ratios: Ratios
    slopes: Slopes
    statistics: np.ndarray  # (statistics, edges)
    every_edge: np.ndarray  # 0, 1, 2, ...
    matched: np.ndarray  # (m, n), P
    by_graph_node: np.ndarray  # (2, m), external mass and scale
    by_model_node: np.ndarray  # (2, n), absent mass and scale


@kernel
def fill_ratios(
    terms: Terms, graph: GraphView, every_edge: np.ndarray, statistics: np.ndarray, out: Ratios
) -> None:
    """The Theta tables, each entry divided by its Theta-bar."""
    m, n, n_edges = len(graph.nodes.value), len(terms.absent), len(graph.ends)
    node_table(terms, graph.nodes, out.node)
    spread_edges(graph.edges, every_edge[:n_edges], statistics)
    pair = 0
    for i in range(n):
        for h in range(m):
            out.node[h, i] = _safe_exp(out.node[h, i])
        for j in range(n):
            out.gap[i, j] = _safe_exp(terms.gap[i, j])
        for j in range(i + 1, n):
            row = out.edge[pair]
            for edge in range(0, n_edges, DOUBLES):
                store(edge_lanes(terms.gap[i, j], terms.edge[:, i, j], statistics, edge), row, edge)
            for edge in range(n_edges):
                row[edge] = _safe_exp(row[edge])
            pair += 1


@kernel(inner=True)
def _safe_exp(x: float) -> float:
    return math.exp(min(max(x, -_LOG_LIMIT), _LOG_LIMIT))


@kernel(reorder=True)
def energy_and_slopes(
    ratios: Ratios, matched: np.ndarray, absent: np.ndarray, out: Slopes
) -> float:
    """log E less its constant; the differential goes to `out`."""
    (m, n), present = matched.shape, out.present
    _sum_non_neighbours(ratios.ends, matched, out)
    energy = 0.0
    for i in range(n):
        factor, present[i] = absent[i], 0.0
        for h in range(m):
            factor += matched[h, i] * ratios.node[h, i]
            present[i] += matched[h, i]
        energy += math.log(factor)
        out.absent[i] = 1 / factor
        for h in range(m):
            out.matched[h, i] = ratios.node[h, i] / factor
        _lay_out_rows(ratios.ends, matched, i, out)

    pair, width = 0, -(-len(ratios.ends) // DOUBLES) * DOUBLES
    for i in range(n):
        for j in range(i + 1, n):
            gap, table = ratios.gap[i, j], ratios.edge[pair][:width]
            pair += 1
            factor = absent[i] * (absent[j] + present[j]) + present[i] * absent[j]
            factor += _both_present(gap, table, i, j, m, out)
            energy += math.log(factor)
            out.absent[i] += (absent[j] + present[j]) / factor
            out.absent[j] += (absent[i] + present[i]) / factor
            _add_pair_slopes(gap, table, 1 / factor, absent, i, j, m, out)

    for i in range(n):
        for h in range(m):
            out.matched[h, i] += out.at_nodes[2, i, h]
        for edge in range(len(ratios.ends)):
            for side in range(2):
                out.matched[ratios.ends[edge, side], i] += out.at_ends[2 + side, i, edge]
    return energy


@kernel(inner=True)
def _lay_out_rows(ends: np.ndarray, matched: np.ndarray, i: int, out: Slopes) -> None:
    for scratch in (out.at_nodes, out.at_ends):
        for part in range(len(scratch)):
            for column in range(scratch.shape[2]):
                scratch[part, i, column] = 0
    for h in range(len(matched)):
        out.at_nodes[0, i, h], out.at_nodes[1, i, h] = matched[h, i], out.apart[h, i]
    for edge in range(len(ends)):
        for side in range(2):
            out.at_ends[side, i, edge] = matched[ends[edge, side], i]


@kernel(inner=True)
def _both_present(gap: float, table: np.ndarray, i: int, j: int, m: int, work: Slopes) -> float:
    """The last term of Z[i, j]."""
    nodes, ends = work.at_nodes, work.at_ends
    sums = filled(load(nodes, 0, i, 0), 0)
    for h in range(0, m, DOUBLES):
        sums = sums + gap * load(nodes, 0, i, h) * load(nodes, 1, j, h)
    for edge in range(0, len(table), DOUBLES):
        forth = load(ends, 0, i, edge) * load(ends, 1, j, edge)
        back = load(ends, 1, i, edge) * load(ends, 0, j, edge)
        sums = sums + load(table, edge) * (forth + back)
    return total(sums)


@kernel(inner=True)
def _add_pair_slopes(
    gap: float,
    table: np.ndarray,
    scale: float,
    absent: np.ndarray,
    i: int,
    j: int,
    m: int,
    out: Slopes,
) -> None:
    """Add `scale` times the derivative of Z[i, j] by P."""
    nodes, ends = out.at_nodes, out.at_ends
    for own, other in ((i, j), (j, i)):
        for h in range(0, m, DOUBLES):
            slope = absent[other] + gap * load(nodes, 1, other, h)
            store(load(nodes, 2, own, h) + scale * slope, nodes, 2, own, h)
        for edge in range(0, len(table), DOUBLES):
            share = scale * load(table, edge)
            for side in range(2):
                slope = share * load(ends, 1 - side, other, edge)
                store(load(ends, 2 + side, own, edge) + slope, ends, 2 + side, own, edge)


@kernel(inner=True, reorder=True)
def _sum_non_neighbours(ends: np.ndarray, matched: np.ndarray, out: Slopes) -> None:
    m, n = matched.shape
    for h in range(m):
        for k in range(m):
            out.linked[h, k] = h == k
    for edge in range(len(ends)):
        out.linked[ends[edge, 0], ends[edge, 1]] = out.linked[ends[edge, 1], ends[edge, 0]] = True
    for h in range(m):
        for i in range(n):
            out.apart[h, i] = 0
        for k in range(m):
            if not out.linked[h, k]:
                for i in range(n):
                    out.apart[h, i] += matched[k, i]


@kernel(inner=True, reorder=True)
def graduate(
    terms: Terms, graph: GraphView, work: Graduated, n_steps: int, out: np.ndarray
) -> None:
    """The paper's recurrence: multiply by the differential, and project. P goes to `out`."""
    m, n = len(graph.nodes.value), len(terms.absent)
    ratios = Ratios(graph.ends, work.ratios.node, work.ratios.gap, work.ratios.edge)
    fill_ratios(terms, graph, work.every_edge, work.statistics, ratios)
    matched, slopes = work.matched[:m], work.slopes
    external, absent = work.by_graph_node[0], work.by_model_node[0]
    for h in range(m):
        external[h] = 1
        for i in range(n):
            matched[h, i] = 1
            slopes.matched[h, i] = ratios.node[h, i]
    for i in range(n):
        absent[i] = slopes.absent[i] = 1
    _multiply_and_project(work, m)
    for _ in range(n_steps):
        energy_and_slopes(ratios, matched, absent, slopes)
        if _multiply_and_project(work, m) < _SETTLED * m:
            break
    for h in range(m):
        for i in range(n):
            out[h, i] = matched[h, i]


@kernel(inner=True, reorder=True)
def _multiply_and_project(work: Graduated, m: int) -> float:
    """One step from the current slopes. Returns the total change of P."""
    external, row_scale = work.by_graph_node[0], work.by_graph_node[1, :m]
    absent, column_scale = work.by_model_node[0], work.by_model_node[1]
    product, n = work.slopes.matched, len(absent)
    for i in range(n):
        absent[i] = _usable(absent[i] * work.slopes.absent[i])
        column_scale[i] = 1 / absent[i]
        for h in range(m):
            product[h, i] = _usable(product[h, i] * work.matched[h, i])
            column_scale[i] = min(column_scale[i], 1 / product[h, i])
    balance(product, external, absent, row_scale, column_scale, _SINKHORN_STEPS)
    change = 0.0
    for h in range(m):
        external[h] = _usable(external[h] * row_scale[h])
        for i in range(n):
            mass = _usable(row_scale[h] * product[h, i] * column_scale[i])
            change += abs(mass - work.matched[h, i])
            work.matched[h, i] = mass
    for i in range(n):
        absent[i] *= column_scale[i]
    return change


@kernel(inner=True)
def _usable(mass: float) -> float:
    return min(mass, 1 / _LEAST_MASS) if mass > _LEAST_MASS else _LEAST_MASS
