"""From arrays and DataFrames of categories to columns of small integers, and back.

Categories are numbered in order of appearance, so no result depends on how they are spelled.
"""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastgm.checks import check_choice
from fastgm.graph import Graph
from fastgm.kernels.structure.counting import Columns, number_integers


@dataclass(frozen=True)
class Schema:
    """The columns of a table: their names, if it has any, and the category of each code."""

    names: tuple[Hashable, ...] | None
    categories: list[np.ndarray]

    def name(self, column: int) -> Hashable:
        return int(column) if self.names is None else self.names[column]

    def graph(self, edges: ArrayLike, weights: ArrayLike | None = None) -> Graph:
        """A graph whose nodes are the columns."""
        return Graph(len(self.categories), edges, weights, node_names=self.names)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        """The (n_rows, n_columns) array of categories for (n_columns, n_rows) codes."""
        mixed = len({known.dtype.kind for known in self.categories}) > 1
        columns = [known[column] for known, column in zip(self.categories, codes, strict=True)]
        return np.stack(columns, axis=1, dtype=object if mixed else None)

    def recode(self, Y: Any, missing: str | None = None) -> np.ndarray:
        """New rows in these codes: -1 for a missing cell, `n_states` for an unseen category."""
        schema, columns = encode(Y, missing)
        if len(schema.categories) != len(self.categories):
            raise ValueError(
                f"Y has {len(schema.categories)} columns, but the training data had "
                f"{len(self.categories)}: give the same columns."
            )
        sources: Sequence[int] = range(len(self.categories))
        if self.names is not None and schema.names is not None:
            sources = [find_column(schema.names, len(sources), name) for name in self.names]
        codes = np.empty(columns.codes.shape, np.int32)
        for target, (known, source) in enumerate(zip(self.categories, sources, strict=True)):
            code_of = {category: code for code, category in enumerate(known.tolist())}
            found = schema.categories[source].tolist()
            translation = np.array([code_of.get(category, len(known)) for category in found] + [-1])
            codes[target] = translation.take(columns.codes[source])
        return codes


def encode(
    Y: Any, missing: str | None = None, only: Sequence[Hashable] | None = None
) -> tuple[Schema, Columns]:
    """Check and number a table, or `only` some of its columns.

    `missing` is the user's option, or None where there is no such option to recommend.
    """
    if missing is not None:
        check_choice("missing", missing, ("raise", "pairwise"))
    table, names = _as_table(Y)
    if only is not None:
        places = [find_column(names, table.shape[1], column) for column in only]
        table = table.take(places, axis=1)
        names = tuple(places if names is None else [names[place] for place in places])

    codes, categories = _number_integer_columns(table)
    schema = Schema(names, categories)
    incomplete = np.zeros(len(categories), bool)
    for column in range(len(categories)):
        if len(categories[column]):
            continue
        values = table.iloc[:, column] if _is_frame(table) else table[:, column]
        numbers, categories[column] = _number_column(values, schema.name(column))
        absent = numbers == len(categories[column])
        incomplete[column] = absent.any()
        if incomplete[column] and missing != "pairwise":
            option = ", or pass missing='pairwise'" if missing else ""
            raise ValueError(
                f"Column {schema.name(column)!r} has a missing value in row {absent.argmax()}: "
                f"fill or drop such rows{option}."
            )
        if len(categories[column]) > 255:
            codes = codes.astype(np.uint32, copy=False)
        codes[column] = numbers
    n_states = np.array([len(known) for known in categories])
    return schema, Columns(codes, n_states, n_states + incomplete)


def find_column(names: Sequence[Hashable] | None, n_columns: int, column: Hashable) -> int:
    """A column's position, from its name or else from its position."""
    if names is not None and column in names:
        return names.index(column)
    positional = names is None or not any(isinstance(name, Integral) for name in names)
    if positional and isinstance(column, Integral) and 0 <= int(column) < n_columns:
        return int(column)
    present = f"0 to {n_columns - 1}" if names is None else ", ".join(map(repr, names))
    raise ValueError(f"Y has no column {column!r}. Its columns are {present}.")


def refuse_many_states(schema: Schema, limit: int) -> None:
    """Guard a model that holds a dense table for a pair of columns."""
    for column, known in enumerate(schema.categories):
        if not 0 < len(known) <= limit:
            raise ValueError(
                f"Column {schema.name(column)!r} has {len(known):,} categories, and this model "
                f"takes 1 to {limit:,}: drop the column, or merge its rare categories."
            )


def _is_frame(table: Any) -> bool:
    return "pandas" in sys.modules and isinstance(table, sys.modules["pandas"].DataFrame)


def _as_table(Y: Any) -> tuple[Any, tuple[Hashable, ...] | None]:
    """A pandas DataFrame or a 2-D array, and its column names."""
    names = tuple(Y.columns) if hasattr(Y, "columns") else None
    if names is not None and len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"Y has several columns named {repeated!r}: give each its own name.")
    if np.ma.is_masked(Y):
        Y = Y.tolist()  # masked cells become None
    if not _is_frame(Y):
        # Left to itself, NumPy would turn a list's numbers and NaNs into text beside strings.
        Y = np.asarray(Y, dtype=None if hasattr(Y, "__array__") else object)
    if Y.ndim != 2 or 0 in Y.shape:
        raise ValueError(
            "Y must be a dense table of shape (n_rows, n_columns) with at least one of each, but "
            f"its shape is {Y.shape}."
        )
    if _is_frame(Y) and len(types := set(Y.dtypes)) == 1:
        shared = types.pop()
        if isinstance(shared, np.dtype) and shared.kind in "biuf":
            Y = Y.to_numpy()
    return Y, names


def _number_integer_columns(table: Any) -> tuple[np.ndarray, list[np.ndarray]]:
    """The fast path, for arrays of whole numbers. A column that it leaves has no categories."""
    n_rows, n_columns = table.shape
    codes = np.empty((n_columns, n_rows), np.uint8)
    nothing = codes, [np.empty(0)] * n_columns
    if _is_frame(table) or table.dtype.kind not in "biuf":
        return nothing
    with np.errstate(invalid="ignore"):
        integers = table.view(np.uint8) if table.itemsize == 1 else table.astype(int, copy=False)
    if table.dtype.kind == "f" and not np.array_equal(integers, table):
        return nothing
    first_rows, n_states = np.empty((n_columns, 256), np.int64), np.zeros(n_columns, np.int64)
    number_integers(integers, codes, first_rows, n_states)
    found = zip(table.T, first_rows, n_states, strict=True)
    return codes, [values[rows[:count]] for values, rows, count in found]


def _number_column(values: Any, name: Hashable) -> tuple[np.ndarray, np.ndarray]:
    """One column's codes and categories; a missing cell gets the code after the last."""
    try:
        numbers, found = _factorize(values)
    except TypeError as error:
        raise TypeError(f"Column {name!r} must hold strings or integers: {error}.") from None
    present = np.ones(len(found), bool)
    for code, value in enumerate(found.tolist() if found.dtype.kind not in "biuSU" else ()):
        if _is_missing(value):
            present[code] = False
        elif isinstance(value, float | np.floating | complex) and not _is_whole(value):
            raise ValueError(
                f"Column {name!r} holds {value!r}, which is no category: bin real values first, "
                "as with sklearn.preprocessing.KBinsDiscretizer."
            )
    renumbered = np.where(present, present.cumsum() - 1, present.sum())
    return np.append(renumbered, present.sum())[numbers], found[present]


def _factorize(values: Any) -> tuple[np.ndarray, np.ndarray]:
    """Codes in order of appearance, and the distinct values. pandas gives missing cells -1."""
    if not isinstance(values, np.ndarray):
        numbers, found = values.factorize()
        return numbers, np.asarray(found)
    if values.dtype.kind in "OSUT":
        cells = values.tolist()
        code_of = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        numbers = np.fromiter(map(code_of.__getitem__, cells), np.int64, len(cells))
        return numbers, np.fromiter(code_of, object, len(code_of)).astype(values.dtype)
    found, first_rows, numbers = np.unique(values, return_index=True, return_inverse=True)
    order = first_rows.argsort()
    return order.argsort()[numbers], found[order]


def _is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA) or value != value


def _is_whole(value: Any) -> bool:
    return value.imag == 0 and float(value.real).is_integer()
