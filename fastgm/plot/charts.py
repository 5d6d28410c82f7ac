"""Charts of message lengths and of class probabilities."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from fastgm.plot.common import INK, LITERAL, axes_or_new, check_model, colours_of

if TYPE_CHECKING:
    from fastgm.model import GraphModel


def message_length(model: "GraphModel", *, ax: Axes | None = None) -> Axes:
    """Draw the shortest message found at each model size that was tried, and mark the choice.

    Examples
    --------
    >>> from fastgm import Graph, GraphModel
    >>> ax = message_length(GraphModel().fit([Graph(3, [(0, 1), (1, 2)])] * 20))
    """
    check_model(model)
    if not getattr(model, "order_search_", None):
        raise ValueError("This model was built from parameters: fit one to get message lengths.")
    ax = axes_or_new(ax)
    ax.plot(*zip(*sorted(model.order_search_.items()), strict=True), "o-", color=INK, markersize=4)
    chosen = f"chosen: {model.n_nodes_} nodes"
    ax.plot(model.n_nodes_, model.message_length_, "*", color="C3", markersize=14, label=chosen)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="model nodes", ylabel="message length (nats)")
    ax.legend(frameon=False)
    return ax


def class_probabilities(
    probabilities: ArrayLike,
    classes: Sequence[Any] | np.ndarray,
    y: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw one stacked bar of class probabilities a graph, as in the paper's Figure 3.

    Parameters
    ----------
    probabilities : array of shape (n_graphs, n_classes)
        As `GraphClassifier.predict_proba` returns them.
    classes : sequence of length n_classes
        The classifier's `classes_`.
    y : array of shape (n_graphs,), optional
        The true classes, by which the bars are then grouped.
    ax : Axes, optional

    Examples
    --------
    >>> ax = class_probabilities([[0.9, 0.1], [0.3, 0.7]], ["cat", "dog"], ["cat", "dog"])
    """
    table = np.asarray(probabilities, dtype=float)
    if table.ndim != 2 or table.shape[1] != len(classes) or not table.size:
        raise ValueError(
            f"probabilities has shape {table.shape}: give a row for each graph, with a column "
            f"for each of the {len(classes)} classes."
        )
    if y is not None and np.shape(y) != (len(table),):
        raise ValueError(f"y has shape {np.shape(y)}: give a class for each of {len(table)} rows.")

    ax = axes_or_new(ax)
    if y is None:
        ax.set_xlabel("graph")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    else:
        table = table[np.argsort(y, kind="stable")]
        _mark_groups(ax, *np.unique(y, return_counts=True))
    sides = np.arange(len(table) + 1) - 0.5
    tops = table.cumsum(axis=1)
    bands = [
        ax.stairs(top, sides, baseline=top - height, fill=True, color=colour, linewidth=0)
        for top, height, colour in zip(
            tops.T, table.T, colours_of(np.arange(len(classes))), strict=True
        )
    ]
    ax.set(xlim=(sides[0], sides[-1]), ylim=(0, 1), ylabel="probability")
    # The names go in afterwards, since a legend may drop a label that starts with "_".
    legend = ax.legend(
        bands,
        ["class"] * len(bands),
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        ncols=-(-len(bands) // 12),
        frameon=False,
        fontsize="small",
    )
    for text, name in zip(legend.get_texts(), classes, strict=True):
        text.set(text=str(name), **LITERAL)
    return ax


def _mark_groups(ax: Axes, names: np.ndarray, counts: np.ndarray) -> None:
    ends = counts.cumsum() - 0.5
    labels = [str(name) for name in names]
    crowded = sum(map(len, labels)) > 50
    ax.set_xticks(ends - counts / 2, labels, rotation=90 if crowded else 0, **LITERAL)
    ax.vlines(ends[:-1], 0, 1, color="white", linewidth=1.5, zorder=3)
    ax.set_xlabel("true class")
