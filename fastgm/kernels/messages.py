"""Belief propagation over correspondences, in float32.

Arrays run over model nodes first, so that lanes run along the graph's nodes or edges. Each chosen
graph edge carries two messages: way 0 goes from its first end to its second, and way 1 back.
"""

from typing import Any, NamedTuple

import numpy as np

from fastgm.kernels.approximate import rough_exp, rough_log
from fastgm.kernels.arrays import GraphView, Pairs, Terms
from fastgm.kernels.compile import kernel
from fastgm.kernels.lanes import SINGLES, at_least, at_most, filled, gather, load, sqrt, store
from fastgm.kernels.projection import balance
from fastgm.kernels.tables import edge_lanes, spread_edges

# These bounds keep every product a normal float32: denormals are a hundred times as slow.
_LOG_TABLE_LIMIT = 14.0
_LOG_LEAST_BELIEF = -30.0
_LEAST_BELIEF = 1e-13
_LEAST_FACTOR = 1e-4

_SINKHORN_STEPS = 4
_UNDAMPED_ROUNDS = 4  # easy cases settle within these; damping is for those that oscillate
_SETTLED = 0.02  # mean change of a node's beliefs in a round


class Beliefs(NamedTuple):
    """Work arrays, for up to m graph nodes and w chosen edges, both padded."""

    unary: np.ndarray  # (n, m), U
    logit: np.ndarray  # (n, m)
    belief: np.ndarray  # (n, m), P
    external: np.ndarray  # (m,), the mass on "external"
    table: np.ndarray  # (pairs, w), Theta / Theta-bar where the graph has an edge
    gap: np.ndarray  # (pairs,), and where it has none
    message: np.ndarray  # (n, 2, w)
    cavity: np.ndarray  # (n, 2, w), the sender's beliefs without the reverse message
    inside: np.ndarray  # (2, w), the sum of `cavity`
    outside: np.ndarray  # (2, w), the sender's external mass
    log_message: np.ndarray  # (2, w), of the model node in hand
    log_apart: np.ndarray  # (m,), likewise, what each node tells its non-neighbours
    statistics: np.ndarray  # (statistics, w)
    order: np.ndarray  # (edges,), the chosen edges first
    ends: np.ndarray  # (2, edges), in that order
    degree: np.ndarray  # (m,), counting chosen edges
    price: np.ndarray  # (n,), log Sinkhorn scale of each model node, carried between rounds
    by_graph_node: np.ndarray  # (3, m), scratch
    by_model_node: np.ndarray  # (2, n), scratch
    max_degree: int  # an edge sends no message if both ends have this many that do


class Extent(NamedTuple):
    """How much of the work arrays one graph uses."""

    n_nodes: int
    n_edges: int
    n_chosen: int


@kernel(inner=True)
def propagate(
    terms: Terms, pairs: Pairs, graph: GraphView, unary: np.ndarray, work: Beliefs, n_rounds: int
) -> None:
    """Leave the marginals of the correspondence in ``work.belief``. `unary` is U, (m, n)."""
    m = len(graph.nodes.value)
    extent = Extent(m, len(graph.ends), _choose_edges(graph.ends, m, work))
    _fill_tables(terms, pairs, graph, unary, work, extent)
    for round_number in range(n_rounds + 1):
        if round_number > 0:
            _divide_out_replies(work, extent)
            _pass_messages(pairs, work, extent, round_number > _UNDAMPED_ROUNDS)
        if _project(work, m) < _SETTLED and round_number > 1:
            break


@kernel(inner=True)
def _choose_edges(ends: np.ndarray, m: int, work: Beliefs) -> int:
    """Thin a dense graph evenly: some edges of each node say as much as all of them."""
    n_edges = len(ends)
    for h in range(m):
        work.degree[h] = 0
    front, back = 0, n_edges
    edge, stride = 0, 2_147_483_647 % max(n_edges, 1)  # a prime stride visits every edge once
    for _ in range(n_edges):
        h, k = ends[edge, 0], ends[edge, 1]
        if work.degree[h] < work.max_degree or work.degree[k] < work.max_degree:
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


@kernel(inner=True)
def _fill_tables(
    terms: Terms, pairs: Pairs, graph: GraphView, unary: np.ndarray, work: Beliefs, extent: Extent
) -> None:
    """Theta / Theta-bar for the listed model pairs, and flat messages to start from."""
    spread_edges(graph.edges, work.order[: extent.n_chosen], work.statistics)
    for pair in range(len(pairs.ends)):
        i, j = pairs.ends[pair, 0], pairs.ends[pair, 1]
        work.gap[pair] = terms.gap[i, j]
        for slot in range(0, extent.n_chosen, SINGLES):
            log_ratio = edge_lanes(terms, i, j, work.statistics, slot)
            store(_table_entries(log_ratio), work.table, pair, slot)
    for pair in range(0, len(pairs.ends), SINGLES):
        store(_table_entries(load(work.gap, pair)), work.gap, pair)

    for i in range(len(work.logit)):
        work.price[i] = 0
        for h in range(0, extent.n_nodes, SINGLES):
            store(filled(load(work.unary, i, h), -1e4), work.unary, i, h)
            store(filled(load(work.unary, i, h), -1e4), work.logit, i, h)
        for h in range(extent.n_nodes):
            work.unary[i, h] = work.logit[i, h] = unary[h, i]
        for slot in range(0, extent.n_chosen, SINGLES):
            ones = filled(load(work.inside, 0, slot), 1)
            for way in range(2):
                store(ones, work.message, i, way, slot)


@kernel(inner=True)
def _table_entries(log_ratio: Any) -> Any:
    return rough_exp(at_most(at_least(log_ratio, -_LOG_TABLE_LIMIT), _LOG_TABLE_LIMIT))


@kernel(inner=True)
def _divide_out_replies(work: Beliefs, extent: Extent) -> None:
    """The cavity correction: a sender must not echo what its receiver told it."""
    for way in range(2):
        sender = work.ends[way]
        for slot in range(0, extent.n_chosen, SINGLES):
            store(filled(load(work.inside, way, slot), 0), work.inside, way, slot)
        for slot in range(extent.n_chosen):
            work.outside[way, slot] = work.external[sender[slot]]
        for i in range(len(work.logit)):
            for slot in range(0, extent.n_chosen, SINGLES):
                cavity = gather(work.belief[i], sender, slot) / load(work.message, i, 1 - way, slot)
                store(cavity, work.cavity, i, way, slot)
                store(load(work.inside, way, slot) + cavity, work.inside, way, slot)


@kernel(inner=True, reorder=True)
def _pass_messages(pairs: Pairs, work: Beliefs, extent: Extent, damp: bool) -> None:
    """New messages, and from them new logits."""
    apart = work.log_apart
    for i in range(len(work.logit)):
        entries = range(pairs.start[i], pairs.start[i + 1])
        for slot in range(0, extent.n_chosen, SINGLES):
            forth = pairs.rest_edge[i] * load(work.inside, 0, slot)
            back = pairs.rest_edge[i] * load(work.inside, 1, slot)
            for entry in entries:
                table = load(work.table, pairs.pair[entry], slot)
                forth += table * load(work.cavity, pairs.other[entry], 0, slot)
                back += table * load(work.cavity, pairs.other[entry], 1, slot)
            for way in range(2):
                outside = load(work.outside, way, slot)
                message = (outside + (back if way else forth)) / (
                    outside + load(work.inside, way, slot)
                )
                if damp:
                    message = sqrt(message * load(work.message, i, way, slot))
                store(message, work.message, i, way, slot)
                store(rough_log(message), work.log_message, way, slot)

        rest = pairs.rest_gap[i]
        for k in range(0, extent.n_nodes, SINGLES):
            neutral = load(work.external, k) + load(work.belief, i, k)
            factor = neutral + rest * (1 - neutral)
            for entry in entries:
                excess = work.gap[pairs.pair[entry]] - rest
                factor += excess * load(work.belief, pairs.other[entry], k)
            store(rough_log(at_least(factor, _LEAST_FACTOR)), apart, k)

        # Count every other node as a non-neighbour, then correct that along the edges.
        everyone = np.float32(0)
        for k in range(extent.n_nodes):
            everyone += apart[k]
        for h in range(0, extent.n_nodes, SINGLES):
            store(load(work.unary, i, h) + everyone - load(apart, h), work.logit, i, h)
        logit = work.logit[i]
        for slot in range(extent.n_chosen):
            h, k = work.ends[0, slot], work.ends[1, slot]
            logit[k] += work.log_message[0, slot] - apart[h]
            logit[h] += work.log_message[1, slot] - apart[k]
        for slot in range(np.uint64(extent.n_chosen), np.uint64(extent.n_edges)):
            h, k = work.ends[0, slot], work.ends[1, slot]
            logit[k] -= apart[h]
            logit[h] -= apart[k]


@kernel(inner=True)
def _project(work: Beliefs, m: int) -> float:
    """P = project(exp(logit)). Returns the mean change of a node's beliefs."""
    n, blocks = len(work.logit), range(0, m, SINGLES)
    peak, slack, scale = work.by_graph_node[0], work.by_graph_node[1], work.by_graph_node[2]
    absent, model_scale = work.by_model_node[0], work.by_model_node[1]

    # Each node's best option becomes 1, and the prices take out the last round's scales.
    for h in blocks:
        store(filled(load(peak, h), 0), peak, h)
    for i in range(n):
        for h in blocks:
            store(at_least(load(work.logit, i, h) + work.price[i], load(peak, h)), peak, h)
    for h in blocks:
        store(_masses(0 - load(peak, h)), slack, h)
        store(load(slack, h), scale, h)
    for i in range(0, n, SINGLES):
        store(_masses(load(work.price, i)), absent, i)
    for i in range(n):
        for h in blocks:
            mass = _masses(load(work.logit, i, h) + work.price[i] - load(peak, h))
            store(mass, work.logit, i, h)
            store(load(scale, h) + mass, scale, h)
    for h in blocks:
        store(1 / load(scale, h), scale, h)

    width = len(blocks) * SINGLES
    balance(work.logit, absent, slack, model_scale[:n], scale[:width], _SINKHORN_STEPS)

    change = peak
    for i in range(0, n, SINGLES):
        store(load(work.price, i) + rough_log(load(model_scale, i)), work.price, i)
    for h in blocks:
        store(load(slack, h) * load(scale, h), work.external, h)
        store(filled(load(change, h), 0), change, h)
    for i in range(n):
        for h in blocks:
            belief = model_scale[i] * load(work.logit, i, h) * load(scale, h) + _LEAST_BELIEF
            rise = at_least(belief - load(work.belief, i, h), 0)
            store(load(change, h) + rise, change, h)
            store(belief, work.belief, i, h)
    total = 0.0
    for h in range(m):
        total += change[h]
    return 2 * total / m


@kernel(inner=True)
def _masses(logit: Any) -> Any:
    return rough_exp(at_most(at_least(logit, _LOG_LEAST_BELIEF), 0))
