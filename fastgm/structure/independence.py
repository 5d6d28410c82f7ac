"""Mutual information and tests of independence between categorical columns."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, entr

from fastgm.checks import check_choice
from fastgm.kernels.structure import counting
from fastgm.kernels.structure.counting import BitPlanes, Columns
from fastgm.structure.categories import encode

TESTS = ("g", "chi2")
MAX_COLUMNS = 10_000
# Beyond this many codes, counting row by row is faster than intersecting bit planes.
_MAX_PLANES = 12
_WORK_PER_CALL = 200_000_000


class IndependenceResult(NamedTuple):
    """A small `pvalue` is evidence of dependence."""

    statistic: float
    dof: int
    pvalue: float


class PairStatistics(NamedTuple):
    """Symmetric (n_columns, n_columns) arrays with a zero diagonal, and the planes counted."""

    statistic: np.ndarray
    dof: np.ndarray
    total: np.ndarray
    planes: BitPlanes

    @property
    def information(self) -> np.ndarray:
        """Mutual information, if the statistic is G."""
        return self.statistic / (2 * np.maximum(self.total, 1))


def mutual_information(Y: Any, *, missing: str = "raise") -> np.ndarray:
    """The mutual information of each pair of columns, in nats; entropies on the diagonal.

    Parameters
    ----------
    Y : array or DataFrame of shape (n_rows, n_columns)
        Categories: strings, booleans or whole numbers.
    missing : {"raise", "pairwise"}
        "pairwise" uses, for each pair, the rows where both cells are present.

    Examples
    --------
    >>> mutual_information([["a", 0, 0], ["a", 0, 1], ["b", 1, 0], ["b", 1, 1]]).round(3)[0]
    array([0.693, 0.693, 0.   ])
    """
    _, columns = encode(Y, missing)
    pairs = pair_statistics(columns)
    information = pairs.information
    for column in range(len(information)):
        counts = contingency_table(columns, pairs.planes, [column])
        information[column, column] = entr(counts / max(counts.sum(), 1)).sum()
    return information


def independence_test(
    Y: Any,
    i: Hashable,
    j: Hashable,
    given: Any = (),
    test: str = "g",
    *,
    missing: str = "raise",
) -> IndependenceResult:
    """Test whether two columns are independent, given some others.

    Parameters
    ----------
    Y : array or DataFrame of shape (n_rows, n_columns)
        Categories. Only the columns of the test are read.
    i, j : column names or positions
    given : column names or positions
        Each combination of their values is a stratum. A stratum's degrees of freedom count only
        the categories that occur in it; with no degrees of freedom, the p-value is 1.
    test : {"g", "chi2"}
        The likelihood-ratio test or Pearson's, without a continuity correction.
    missing : {"raise", "pairwise"}
        "pairwise" uses the rows that are complete in these columns.

    Examples
    --------
    >>> independence_test([[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 1]], 0, 1, given=[2])
    IndependenceResult(statistic=0.0, dof=0, pvalue=1.0)
    """
    check_choice("test", test, TESTS)
    several = isinstance(given, Iterable) and not isinstance(given, str)
    wanted = [*given, i, j] if several else [given, i, j]
    schema, columns = encode(Y, missing, only=wanted)
    if len(set(schema.names or ())) < len(wanted):
        raise ValueError(f"i={i!r}, j={j!r} and given={given!r} must all be different columns.")
    statistic, dof, _ = stratified_statistic(columns, range(len(wanted)), test)
    return IndependenceResult(statistic, dof, float(pvalue(statistic, dof)))


def pvalue(statistic: Any, dof: Any) -> Any:
    """The chi-square tail. With no degrees of freedom the statistic is 0, and this is 1."""
    return chdtrc(dof + (dof == 0), statistic)


def contingency_table(columns: Columns, planes: BitPlanes, chosen: Sequence[int]) -> np.ndarray:
    """The counts of the complete rows, with one axis for each chosen column."""
    places = np.array(chosen)
    table = counting.count_table(columns, planes, places).reshape(columns.n_codes[places])
    return table[tuple(map(slice, columns.n_states[places]))]


def stratified_statistic(
    columns: Columns, chosen: Sequence[int], test: str
) -> tuple[float, int, float]:
    """The statistic, degrees of freedom and row count for the last two columns given the rest."""
    places = np.array(chosen)
    widths = columns.n_codes[places].tolist()
    if math.prod(widths) <= _largest_dense_table(columns):
        table = counting.count_cells(columns, places)
        return counting.table_statistic(columns, places, table, test == "chi2", 0.0)

    # List only the occupied cells, so that memory follows the rows.
    codes = columns.codes[places]
    codes = codes[:, (codes < columns.n_states[places, None]).all(axis=0)]
    cells, n_cells = np.zeros(codes.shape[1], np.int64), 1
    for axis, width in enumerate(widths):
        if axis < len(widths) - 1 and n_cells * width * widths[-1] * widths[-2] >= 2**63:
            strata, cells = np.unique(cells, return_inverse=True)
            n_cells = len(strata)
        cells, n_cells = cells * width + codes[axis], n_cells * width
    cells, counts = np.unique(cells, return_counts=True)
    return counting.cell_statistic(cells, counts.astype(float), *widths[-2:], test == "chi2")


def pair_statistics(columns: Columns, test: str = "g", pseudocount: float = 0.0) -> PairStatistics:
    """Test all pairs of columns, after adding a pseudocount to each cell."""
    n_columns, n_rows = columns.codes.shape
    if n_columns > MAX_COLUMNS:
        raise ValueError(
            f"Y has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}: select some, or "
            "transpose Y if its rows are the variables."
        )
    planes = _bit_planes(columns)
    results = np.zeros((3, n_columns, n_columns))
    places = np.arange(n_columns)
    step = 1 + _WORK_PER_CALL // (n_columns * (n_rows + 20 * columns.n_codes.max() ** 2))
    for start in range(0, n_columns, step):
        batch = np.argwhere(places[start : start + step, None] < places)
        batch[:, 0] += start
        sizes = columns.n_codes[batch[:, 0]] * columns.n_codes[batch[:, 1]]
        dense = (sizes <= _largest_dense_table(columns)) | (pseudocount > 0)
        found = np.empty((dense.sum(), 3))
        counting.pair_statistics(columns, planes, batch[dense], test == "chi2", pseudocount, found)
        results[:, *batch[dense].T] = found.T
        for pair in batch[~dense]:
            results[:, *pair] = stratified_statistic(columns, pair, test)
    for matrix in results:
        matrix += matrix.T
    return PairStatistics(results[0], results[1], results[2], planes)


def _largest_dense_table(columns: Columns) -> int:
    return min(8 * columns.codes.shape[1] + 1024, 2**31)


def _bit_planes(columns: Columns) -> BitPlanes:
    n_planes = np.where(columns.n_codes <= _MAX_PLANES, columns.n_codes, 0)
    first = np.where(n_planes > 0, n_planes.cumsum() - n_planes, -1)
    # Planes that start and end on a cache line of eight words are read faster.
    n_words = 8 * math.ceil(columns.codes.shape[1] / 512)
    memory = np.zeros(n_planes.sum() * n_words + 8, np.uint64)
    words = memory[-memory.ctypes.data % 64 // 8 :][: len(memory) - 8].reshape(-1, n_words)
    for codes, start, count in zip(columns.codes, first, n_planes, strict=True):
        if count:
            packed = np.packbits(codes == np.arange(count, dtype=codes.dtype)[:, None], axis=1)
            words.view(np.uint8)[start : start + count, : packed.shape[1]] = packed
    return BitPlanes(words, np.bitwise_count(words).sum(axis=1, dtype=np.int64), first)
