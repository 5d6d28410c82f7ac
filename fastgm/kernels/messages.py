"""Belief propagation over correspondences, in float32.

Arrays run over model nodes first, so that inner loops are long and contiguous. Each chosen graph
edge carries two messages: way 0 goes from its first end to its second, and way 1 back.
"""

from typing import NamedTuple

import numpy as np

from fastgm.kernels.approximate import rough_exp, rough_log
from fastgm.kernels.arrays import GraphView, Pairs, Terms
from fastgm.kernels.compile import kernel
from fastgm.kernels.projection import balance
from fastgm.kernels.tables import edge_table, spread_edges

LANES = 8  # rows are padded to a multiple of this, so that no loop ends in a scalar tail

# These bounds keep every product a normal float32: denormals are a hundred times as slow.
_LOG_TABLE_LIMIT = np.float32(14)
_LOG_LEAST_BELIEF = np.float32(-30)
_LEAST_BELIEF = np.float32(1e-13)
_LEAST_FACTOR = np.float32(1e-4)
_ZERO, _ONE = np.float32(0), np.float32(1)

_SINKHORN_STEPS = 4
_SETTLED = 0.02  # mean change of a node's beliefs in a round


class Beliefs(NamedTuple):
    """Work arrays, for up to m graph nodes and w chosen edges."""

    unary: np.ndarray  # (n, m), U
    logit: np.ndarray  # (n, m)
    belief: np.ndarray  # (n, m), P
    external: np.ndarray  # (m,), the mass on "external"
    table: np.ndarray  # (pairs, w), Theta / Theta-bar
    message: np.ndarray  # (n, 2, w)
    cavity: np.ndarray  # (n, 2, w), the sender's beliefs without the reverse message
    statistics: np.ndarray  # (statistics, w)
    order: np.ndarray  # (edges,), the chosen edges first
    ends: np.ndarray  # (2, edges), in that order
    degree: np.ndarray  # (m,), counting chosen edges
    price: np.ndarray  # (n,), log Sinkhorn scale of each model node, carried between rounds
    by_arc: np.ndarray  # (4, 2, w), scratch
    by_graph_node: np.ndarray  # (4, m), scratch
    by_model_node: np.ndarray  # (2, n), scratch
    max_degree: int  # edges beyond this at both ends send no message


class Extent(NamedTuple):
    """How much of the work arrays one graph uses."""

    n_nodes: int
    n_edges: int
    n_chosen: int
    node_width: int
    edge_width: int


@kernel(inner=True)
def propagate(
    terms: Terms, pairs: Pairs, graph: GraphView, unary: np.ndarray, work: Beliefs, n_rounds: int
) -> None:
    """Leave the marginals of the correspondence in ``work.belief``. `unary` is U, (m, n)."""
    n = len(terms.absent)
    extent = start_beliefs(graph, unary, work)
    fill_tables(terms, pairs, work, extent, 0, len(pairs.ends))
    for round_number in range(n_rounds):
        divide_out_replies(work, extent, 0, n)
        total_cavities(work, extent)
        pass_messages(terms, pairs, work, extent, round_number > 0, 0, n)
        if project_logits(work, extent) < _SETTLED and round_number > 1:
            break


@kernel(inner=True, reorder=True)
def start_beliefs(graph: GraphView, unary: np.ndarray, work: Beliefs) -> Extent:
    """Choose the edges that send messages, and start from the projection of exp(U)."""
    m, n = len(graph.nodes.value), len(work.price)
    n_chosen = _choose_edges(graph.ends, m, work)
    extent = Extent(m, len(graph.ends), n_chosen, padded(m), padded(n_chosen))
    spread_edges(graph.edges, work.order[:n_chosen], extent.edge_width, work.statistics)
    for i in range(n):
        work.price[i] = 0
        for h in range(extent.node_width):
            work.unary[i, h] = work.logit[i, h] = unary[h, i] if h < m else -1e4
        for way in range(2):
            for slot in range(extent.edge_width):
                work.message[i, way, slot] = 1
                work.cavity[i, way, slot] = 1
    project_logits(work, extent)
    return extent


@kernel(inner=True)
def padded(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@kernel(inner=True)
def _choose_edges(ends: np.ndarray, m: int, work: Beliefs) -> int:
    """Thin a dense graph evenly: a few edges a node say as much as all, and loop less."""
    n_edges = len(ends)
    for h in range(m):
        work.degree[h] = 0
    front, back = 0, n_edges
    edge, stride = 0, 2_147_483_647 % max(n_edges, 1)  # a prime stride visits every edge once
    for _ in range(n_edges):
        h, k = ends[edge, 0], ends[edge, 1]
        if min(work.degree[h], work.degree[k]) < work.max_degree:
            work.degree[h] += 1
            work.degree[k] += 1
            slot = front
            front += 1
        else:
            back -= 1
            slot = back
        work.order[slot], work.ends[0, slot], work.ends[1, slot] = edge, h, k
        edge += stride if edge + stride < n_edges else stride - n_edges
    return front


@kernel(inner=True, reorder=True)
def fill_tables(
    terms: Terms, pairs: Pairs, work: Beliefs, extent: Extent, first: int, last: int
) -> None:
    """Theta / Theta-bar for a range of model pairs against every chosen edge."""
    for pair in range(first, last):
        row = work.table[pair, : extent.edge_width]
        edge_table(terms, pairs.ends[pair, 0], pairs.ends[pair, 1], work.statistics, row)
        for slot in range(len(row)):
            bounded = row[slot] if row[slot] > -_LOG_TABLE_LIMIT else -_LOG_TABLE_LIMIT
            row[slot] = rough_exp(bounded if bounded < _LOG_TABLE_LIMIT else _LOG_TABLE_LIMIT)


@kernel(inner=True, reorder=True)
def divide_out_replies(work: Beliefs, extent: Extent, first: int, last: int) -> None:
    """The cavity correction: a sender must not echo what its receiver told it."""
    for i in range(first, last):
        belief = work.belief[i]
        for way in range(2):
            sender, cavity, reply = work.ends[way], work.cavity[i, way], work.message[i, 1 - way]
            for slot in range(extent.n_chosen):
                cavity[slot] = belief[sender[slot]] / reply[slot]


@kernel(inner=True, reorder=True)
def total_cavities(work: Beliefs, extent: Extent) -> None:
    """For each message, the sender's external mass, its other mass, and 1 over their sum."""
    for way in range(2):
        outside, inside, inverse = work.by_arc[0, way], work.by_arc[1, way], work.by_arc[2, way]
        for slot in range(extent.edge_width):
            outside[slot] = work.external[work.ends[way, slot]] if slot < extent.n_chosen else _ONE
            inside[slot] = 0
        for i in range(len(work.price)):
            for slot in range(extent.edge_width):
                inside[slot] += work.cavity[i, way, slot]
        for slot in range(extent.edge_width):
            inverse[slot] = _ONE / (outside[slot] + inside[slot])


@kernel(inner=True, reorder=True)
def pass_messages(
    terms: Terms, pairs: Pairs, work: Beliefs, extent: Extent, damp: bool, first: int, last: int
) -> None:
    """New messages and logits for a range of model nodes."""
    fresh, apart = work.by_arc[3], work.by_graph_node[0]
    for i in range(first, last):
        rest_edge = pairs.rest_edge[i]
        for way in range(2):
            total, message = fresh[way], work.message[i, way]
            for slot in range(extent.edge_width):
                total[slot] = work.by_arc[0, way, slot] + rest_edge * work.by_arc[1, way, slot]
            for entry in range(pairs.start[i], pairs.start[i + 1]):
                table, cavity = work.table[pairs.pair[entry]], work.cavity[pairs.other[entry], way]
                for slot in range(extent.edge_width):
                    total[slot] += table[slot] * cavity[slot]
            for slot in range(extent.edge_width):
                new = total[slot] * work.by_arc[2, way, slot]
                message[slot] = np.sqrt(new * message[slot]) if damp else new
                total[slot] = rough_log(message[slot])

        # Count every other node as a non-neighbour, then correct that along the edges.
        everyone = _non_neighbour_logs(terms, pairs, work, extent, i, apart)
        logit = work.logit[i]
        for h in range(extent.node_width):
            logit[h] = work.unary[i, h] + everyone - apart[h]
        for slot in range(extent.n_chosen):
            h, k = work.ends[0, slot], work.ends[1, slot]
            logit[k] += fresh[0, slot] - apart[h]
            logit[h] += fresh[1, slot] - apart[k]
        for slot in range(extent.n_chosen, extent.n_edges):
            h, k = work.ends[0, np.uint64(slot)], work.ends[1, np.uint64(slot)]
            logit[k] -= apart[h]
            logit[h] -= apart[k]


@kernel(inner=True, reorder=True)
def _non_neighbour_logs(
    terms: Terms, pairs: Pairs, work: Beliefs, extent: Extent, i: int, out: np.ndarray
) -> np.float32:
    """What each graph node says of a non-neighbour being model node i, and the sum of that."""
    rest = pairs.rest_gap[i]
    for k in range(extent.node_width):
        neutral = work.external[k] + work.belief[i, k]
        out[k] = neutral + rest * (_ONE - neutral)
    for entry in range(pairs.start[i], pairs.start[i + 1]):
        j = pairs.other[entry]
        gap = min(max(np.float32(terms.gap[i, j]), -_LOG_TABLE_LIMIT), _LOG_TABLE_LIMIT)
        excess = rough_exp(gap) - rest
        for k in range(extent.node_width):
            out[k] += excess * work.belief[j, k]
    total = _ZERO
    for k in range(extent.node_width):
        out[k] = rough_log(out[k] if out[k] > _LEAST_FACTOR else _LEAST_FACTOR)
        total += out[k]
    return total


@kernel(inner=True, reorder=True)
def project_logits(work: Beliefs, extent: Extent) -> float:
    """P = project(exp(logit)). Returns the mean change of a node's beliefs."""
    n, width = len(work.price), extent.node_width
    peak, slack = work.by_graph_node[1], work.by_graph_node[2]
    scale = work.by_graph_node[3, :width]
    absent, model_scale = work.by_model_node[0], work.by_model_node[1]

    # Each node's best option becomes 1, and the prices take out the last round's scales.
    for h in range(width):
        peak[h] = 0
    for i in range(n):
        price = work.price[i]
        for h in range(width):
            value = work.logit[i, h] + price
            peak[h] = value if value > peak[h] else peak[h]
    for h in range(width):
        scale[h] = slack[h] = _bounded_exp(-peak[h])
    for i in range(n):
        price = work.price[i]
        absent[i] = _bounded_exp(price)
        for h in range(width):
            work.logit[i, h] = _bounded_exp(work.logit[i, h] + price - peak[h])
            scale[h] += work.logit[i, h]
    for h in range(width):
        scale[h] = _ONE / scale[h]

    balance(work.logit, absent, slack, model_scale, scale, _SINKHORN_STEPS)

    for h in range(width):
        work.external[h] = slack[h] * scale[h]
        peak[h] = 0
    for i in range(n):
        factor = model_scale[i]
        work.price[i] += rough_log(factor)
        for h in range(width):
            belief = factor * work.logit[i, h] * scale[h] + _LEAST_BELIEF
            peak[h] += abs(belief - work.belief[i, h])
            work.belief[i, h] = belief
    change = 0.0
    for h in range(extent.n_nodes):
        change += peak[h]
    return change / extent.n_nodes


@kernel(inner=True, reorder=True)
def _bounded_exp(x: np.float32) -> np.float32:
    """exp for x up to 0; the comparisons also turn NaN into the lower bound."""
    bounded = x if x > _LOG_LEAST_BELIEF else _LOG_LEAST_BELIEF
    return rough_exp(bounded if bounded < _ZERO else _ZERO)
