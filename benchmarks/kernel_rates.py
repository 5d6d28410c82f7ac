"""Whether each hot kernel vectorises, and how near it comes to one core's limits.

A kernel is inlined into a loop, whose x86 assembly is counted. Operations and bytes are counted
from the formulas, without padding, and exp and log count as the arithmetic that makes them.
"""

import re

import numba
import numpy as np

from benchmarks.comparison import timed
from benchmarks.workloads import planted
from fastgm import backend
from fastgm.kernels import energy, messages, moves, projection
from fastgm.kernels.arrays import GraphView
from fastgm.kernels.lanes import SINGLES, load, rows, store
from fastgm.learning import workspace

COLUMNS = ("Kernel", "Nodes", "Vector instructions", "Of peak arithmetic", "Of peak cache reads")
_REPEATS = 200
_TABLE_ENTRY, _LOGARITHM = 17, 9  # operations
_ARITHMETIC = re.compile(r"^\s*v?(?:f?n?m(?:add|sub)\d*|add|sub|mul|div)([ps])[sd]\s", re.MULTILINE)
_loop = numba.njit(error_model="numpy", _nrt=False)


@_loop
def _multiply_adds(x):
    a, b, c, d = load(x, 0), load(x, 16), load(x, 32), load(x, 48)
    e, f, g, h = load(x, 64), load(x, 80), load(x, 96), load(x, 112)
    for _ in range(1000 * _REPEATS):  # eight chains hide the latency
        a, b, c, d = a * a + a, b * b + b, c * c + c, d * d + d
        e, f, g, h = e * e + e, f * f + f, g * g + g, h * h + h
    store(a + b + c + d + e + f + g + h, x, 0)


@_loop
def _reads(x):
    a, b = load(x, 0), load(x, 0)
    for _ in range(_REPEATS):
        for i in range(0, len(x), 4 * SINGLES):
            a, b = a + (load(x, i) + load(x, i + 16)), b + (load(x, i + 32) + load(x, i + 48))
    store(a + b, x, 0)


@_loop
def _along_edges(pairs, graph, masses, sent, tile, terms, m):
    messages.choose_edges(graph.ends, m, sent)
    messages.collect_pair_terms(terms, pairs, sent)
    for _ in range(_REPEATS):
        messages.send_along_edges(pairs, graph, masses, sent, tile, 0, 1)


@_loop
def _across_gaps(pairs, masses, sent, tile):
    for _ in range(_REPEATS):
        messages.send_across_gaps(pairs, masses, sent, tile, 0)


@_loop
def _sinkhorn(mass, slack, row_scale, column_scale):
    for _ in range(_REPEATS):
        projection.scale_rows(mass, slack, column_scale, row_scale)
        projection.sum_columns(mass, row_scale, column_scale)
        projection.scale_columns(slack, column_scale)


@_loop
def _gains(board, ends, m):
    moves.list_neighbours(board, ends, m)
    for turn in range(_REPEATS):
        moves.update_gains(board, turn % m, turn % len(board.holder), 1, 0, len(board.holder))


@_loop
def _energy(ratios, matched, absent, slopes):
    for _ in range(_REPEATS):
        energy.energy_and_slopes(ratios, matched, absent, slopes)


def _cases(n):
    """Name, loop, arguments, and one repeat's operations, values read, and bytes a value."""
    (graph,), _, model = planted("mesh", n, 1)
    batch, terms, pairs = (
        model._pack([graph]),
        model.parameters_.terms,
        model.parameters_.likely_pairs,
    )
    view, m, e, p = GraphView(*batch.packed[2:]), graph.n_nodes, graph.n_edges, len(pairs.ends)
    work, belief = workspace.beliefs(terms, p, m, e, 1), workspace.search(m, n).belief
    belief[:], work.external[:], work.mass[:], work.column_scale[:] = 1 / n, 1, 1, 1
    common = (belief, work.external), work.messages, work.tile
    counts = SINGLES * (p * (_TABLE_ENTRY + 8) + 10 * n), SINGLES * (9 * p + 8 * n), 4
    yield "Theta tables and edge messages", _along_edges, (pairs, view, *common, terms, m), counts
    counts = SINGLES * (4 * p + (5 + _LOGARITHM) * n), SINGLES * (2 * p + 3 * n), 4
    yield "Messages across gaps", _across_gaps, (pairs, *common), counts
    arguments = work.mass, np.ones(len(work.column_scale), "f"), work.row_scale, work.column_scale
    yield "Sinkhorn projection", _sinkhorn, arguments, (4 * m * n, 4 * m * n, 4)
    board, degree = workspace.board(terms, batch, m, e, True), 2 * e / m
    counts = n * (2 + 6 * degree), n * (2 + 4 * degree), 8
    yield "Gains of the local search", _gains, (board, view.ends, m), counts
    if n <= 100:
        parameters = model.node_prob_, model.edge_prob_, model.weight_mean_, model.weight_var_
        ratios = backend.theta_tables(graph, *parameters, external_prob=0.5).ratios
        arguments = ratios, np.full((m, n), 1 / n), np.ones(n), workspace.slopes(m, n, e)
        counts = n * n / 2 * (15 * e + 11 * m), n * n / 2 * (15 * e + 6 * m), 8
        yield "The paper's energy and differential", _energy, arguments, counts


def kernels():
    small = rows(4096, dtype=np.float32)  # fits the first-level cache
    peak_operations = 1000 * 16 * SINGLES / timed(lambda: _multiply_adds(small))[0]
    peak_bytes = small.nbytes / timed(lambda: _reads(small))[0]
    rate = (
        f"{_REPEATS * peak_operations / 1e9:.0f} GFLOP/s",
        f"{_REPEATS * peak_bytes / 1e9:.0f} GB/s",
    )
    yield "The limits: float32 multiply-adds, first-level cache", "", "", *rate
    for n in 20, 100, 1000:
        for name, loop, arguments, (operations, values, width) in _cases(n):
            seconds = timed(lambda: loop(*arguments), 0.5)[0]  # noqa: B023
            kinds = _ARITHMETIC.findall(loop.inspect_asm(loop.signatures[0]))
            shares = operations * width / 4 / peak_operations, values * width / peak_bytes
            vectors = f"{kinds.count('p')} of {len(kinds)}"
            yield name, n, vectors, *(f"{share / seconds:.0%}" for share in shares)
