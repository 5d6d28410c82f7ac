"""Belief propagation over correspondences: from the messages to P, round after round.

A job is a block of 16 graph nodes or edges. Sums over nodes are kept by block and added in order,
so that they do not depend on the number of threads.
"""

from typing import Any, NamedTuple

import numpy as np

from fastgm.kernels.approximate import rough_exp, rough_log
from fastgm.kernels.arrays import GraphView, Pairs, Terms
from fastgm.kernels.compile import kernel
from fastgm.kernels.lanes import SINGLES, at_least, at_most, filled, largest, load, store, total
from fastgm.kernels.messages import (
    SILENT,
    Messages,
    Tile,
    choose_edges,
    collect_pair_terms,
    send_across_gaps,
    send_along_edges,
)
from fastgm.kernels.moves import Board
from fastgm.kernels.projection import scale_columns, scale_rows, sum_columns
from fastgm.kernels.team import Team, job_number, take_job

# These bounds keep every product a normal float32.
_LOG_LEAST_BELIEF = -30.0
_LEAST_BELIEF = 1e-13
_NO_NODE = -1e30  # the logit in the padding
_SINKHORN_SWEEPS = 2
_SETTLED = 0.02  # mean change of a node's beliefs in a round


class Beliefs(NamedTuple):
    """Work arrays, for up to m graph nodes and n model nodes, both padded."""

    messages: Messages
    tile: Tile
    unary: np.ndarray  # (m, n), U
    mass: np.ndarray  # (m, n), the logits, and then their exponentials
    external: np.ndarray  # (m,), the mass on "external"
    row_scale: np.ndarray  # (m,)
    column_scale: np.ndarray  # (n,)
    price: np.ndarray  # (n,), the log of all earlier column scales
    everyone: np.ndarray  # (n,), the sum of `messages.apart`
    absent: np.ndarray  # (n,), the mass on "absent", before scaling
    block_sums: np.ndarray  # (m / 16, n)
    changes: np.ndarray  # (rounds + 1, m / 16), kept so that a late thread stops at the same round


@kernel(inner=True, inline=False)
def propagate(
    terms: Terms,
    pairs: Pairs,
    graph: GraphView,
    board: Board,
    work: Beliefs,
    team: Team,
    belief: np.ndarray,
) -> None:
    """Write the marginals of the correspondence to `belief`. The `board` is clear, and holds U."""
    m, messages, masses = len(graph.nodes.value), work.messages, (belief, work.external)
    n_blocks = _count_blocks(m)
    while take_job(team, 1):
        choose_edges(graph.ends, m, messages)
        collect_pair_terms(terms, pairs, messages)
        for i in range(len(work.price)):
            work.price[i], work.column_scale[i], work.absent[i] = 0, 1, 1
    n_tiles = _count_blocks(messages.n_chosen[0])

    for round_number in range(len(work.changes)):
        while round_number > 0 and take_job(team, n_tiles + n_blocks):
            job = job_number(team)
            if job < n_tiles:
                first = job * SINGLES
                send_along_edges(pairs, graph, masses, messages, work.tile, first, round_number)
            else:
                send_across_gaps(pairs, masses, messages, work.tile, (job - n_tiles) * SINGLES)
                _add_rows(messages.apart[_block(job - n_tiles, m)], work.block_sums[job - n_tiles])
        while round_number > 0 and take_job(team, 1):
            _add_rows(work.block_sums[:n_blocks], work.everyone)
            _carry_prices(work)

        for sweep in range(_SINKHORN_SWEEPS + 1):
            while take_job(team, n_blocks):
                job = job_number(team)
                rows = _block(job, m)
                for h in range(rows.start, rows.stop if sweep == 0 else 0):
                    _gather_logits(graph, board, work, h, round_number)
                    _exponentiate(work, h)
                mass, row_scale = work.mass[rows], work.row_scale[rows]
                scale_rows(mass, work.external[rows], work.column_scale, row_scale)
                if sweep < _SINKHORN_SWEEPS:
                    sum_columns(mass, row_scale, work.block_sums[job])
                else:
                    work.changes[round_number, job] = _apply_scales(work, rows, belief)
            while sweep < _SINKHORN_SWEEPS and take_job(team, 1):
                _add_rows(work.block_sums[:n_blocks], work.column_scale)
                scale_columns(work.absent, work.column_scale)

        change = 0.0
        for job in range(n_blocks):
            change += work.changes[round_number, job]
        if change < _SETTLED * m and round_number > 1:
            return


@kernel(inner=True)
def _count_blocks(size: int) -> int:
    return (size + SINGLES - 1) // SINGLES


@kernel(inner=True)
def _block(number: int, size: int) -> slice:
    return slice(number * SINGLES, min(size, (number + 1) * SINGLES))


@kernel(inner=True)
def _add_rows(rows: np.ndarray, out: np.ndarray) -> None:
    for i in range(0, len(out), SINGLES):
        column = load(rows, 0, i)
        for row in range(1, len(rows)):
            column += load(rows, row, i)
        store(column, out, i)


@kernel(inner=True)
def _carry_prices(work: Beliefs) -> None:
    """Move the column scales into the exponent, where they cannot underflow."""
    for i in range(0, len(work.price), SINGLES):
        price = load(work.price, i) + rough_log(load(work.column_scale, i))
        store(price, work.price, i)
        store(_masses(price), work.absent, i)
        store(filled(price, 1), work.column_scale, i)


@kernel(inner=True)
def _gather_logits(
    graph: GraphView, board: Board, work: Beliefs, h: int, round_number: int
) -> None:
    """U, plus the logs of all that node h hears."""
    logit, apart, along = work.mass[h], work.messages.apart, work.messages.along
    blocks = range(0, len(logit), SINGLES)
    if round_number == 0:
        for i in range(len(board.holder)):
            logit[i] = work.unary[h, i] = board.gain[h, i]
        for i in range(len(board.holder), len(logit)):
            logit[i] = work.unary[h, i] = _NO_NODE
        return
    # Count every other node as a non-neighbour, then correct that along the edges.
    for i in blocks:
        others = load(work.everyone, i) - load(apart, h, i)
        store(load(work.unary, h, i) + others + load(work.price, i), logit, i)
    for entry in range(board.start[h], board.start[h + 1]):
        k, edge = board.neighbour[entry], board.via[entry]
        slot, way = work.messages.slot[edge], int(graph.ends[edge, 0] == h)
        for i in blocks:
            corrected = load(logit, i) - load(apart, k, i)
            if slot != SILENT:
                corrected += rough_log(load(along, way, slot, i))
            store(corrected, logit, i)


@kernel(inner=True)
def _exponentiate(work: Beliefs, h: int) -> None:
    """Turn node h's logits into masses, of which its best option has 1."""
    logit = work.mass[h]
    peaks = filled(load(logit, 0), 0)
    for i in range(0, len(logit), SINGLES):
        peaks = at_least(load(logit, i), peaks)
    peak = largest(peaks)
    for i in range(0, len(logit), SINGLES):
        store(_masses(load(logit, i) - peak), logit, i)
    work.external[h] = largest(_masses(filled(peaks, -peak)))


@kernel(inner=True)
def _apply_scales(work: Beliefs, rows: slice, belief: np.ndarray) -> float:
    """Write the rows of P, and return by how much they have changed."""
    rises = filled(load(work.price, 0), 0)
    for h in range(rows.start, rows.stop):
        work.external[h] *= work.row_scale[h]
        for i in range(0, len(work.price), SINGLES):
            scale = work.row_scale[h] * load(work.column_scale, i)
            new = scale * load(work.mass, h, i) + _LEAST_BELIEF
            rises += at_least(new - load(belief, h, i), 0)
            store(new, belief, h, i)
    return 2 * total(rises)


@kernel(inner=True)
def _masses(logit: Any) -> Any:
    return rough_exp(at_most(at_least(logit, _LOG_LEAST_BELIEF), 0))
