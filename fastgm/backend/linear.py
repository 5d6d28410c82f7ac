"""Linear assignment, soft and hard, with pygmtools' signatures."""

import operator

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from fastgm.backend.arrays import real_numbers
from fastgm.backend.score_batch import ScoreBatch, score_batch
from fastgm.kernels.batch_projection import SAFE_STEPS, Batch, balance_batch, stabilise
from fastgm.parallel import thread_count, thread_map

_DUMMY_LOG_WEIGHT = -100.0  # pygmtools' value, whatever tau is


def sinkhorn(
    s: ArrayLike,
    n1: ArrayLike | None = None,
    n2: ArrayLike | None = None,
    unmatch1: ArrayLike | None = None,
    unmatch2: ArrayLike | None = None,
    dummy_row: bool = False,
    max_iter: int = 10,
    tau: float = 1.0,
    batched_operation: bool = False,
    backend: str | None = None,
) -> np.ndarray:
    """Scale ``exp(s / tau)`` towards a doubly stochastic matrix, as `pygmtools.sinkhorn` does.

    Parameters
    ----------
    s : array of shape (rows, columns) or (batch, rows, columns)
        Scores. A score of -inf forbids a pair.
    n1, n2 : int or array of shape (batch,), optional
        How many rows and columns of each matrix count. The rest is padding.
    unmatch1, unmatch2 : arrays of shape ([batch,] rows) and ([batch,] columns), optional
        Scores for leaving each row and each column unmatched. Give both or neither.
    dummy_row : bool
        Pad each matrix to a square while it is scaled.
    max_iter : int
        The number of steps. They alternate between the sides, starting with the shorter.
    tau : float
        The temperature. The smaller it is, the closer the limit is to `hungarian`.
    batched_operation : bool
        Has no effect: the whole batch is always done at once.
    backend : None or "numpy"

    Returns
    -------
    ndarray
        Shaped like `s`, with zeros in the padding. It is float64 unless `s` is another float.

    Examples
    --------
    >>> sinkhorn([[2.0, 0.0], [0.0, 2.0]]).round(2)
    array([[0.88, 0.12],
           [0.12, 0.88]])
    """
    s = real_numbers(s, "s")
    batch = score_batch(s, n1, n2, unmatch1, unmatch2, backend)
    if operator.index(max_iter) < 0:
        raise ValueError(f"max_iter={max_iter} is not valid: give a number of steps, 0 or more.")
    if not 0 < tau < np.inf:
        raise ValueError(f"tau={tau} is not valid: give a positive, finite temperature.")

    with np.errstate(all="ignore"):  # padding may hold anything
        if s.shape[-2] > s.shape[-1]:
            result = _sinkhorn_wide(batch.transposed(), dummy_row, max_iter, tau).swapaxes(1, 2)
        else:
            result = _sinkhorn_wide(batch, dummy_row, max_iter, tau)
    if np.isnan(result.sum()):
        raise ValueError(
            f"matrix {np.isnan(result).any(axis=(1, 2)).argmax()} cannot be scaled: scores must "
            "not be NaN or +inf, and each row and column needs one above -inf."
        )
    return result.reshape(s.shape).astype(s.dtype if s.dtype.kind == "f" else float, copy=False)


def hungarian(
    s: ArrayLike,
    n1: ArrayLike | None = None,
    n2: ArrayLike | None = None,
    unmatch1: ArrayLike | None = None,
    unmatch2: ArrayLike | None = None,
    nproc: int = 1,
    backend: str | None = None,
) -> np.ndarray:
    """Find the matching with the highest total score, as `pygmtools.hungarian` does.

    Parameters
    ----------
    s, n1, n2, unmatch1, unmatch2, backend
        As for `sinkhorn`.
    nproc : int
        The number of threads that share the batch, or -1 for all cores.

    Returns
    -------
    ndarray
        With the shape and dtype of `s`: 1 for each matched pair, and 0 elsewhere.

    Examples
    --------
    >>> hungarian([[1, 5], [3, -4]], unmatch1=[0, 2], unmatch2=[2, 0])
    array([[0, 1],
           [0, 0]])
    """
    s = real_numbers(s, "s")
    batch = score_batch(s, n1, n2, unmatch1, unmatch2, backend)
    matchings = np.zeros(batch.scores.shape, s.dtype)
    n_threads = thread_count(nproc or 1)

    def match_share(first: int) -> None:
        for item in range(first, len(matchings), n_threads):
            matchings[item][_best_pairs(batch, item, unmatch1 is not None)] = 1

    thread_map(match_share, range(n_threads), n_threads)
    return matchings.reshape(s.shape)


def _sinkhorn_wide(batch: ScoreBatch, dummy_row: bool, n_steps: int, tau: float) -> np.ndarray:
    """Project a batch whose padded shape has no more rows than columns."""
    n_items, height, width = batch.scores.shape
    matrices = np.divide(batch.scores, tau, dtype=np.float64, order="C")
    row_slack = np.divide(batch.unmatched_rows, tau, order="C")
    column_slack = np.divide(batch.unmatched_columns, tau, order="C")

    # The shorter side goes first, so tall matrices are turned within their padding.
    tall = np.flatnonzero(batch.n_rows > batch.n_columns)
    square = np.s_[tall, :height, :height]
    matrices[square] = matrices[square].swapaxes(1, 2)
    row_slack[tall], column_slack[tall, :height] = column_slack[tall, :height], row_slack[tall]
    n_rows = np.minimum(batch.n_rows, batch.n_columns)
    n_columns = np.maximum(batch.n_rows, batch.n_columns)

    if dummy_row:
        # As in pygmtools, a dummy row that lies in the padding keeps the unmatched score there.
        matrices = np.concatenate((matrices, np.empty((n_items, width - height, width))), axis=1)
        row_slack = np.hstack((row_slack, np.full((n_items, width - height), -np.inf)))
        dummies = np.arange(width) >= n_rows[:, None]
        matrices[dummies] = _DUMMY_LOG_WEIGHT
        result = _project(Batch(matrices, row_slack, column_slack, n_columns, n_columns), n_steps)
        result[dummies] = 0
    else:
        result = _project(Batch(matrices, row_slack, column_slack, n_rows, n_columns), n_steps)
    result[square] = result[square].swapaxes(1, 2)
    return result[:, :height]


def _project(logs: Batch, n_steps: int) -> np.ndarray:
    """Take Sinkhorn steps in runs, going back to the logs before the scales can overflow."""
    n_items, _, width = logs.matrices.shape
    work = np.empty(width)
    while True:
        run = min(n_steps, SAFE_STEPS)
        n_steps -= run
        steps_left = np.full(n_items, run, np.int64)
        if run:
            stabilise(logs, steps_left, work)
        matrices = np.exp(logs.matrices, out=None if n_steps else logs.matrices)
        slack = np.exp(logs.row_slack), np.exp(logs.column_slack)
        weights = Batch(matrices, *slack, logs.n_rows, logs.n_columns)
        column_scales = np.ones((n_items, width))
        balance_batch(weights, steps_left, column_scales, work)
        if not n_steps:
            return matrices
        # The row scales need not be kept: the next step sets them afresh.
        shifts = np.log(column_scales)
        logs.matrices[:] += shifts[:, None]
        logs.column_slack[:] += shifts


def _best_pairs(batch: ScoreBatch, item: int, may_skip: bool) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns matched in one matrix. SciPy's solver breaks ties as in pygmtools."""
    n_rows, n_columns = int(batch.n_rows[item]), int(batch.n_columns[item])
    scores = batch.scores[item, :n_rows, :n_columns]
    if may_skip:
        # Each row and column gets a stand-in partner, and spare stand-ins pair up for nothing.
        extended = np.full((n_rows + n_columns,) * 2, -np.inf)
        extended[:n_rows, :n_columns] = scores
        extended[n_rows:, n_columns:] = 0
        np.fill_diagonal(extended[:n_rows, n_columns:], batch.unmatched_rows[item, :n_rows])
        np.fill_diagonal(extended[n_rows:, :n_columns], batch.unmatched_columns[item, :n_columns])
        scores = extended
    try:
        rows, columns = linear_sum_assignment(scores, maximize=True)
    except ValueError as error:
        raise ValueError(
            f"matrix {item} cannot be matched ({error}): scores must not be NaN or +inf, and "
            "some matching must avoid all that are -inf."
        ) from None
    if not may_skip:
        return rows, columns
    real = (rows < n_rows) & (columns < n_columns)
    return rows[real], columns[real]
