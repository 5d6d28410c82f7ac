"""The messages of belief propagation, in float32, a tile of 16 senders at a time.

Beliefs and messages are rows over the model's nodes. A tile is transposed so that lanes run along
its senders, and a sum over a model node's neighbours is then a few whole-lane operations.
Each chosen graph edge carries two messages: way 0 from its first end to its second, and way 1 back.
"""

from typing import Any, NamedTuple

import numpy as np

from fastgm.kernels.approximate import rough_exp, rough_log
from fastgm.kernels.arrays import GraphView, Pairs, Terms
from fastgm.kernels.compile import kernel
from fastgm.kernels.lanes import SINGLES, at_least, at_most, filled, load, sqrt, store, transpose
from fastgm.kernels.tables import edge_lanes, spread_edges

# These bounds keep every product a normal float32: denormals are a hundred times as slow.
_LOG_TABLE_LIMIT = 14.0
_LEAST_FACTOR = 1e-4
_UNDAMPED_ROUNDS = 4  # easy cases settle within these; damping is for those that oscillate
SILENT = -1


class Messages(NamedTuple):
    """Work arrays, for up to m graph nodes and w chosen edges. All sizes are padded."""

    along: np.ndarray  # (2, w, n), by way and slot
    apart: np.ndarray  # (m, n), the log of what each node tells its non-neighbours
    gap: np.ndarray  # (pairs,), Theta / Theta-bar where the graph has no edge
    natural: np.ndarray  # (pairs, statistics + 1), the pairs' edge terms, with the gap term last
    chosen: np.ndarray  # (w,), the edge in each slot
    slot: np.ndarray  # (edges,), the reverse, or SILENT
    degree: np.ndarray  # (m,), counting chosen edges
    n_chosen: np.ndarray  # (1,)
    max_degree: int  # an edge sends no message if both ends have this many that do


class Tile(NamedTuple):
    """One thread's scratch."""

    # Theta / Theta-bar where the graph has an edge: kept for every tile, or made anew each time.
    tables: np.ndarray  # (w / 16 or 1, pairs, 16)
    by_sender: np.ndarray  # (16, n)
    incoming: np.ndarray  # (2, n, 16), by way
    outgoing: np.ndarray  # (2, n, 16), with ones in the padding
    external: np.ndarray  # (2, 16), the senders' external mass
    statistics: np.ndarray  # (statistics, 16)


@kernel(inner=True)
def choose_edges(ends: np.ndarray, m: int, out: Messages) -> None:
    """Thin a dense graph evenly: some edges of each node say as much as all of them."""
    n_edges, n_chosen = len(ends), 0
    for h in range(m):
        out.degree[h] = 0
    edge, stride = 0, 2_147_483_647 % max(n_edges, 1)  # a prime stride visits every edge once
    for _ in range(n_edges):
        h, k = ends[edge, 0], ends[edge, 1]
        out.slot[edge] = SILENT
        if out.degree[h] < out.max_degree or out.degree[k] < out.max_degree:
            out.degree[h] += 1
            out.degree[k] += 1
            out.slot[edge], out.chosen[n_chosen] = n_chosen, edge
            n_chosen += 1
        edge += stride if edge + stride < n_edges else stride - n_edges
    out.n_chosen[0] = n_chosen


@kernel(inner=True)
def collect_pair_terms(terms: Terms, pairs: Pairs, out: Messages) -> None:
    """Put the listed pairs' terms side by side, since every tile reads them."""
    for pair in range(len(pairs.ends)):
        i, j = pairs.ends[pair, 0], pairs.ends[pair, 1]
        for column in range(len(terms.edge)):
            out.natural[pair, column] = terms.edge[column, i, j]
        out.gap[pair] = out.natural[pair, len(terms.edge)] = terms.gap[i, j]
    for pair in range(0, len(pairs.ends), SINGLES):
        store(_table_entries(load(out.gap, pair)), out.gap, pair)


@kernel(inner=True)
def send_along_edges(
    pairs: Pairs,
    graph: GraphView,
    beliefs: tuple[np.ndarray, np.ndarray],
    messages: Messages,
    tile: Tile,
    first: int,
    round_number: int,
) -> None:
    """Renew the messages of the slots from `first` on. `beliefs` is P and the external masses."""
    belief, external = beliefs
    edges = messages.chosen[first : min(first + SINGLES, messages.n_chosen[0])]
    kept, width = len(tile.tables) > 1, tile.by_sender.shape[1]
    table = tile.tables[first // SINGLES if kept else 0]
    if round_number == 1 or not kept:
        spread_edges(graph.edges, edges, tile.statistics)
        for pair in range(len(table)):
            natural = messages.natural[pair]
            log_ratio = edge_lanes(natural[len(tile.statistics)], natural, tile.statistics, 0)
            store(_table_entries(log_ratio), table, pair, 0)

    # The cavity correction: a sender must not echo what its receiver told it.
    for way in range(2):
        for lane in range(SINGLES):
            used = min(lane, len(edges) - 1)
            sender = graph.ends[edges[used], way]
            tile.external[way, lane] = external[sender]
            for i in range(0, width, SINGLES):
                cavity = load(belief, sender, i)
                if round_number > 1:
                    cavity /= load(messages.along, 1 - way, first + used, i)
                store(cavity, tile.by_sender, lane, i)
        transpose(tile.by_sender, tile.incoming[way])

    _sum_over_neighbours(pairs, table, tile)

    for way in range(2):
        along = messages.along[way, first : first + SINGLES]
        if round_number <= _UNDAMPED_ROUNDS:
            transpose(tile.outgoing[way], along)
            continue
        transpose(tile.outgoing[way], tile.by_sender)
        for lane in range(len(edges)):
            for i in range(0, width, SINGLES):
                store(sqrt(load(tile.by_sender, lane, i) * load(along, lane, i)), along, lane, i)


@kernel(inner=True)
def _sum_over_neighbours(pairs: Pairs, table: np.ndarray, tile: Tile) -> None:
    """M[i] = c_ext + sum_j (Theta / Theta-bar)[i, j] c[j], over c_ext + sum_j c[j], both ways."""
    n, cavity = len(pairs.rest_edge), tile.incoming
    outside_forth, outside_back = load(tile.external, 0, 0), load(tile.external, 1, 0)
    inside_forth = inside_back = filled(outside_forth, 0)
    for i in range(n):
        inside_forth = inside_forth + load(cavity, 0, i, 0)
        inside_back = inside_back + load(cavity, 1, i, 0)
    scale_forth, scale_back = 1 / (outside_forth + inside_forth), 1 / (outside_back + inside_back)
    for rank in range(n):
        i = pairs.order[rank]
        forth = outside_forth + pairs.rest_edge[i] * inside_forth
        back = outside_back + pairs.rest_edge[i] * inside_back
        for entry in range(pairs.start[rank], pairs.start[rank + 1]):
            ratio = load(table, pairs.pair[entry], 0)
            forth += ratio * load(cavity, 0, pairs.other[entry], 0)
            back += ratio * load(cavity, 1, pairs.other[entry], 0)
        store(forth * scale_forth, tile.outgoing, 0, i, 0)
        store(back * scale_back, tile.outgoing, 1, i, 0)


@kernel(inner=True)
def send_across_gaps(
    pairs: Pairs, beliefs: tuple[np.ndarray, np.ndarray], messages: Messages, tile: Tile, first: int
) -> None:
    """Renew what the nodes from `first` on tell those that they have no edge to."""
    belief, external = tile.incoming[0], load(beliefs[1], first)
    transpose(beliefs[0][first : first + SINGLES], belief)
    for rank in range(len(pairs.order)):
        i = pairs.order[rank]
        rest, neutral = pairs.rest_gap[i], external + load(belief, i, 0)
        factor = neutral + rest * (1 - neutral)
        for entry in range(pairs.start[rank], pairs.start[rank + 1]):
            factor += (messages.gap[pairs.pair[entry]] - rest) * load(belief, pairs.other[entry], 0)
        store(rough_log(at_least(factor, _LEAST_FACTOR)), tile.outgoing, 0, i, 0)
    transpose(tile.outgoing[0], messages.apart[first : first + SINGLES])


@kernel(inner=True)
def _table_entries(log_ratio: Any) -> Any:
    return rough_exp(at_most(at_least(log_ratio, -_LOG_TABLE_LIMIT), _LOG_TABLE_LIMIT))
