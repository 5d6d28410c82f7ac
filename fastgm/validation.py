"""Checks that turn callers' values into the arrays of a Graph."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

MERGE_RULES = ("mean", "sum", "first")
_DOUBLE_ROUNDING = 1e-11
_VECTOR = (list, tuple, np.ndarray)
_RAGGED = "every row must have the same number of values."


class BadValue(ValueError):
    """A fault in one row of an array; whoever catches it adds the graph and the element."""

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


def edge_array(edges: Any, n_nodes: int) -> np.ndarray:
    """A fresh (n_edges, 2) array of node numbers."""
    advice = "edges must be pairs of node numbers; as_graph takes graphs with named nodes."
    try:
        array = np.array(edges if isinstance(edges, np.ndarray) else list(edges), order="C")
    except (TypeError, ValueError):
        raise BadValue(advice) from None
    if array.size == 0:
        return np.empty((0, 2), np.int64)
    whole = array.dtype.kind in "iu" or (array.dtype.kind == "f" and _whole(array).all())
    if array.ndim != 2 or array.shape[1] != 2 or not whole:
        raise BadValue(advice)
    if array.min() < 0 or array.max() >= n_nodes:
        edge = array[((array < 0) | (array >= n_nodes)).any(axis=1)][0]
        raise BadValue(
            f"edge {tuple(edge.tolist())} has an endpoint out of range: with n_nodes={n_nodes}, "
            f"nodes are numbered from 0 to {n_nodes - 1}."
        )
    return array.astype(np.int64, copy=False)


def real_array(values: Any) -> np.ndarray:
    """A fresh float array of one or two dimensions. Numbers may be given as text."""
    if getattr(getattr(values, "dtype", None), "kind", "") == "c":
        raise BadValue("complex numbers are not supported: give each part a column.")
    try:
        array = np.array(values, dtype=np.float64, order="C")
        if np.isfinite(array).all():
            return _table(array)
    except (TypeError, ValueError, OverflowError):
        pass
    for (row, *_), value in np.ndenumerate(_objects(values)):
        if not (_is_finite_number(value) or isinstance(value, _VECTOR)):
            found = "the value is missing" if value is None else f"{value!r} is not a finite number"
            raise BadValue(f"{found}. Give every one a number, or leave the attribute out.", row)
    raise BadValue(_RAGGED)


def label_array(values: ArrayLike) -> np.ndarray:
    """A fresh array of integers, or else of strings, of one or two dimensions."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biU":
        return _table(np.array(values, str if values.dtype.kind == "U" else np.int64, order="C"))
    if isinstance(values, list) and set(map(type, values)) == {str}:
        return np.array(values)
    array = _objects(values)
    labels = array.ravel().tolist()
    kinds = set(map(type, labels))
    if kinds != {str} and kinds != {int}:
        width = array.size // max(len(array), 1)
        labels = [_label(value, index // width) for index, value in enumerate(labels)]
        kinds = set(map(type, labels))
    if str not in kinds and all(abs(label) < 2**63 for label in labels):
        return np.array(labels, dtype=np.int64).reshape(array.shape)
    return np.array(labels, dtype=str).reshape(array.shape)


def undirected_keys(edges: np.ndarray, n_nodes: int) -> np.ndarray:
    """One number for each unordered pair."""
    first, second = edges.T
    return np.minimum(first, second) * n_nodes + np.maximum(first, second)


def check_merge_rule(rule: str | None) -> None:
    if rule is not None and rule not in MERGE_RULES:
        raise ValueError(f"merge_parallel={rule!r} is not valid: choose from {MERGE_RULES}.")


def merge_repeats(
    keys: np.ndarray,
    edges: np.ndarray,
    weights: np.ndarray | None,
    labels: np.ndarray | None,
    rule: str | None,
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Keep the first edge of each key, with the merged attributes of all that share it."""
    ordered = np.sort(keys)
    repeats = ordered[1:] == ordered[:-1]
    if not repeats.any():
        return edges, weights, labels
    order = keys.argsort(kind="stable")
    leads = np.concatenate(([True], ~repeats))
    leader = np.empty_like(order)
    leader[order] = order[leads][leads.cumsum() - 1]
    kept = np.sort(order[leads])

    if labels is not None:
        if rule != "first":
            _refuse(labels != labels[leader], "labels. Pass merge_parallel='first' to keep one.")
        labels = labels[kept]
    if weights is not None:
        if rule is None:
            advice = "weights. Pass merge_parallel='mean', 'sum' or 'first' to merge them."
            _refuse(differ(weights, weights[leader]), advice)
        elif rule != "first":
            totals = np.zeros_like(weights)
            np.add.at(totals, leader, weights)
            weights = totals if rule == "sum" else (totals.T / np.bincount(leader)[leader]).T
        weights = weights[kept]
    return edges[kept], weights, labels


def rounding_unit(values: Any) -> float:
    """The relative error that some arithmetic in the caller's own number type may leave."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        return max(16 * float(np.finfo(values.dtype).eps), _DOUBLE_ROUNDING)
    return _DOUBLE_ROUNDING


def differ(first: np.ndarray, second: np.ndarray, unit: float = _DOUBLE_ROUNDING) -> np.ndarray:
    """Where two weight arrays disagree by more than rounding, whatever their scale and offset."""
    if np.array_equal(first, second):
        return np.zeros(first.shape, bool)
    # Six digits must agree, of the weight and of the range: an outlier or an offset hides nothing.
    sizes = np.abs(first)
    printing = 1e-6 * np.minimum(sizes, np.ptp(first, axis=0))
    return np.abs(first - second) > printing + unit * sizes.max(axis=0)


def _refuse(conflicts: np.ndarray, ending: str) -> None:
    if conflicts.any():
        raise BadValue(f"has parallel edges with different {ending}", conflicts.nonzero()[0][0])


def _table(array: np.ndarray) -> np.ndarray:
    if array.ndim not in (1, 2) or array.shape[1:] == (0,):
        raise BadValue(f"the shape is {array.shape}: give one value, or one row of values, each.")
    return array


def _objects(values: Any) -> np.ndarray:
    try:
        array = np.array(values, dtype=object)
    except ValueError:
        raise BadValue(_RAGGED) from None
    return _table(array)


def _whole(array: np.ndarray) -> np.ndarray:
    return np.isfinite(array) & (array == np.round(array))


def _is_finite_number(value: Any) -> bool:
    try:
        return math.isfinite(float(value))
    except (TypeError, ValueError, OverflowError):
        return False


def _label(value: Any, row: int) -> int | str:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral | np.bool_):
        return int(value)
    if isinstance(value, float | np.floating) and value.is_integer():
        return int(value)
    if isinstance(value, _VECTOR):
        raise BadValue(_RAGGED, row)
    if value is None or value != value:
        raise BadValue("the label is missing. Give every one a label, such as 'none'.", row)
    raise BadValue(
        f"{value!r} is not a string or an integer. Use real values as weights or features.",
        row,
    )
