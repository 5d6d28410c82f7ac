"""Contingency tables of categorical columns, and their test statistics."""

from typing import NamedTuple

import numpy as np

from fastgm.kernels.compile import kernel

_ROW_BLOCK = 128


class Columns(NamedTuple):
    """Categories as numbers from 0. A missing cell holds its column's `n_states`."""

    codes: np.ndarray  # (n_columns, n_rows)
    n_states: np.ndarray  # (n_columns,)
    n_codes: np.ndarray  # (n_columns,) one more than n_states where cells are missing


class BitPlanes(NamedTuple):
    """For each code of the columns that have few, the rows that hold it, 64 to a word."""

    words: np.ndarray  # (n_planes, n_words)
    totals: np.ndarray  # (n_planes,) bits set
    first: np.ndarray  # (n_columns,) a column's first plane, or -1


@kernel(allocates=True)
def number_integers(
    values: np.ndarray, codes: np.ndarray, first_rows: np.ndarray, n_states: np.ndarray
) -> None:
    """Number each column's integers in order of appearance, if they lie close to its first.

    `values` is (n_rows, n_columns) and `codes` its transpose. `first_rows` (n_columns, 256) gets
    the row in which each code first appears. `n_states` is left 0 for the other columns.
    """
    n_rows, n_columns = values.shape
    code_of_byte = np.full((n_columns, 256), -1, np.int16)
    bits_seen = np.zeros(n_columns, np.uint64)
    block = np.empty((_ROW_BLOCK, n_columns), np.uint8)
    for start in range(0, n_rows, _ROW_BLOCK):
        # Narrow a block of rows to bytes, which are then transposed within the cache.
        height = min(_ROW_BLOCK, n_rows - start)
        for row in range(height):
            source, target = values[start + row], block[row]
            for column in range(n_columns):
                offset = np.uint64(np.int64(source[column]) - np.int64(values[0, column]) + 128)
                bits_seen[column] |= offset
                target[column] = np.uint8(offset)
        for column in range(n_columns):
            lookup, out = code_of_byte[column], codes[column, start:]
            for row in range(height):
                code = lookup[block[row, column]]
                if code < 0:
                    code = lookup[block[row, column]] = n_states[column]
                    first_rows[column, code] = start + row
                    n_states[column] += 1
                out[row] = code
    for column in range(n_columns):
        if bits_seen[column] > 255:
            n_states[column] = 0


@kernel(allocates=True)
def count_cells(columns: Columns, chosen: np.ndarray) -> np.ndarray:
    """The flat contingency table of the chosen columns, with `n_codes` places along each axis."""
    n_cells = 1
    cell_of_row = np.zeros(columns.codes.shape[1], np.uint32)
    for column in chosen:
        codes, width = columns.codes[column], np.uint32(columns.n_codes[column])
        n_cells *= columns.n_codes[column]
        for row in range(len(codes)):
            cell_of_row[row] = cell_of_row[row] * width + codes[row]
    counts = np.zeros(n_cells, np.int64)
    for row in range(len(cell_of_row)):
        counts[cell_of_row[row]] += 1
    return counts


@kernel(allocates=True)
def count_table(columns: Columns, planes: BitPlanes, chosen: np.ndarray) -> np.ndarray:
    """The same table, by way of the bit planes for a pair of columns that have them."""
    first, second = planes.first[chosen[0]], planes.first[chosen[-1]]
    if len(chosen) != 2 or first < 0 or second < 0:
        return count_cells(columns, chosen)
    height, width = columns.n_codes[chosen[0]], columns.n_codes[chosen[1]]
    table = np.empty(height * width, np.int64)
    _count_by_planes(planes, first, height, second, width, table)
    return table


@kernel(allocates=True)
def cell_statistic(
    cells: np.ndarray, counts: np.ndarray, height: int, width: int, pearson: bool
) -> tuple[float, int, float]:
    """G or Pearson's statistic, its degrees of freedom, and the total count.

    `cells` lists the occupied places of a (strata, height, width) table in ascending order.
    Each stratum's degrees of freedom count only the rows and columns that it occupies.
    """
    row_total, column_total = np.zeros(height), np.zeros(width)
    statistic, dof, grand_total = 0.0, 0, 0.0
    start = 0
    while start < len(cells):
        origin = cells[start] - cells[start] % (height * width)
        stop, total, n_rows, n_columns = start, 0.0, 0, 0
        while stop < len(cells) and cells[stop] < origin + height * width:
            row, column = divmod(cells[stop] - origin, width)
            n_rows += row_total[row] == 0
            n_columns += column_total[column] == 0
            row_total[row] += counts[stop]
            column_total[column] += counts[stop]
            total += counts[stop]
            stop += 1
        if n_rows > 1 and n_columns > 1:
            dof += (n_rows - 1) * (n_columns - 1)
            for cell in range(start, stop):
                row, column = divmod(cells[cell] - origin, width)
                ratio = counts[cell] * total / (row_total[row] * column_total[column])
                # The sum of O (O / E - 1) is that of (O - E)^2 / E, empty cells included.
                statistic += counts[cell] * (ratio - 1 if pearson else 2 * np.log(ratio))
        for cell in range(start, stop):
            row, column = divmod(cells[cell] - origin, width)
            row_total[row] = column_total[column] = 0.0
        grand_total += total
        start = stop
    return max(statistic, 0.0), dof, grand_total


@kernel(allocates=True)
def table_statistic(
    columns: Columns, chosen: np.ndarray, table: np.ndarray, pearson: bool, pseudocount: float
) -> tuple[float, int, float]:
    """`cell_statistic` for the last two axes of a table from `count_cells`, on complete rows."""
    cells, counts = np.empty(len(table), np.int64), np.empty(len(table))
    n_occupied = 0
    for cell in range(len(table)):
        if table[cell] + pseudocount > 0 and _is_complete(columns, chosen, cell):
            cells[n_occupied], counts[n_occupied] = cell, table[cell] + pseudocount
            n_occupied += 1
    height, width = columns.n_codes[chosen[-2]], columns.n_codes[chosen[-1]]
    return cell_statistic(cells[:n_occupied], counts[:n_occupied], height, width, pearson)


@kernel(allocates=True)
def pair_statistics(
    columns: Columns,
    planes: BitPlanes,
    pairs: np.ndarray,
    pearson: bool,
    pseudocount: float,
    out: np.ndarray,
) -> None:
    """`table_statistic` for each pair of columns, into the rows of `out`."""
    for index in range(len(pairs)):
        pair = pairs[index]
        table = count_table(columns, planes, pair)
        statistic, dof, total = table_statistic(columns, pair, table, pearson, pseudocount)
        out[index, 0], out[index, 1], out[index, 2] = statistic, dof, total


@kernel(inner=True)
def _is_complete(columns: Columns, chosen: np.ndarray, cell: int) -> bool:
    stride = 1
    for axis in range(len(chosen) - 1, -1, -1):
        n_codes, n_states = columns.n_codes[chosen[axis]], columns.n_states[chosen[axis]]
        if n_codes > n_states and cell // stride % n_codes == n_states:
            return False
        stride *= n_codes
    return True


@kernel(inner=True)
def _count_by_planes(
    planes: BitPlanes, first: int, height: int, second: int, width: int, table: np.ndarray
) -> None:
    """Count all but the last row and column, which follow from the margins."""
    for row in range(height):
        table[row * width + width - 1] = planes.totals[first + row]
    for column in range(width - 1):
        rest = planes.totals[second + column]
        for row in range(height):
            count = rest
            if row < height - 1:
                count = _shared_bits(planes.words[first + row], planes.words[second + column])
            table[row * width + column] = count
            table[row * width + width - 1] -= count
            rest -= count


@kernel(inner=True)
def _shared_bits(first: np.ndarray, second: np.ndarray) -> int:
    total = np.uint64(0)
    for word in range(len(first)):
        # LLVM turns this classic bit count into the processor's own instruction.
        bits = first[word] & second[word]
        bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
        pairs = np.uint64(0x3333333333333333)
        bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
        bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
        total += (bits * np.uint64(0x0101010101010101)) >> np.uint64(56)
    return int(np.int64(total))
