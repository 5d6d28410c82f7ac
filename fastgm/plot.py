"""Pictures of models, correspondences, skeletons and class probabilities.

Each function draws on `ax`, or on a new figure, and returns the axes. Names of graphs, nodes and
classes are shown as they are, never read as mathtext or TeX.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from fastgm.convert import as_graph
from fastgm.extras import require
from fastgm.graph import Graph

require("plot")

import matplotlib as mpl  # noqa: E402
from matplotlib.axes import Axes  # noqa: E402
from matplotlib.collections import LineCollection  # noqa: E402
from matplotlib.lines import Line2D  # noqa: E402
from matplotlib.patches import PathPatch  # noqa: E402
from matplotlib.path import Path  # noqa: E402
from matplotlib.ticker import MaxNLocator  # noqa: E402

if TYPE_CHECKING:
    from fastgm.model import GraphModel
    from fastgm.shapes import Skeleton
    from fastgm.shapes.silhouette import Picture

__all__ = ["class_probabilities", "correspondence", "message_length", "model", "skeleton"]

_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_MOST_LABELS = 40  # more would cover each other
_MOST_REFINED = 300  # nodes; each step of the refinement visits all pairs
_INK = "0.25"
_NODE_AREA = 230.0  # square points
_EDGE_WIDTH = 3.0


def model(
    model: "GraphModel",
    *,
    weight: int = 0,
    min_prob: float = 0.25,
    positions: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a fitted model, with each edge about as long as its mean weight.

    A node's area and an edge's width are their probabilities. Edges are labelled with the mean
    and standard deviation of their weight, the likeliest first, where the axes leave room.

    Parameters
    ----------
    model : GraphModel
    weight : int
        The column to show, if edges have several weights.
    min_prob : float
        Less likely edges are left out.
    positions : array of shape (n_nodes, 2), optional
        Replaces the layout; ``model.node_feature_mean_`` suits graphs with coordinates.
    ax : Axes, optional

    Examples
    --------
    >>> from fastgm import GraphModel
    >>> path = Graph(3, [(0, 1), (1, 2)], weights=[1.0, 2.0])
    >>> ax = model(GraphModel().fit([path] * 3))
    """
    _check_model(model)
    edges = np.argwhere(np.triu(model.edge_prob_ >= min_prob, 1))
    mean = variance = None
    if model.weight_mean_ is not None and model.weight_var_ is not None:
        mean, variance = (
            _column(np.atleast_3d(table)[*edges.T], weight)
            for table in (model.weight_mean_, model.weight_var_)
        )
    points = _positions(positions, model.n_nodes_, edges, mean)

    ax = _blank(ax)
    widths = _EDGE_WIDTH * model.edge_prob_[*edges.T]
    ax.add_collection(LineCollection(list(points[edges]), colors="0.55", linewidths=widths))
    if mean is not None and variance is not None and model.n_nodes_ <= _MOST_LABELS:
        shown = model.edge_prob_[*edges.T] * model.node_prob_[edges].prod(axis=1)
        order = np.argsort(-shown, kind="stable")
        _label_edges(ax, points, edges[order], map(_plus_minus, mean[order], variance[order]))
    _draw_nodes(ax, points, np.arange(model.n_nodes_), model.node_prob_)
    if model.n_nodes_:
        _probability_key(ax)
    else:
        ax.text(0.5, 0.5, "The model has no nodes", ha="center", transform=ax.transAxes)
    return ax


def correspondence(
    graph: Any,
    correspondence: ArrayLike,
    *,
    weight: int = 0,
    positions: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a graph with the number and colour of each node's model node; external ones are white.

    Parameters
    ----------
    graph : Graph, or anything that `as_graph` takes
    correspondence : int array of shape (n_nodes,)
        As `GraphModel.match` returns it.
    weight : int
        The column that gives the lengths of the layout, if edges have several weights.
    positions : array of shape (n_nodes, 2), optional
        Replaces the layout.
    ax : Axes, optional

    Examples
    --------
    >>> ax = correspondence(Graph(3, [(0, 1), (1, 2)]), [1, 0, -1])
    """
    graph = graph if isinstance(graph, Graph) else as_graph(graph)
    matched = _checked_correspondence(correspondence, graph.n_nodes)
    lengths = None if graph.weights is None else _column(np.c_[graph.weights], weight)
    points = _positions(positions, graph.n_nodes, graph.edges, lengths)

    ax = _blank(ax)
    ax.add_collection(LineCollection(list(points[graph.edges]), colors="0.55"))
    _draw_nodes(ax, points, matched)
    if graph.node_names is not None and graph.n_nodes <= _MOST_LABELS:
        for name, point in zip(graph.node_names, points, strict=True):
            ax.annotate(str(name), point, (8, 6), textcoords="offset points", size=8, **_LITERAL)
    if graph.name is not None:
        ax.set_title(graph.name, **_LITERAL)
    return ax


def skeleton(
    image: "Picture | Skeleton", correspondence: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw a shock graph over its silhouette, in the image's pixel coordinates.

    Parameters
    ----------
    image : anything that `shock_graph` takes, or a Skeleton
    correspondence : int array of shape (n_nodes,), optional
        Colours and numbers the nodes by their model nodes. Without it, their discs are drawn.
    ax : Axes, optional

    Examples
    --------
    >>> ax = skeleton(np.pad(np.ones((30, 60)), 5))
    """
    from fastgm.shapes import Skeleton, find_skeleton

    found = image if isinstance(image, Skeleton) else find_skeleton(image)
    points = found.to_pixels(found.nodes)
    if correspondence is not None:
        correspondence = _checked_correspondence(correspondence, len(points))

    ax = _blank(ax)
    rings = [found.to_pixels(np.vstack([ring, ring[:1]])) for ring in found.outline.contours]
    shape = Path.make_compound_path(*(Path(ring, closed=True) for ring in rings))
    ax.add_patch(PathPatch(shape, facecolor="0.88", edgecolor="0.6", linewidth=0.6))
    ax.add_collection(LineCollection(list(map(found.to_pixels, found.branches)), colors=_INK))
    if correspondence is None:
        for point, radius in zip(points, found.nodes[:, 2] * found.outline.size, strict=True):
            ax.add_patch(mpl.patches.Circle(point, radius, fill=False, color="C0", linewidth=0.6))
        ax.scatter(points[:, 0], points[:, 1], s=14, color="C0", zorder=3)
    else:
        _draw_nodes(ax, points, correspondence, 0.6)
    ax.yaxis.set_inverted(True)
    return ax


def message_length(model: "GraphModel", *, ax: Axes | None = None) -> Axes:
    """Draw the shortest message found at each model size that was tried, and mark the choice.

    Examples
    --------
    >>> from fastgm import GraphModel
    >>> ax = message_length(GraphModel().fit([Graph(3, [(0, 1), (1, 2)])] * 20))
    """
    _check_model(model)
    if not getattr(model, "order_search_", None):
        raise ValueError("This model was built from parameters: fit one to get message lengths.")
    ax = _axes(ax)
    ax.plot(*zip(*sorted(model.order_search_.items()), strict=True), "o-", color=_INK, markersize=4)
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

    ax = _axes(ax)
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
            tops.T, table.T, _colours(np.arange(len(classes))), strict=True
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
        text.set(text=str(name), **_LITERAL)
    return ax


def _check_model(model: Any) -> None:
    if not hasattr(model, "edge_prob_"):
        raise ValueError(
            f"This {type(model).__name__} is not a fitted GraphModel. Call fit first; a classifier "
            "keeps its models in models_, and a mixture in components_."
        )


def _checked_correspondence(correspondence: ArrayLike, n_nodes: int) -> np.ndarray:
    matched = np.asarray(correspondence)
    if matched.shape != (n_nodes,) or (n_nodes and matched.dtype.kind not in "iu"):
        raise ValueError(
            f"The correspondence holds {matched.dtype} in shape {matched.shape}: give an integer "
            f"for each of the {n_nodes} nodes, as in model.match([graph])[0]."
        )
    return matched.astype(np.int64)


def _column(weights: np.ndarray, weight: int) -> np.ndarray:
    if weight not in range(weights.shape[1]):
        raise ValueError(f"weight={weight!r} must be a column from 0 to {weights.shape[1] - 1}.")
    return weights[:, weight]


def _positions(
    given: ArrayLike | None, n_nodes: int, edges: np.ndarray, lengths: np.ndarray | None
) -> np.ndarray:
    if given is None:
        return _layout(n_nodes, edges, lengths)
    points = np.asarray(given, dtype=float)
    if points.shape != (n_nodes, 2):
        raise ValueError(f"positions has shape {points.shape}: give (x, y) for {n_nodes} nodes.")
    return points


def _layout(n_nodes: int, edges: np.ndarray, lengths: np.ndarray | None) -> np.ndarray:
    """Points whose distances follow the shortest paths, by Kamada and Kawai's method."""
    if n_nodes < 2:
        return np.zeros((n_nodes, 2))
    if lengths is None or not len(edges) or lengths.min() < 0 or lengths.max() == 0:
        lengths = np.ones(len(edges))  # the weights are no lengths
    else:
        lengths = np.maximum(lengths / lengths.max(), 0.2)  # leave room for the nodes
    # Unseen edges tie the components together.
    _, component = csgraph.connected_components(Graph(n_nodes, edges).to_scipy())
    first, *others = np.unique(component, return_index=True)[1]
    ties = [(first, other) for other in others]
    tied = Graph(n_nodes, [*edges, *ties], np.append(lengths, np.ones(len(ties))))
    distance = csgraph.shortest_path(tied.to_scipy())

    # Classical scaling finds the overall form; the noise parts nodes that it puts on one spot.
    squares = distance**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    start = vectors[:, :-3:-1] * np.sqrt(np.abs(values[:-3:-1]))
    start += np.random.default_rng(0).normal(scale=0.02, size=start.shape)
    if n_nodes > _MOST_REFINED:
        return start
    by_node = {node: dict(enumerate(row)) for node, row in enumerate(distance.tolist())}
    found = nx.kamada_kawai_layout(nx.empty_graph(n_nodes), by_node, dict(enumerate(start)))
    return np.array(list(found.values()))


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def _blank(ax: Axes | None) -> Axes:
    ax = _axes(ax)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    ax.margins(0.1)
    return ax


def _colours(numbers: np.ndarray) -> np.ndarray:
    """A colour for each number, light enough for black text on it; white for -1."""
    paired = mpl.colormaps["tab20"](np.r_[0:20:2, 1:20:2])
    # Past the palette, steps of the golden ratio keep successive hues apart.
    further = 0.35 + 0.65 * mpl.colormaps["hsv"](numbers * 0.618 % 1)
    colours = np.where((numbers < 20)[:, None], 0.15 + 0.85 * paired[numbers % 20], further)
    colours[numbers < 0] = 1
    return colours


def _draw_nodes(ax: Axes, points: np.ndarray, numbers: np.ndarray, scale: Any = 1.0) -> None:
    areas = _NODE_AREA * scale * min(1, _MOST_LABELS / max(1, len(points)))
    style: dict[str, Any] = {"edgecolors": _INK, "linewidths": 0.6, "zorder": 3, "clip_on": False}
    ax.scatter(points[:, 0], points[:, 1], s=areas, facecolors=_colours(numbers), **style)
    if len(points) <= _MOST_LABELS:
        for point, number in zip(points[numbers >= 0], numbers[numbers >= 0], strict=True):
            ax.annotate(str(number), point, ha="center", va="center_baseline", size=7, zorder=4)


def _plus_minus(mean: float, variance: float) -> str:
    """The mean, to about the precision that its standard deviation justifies."""
    spread = float(f"{np.sqrt(variance):.1g}")
    digits = int(np.log10(max(abs(mean) / spread, 1))) + 2
    return f"{round(mean, -int(np.floor(np.log10(spread)))):.{digits}g}±{spread:g}"


def _label_edges(ax: Axes, points: np.ndarray, edges: np.ndarray, labels: Iterable[str]) -> None:
    """Write each label along its edge, unless it would cover a node or an earlier label."""
    if not len(edges):
        return
    size = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    scale = (1.2 * np.ptp(points, axis=0) / size).max()  # data units a typographic point
    box = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
    taken = points
    for (start, end), label in zip(points[edges], labels, strict=True):
        across, up = end - start
        angle = (np.arctan2(up, across) + np.pi / 2) % np.pi - np.pi / 2  # never upside down
        middle = (start + end) / 2
        reach = 2 * len(label) * scale * np.array([np.cos(angle), np.sin(angle)])
        cover = np.linspace(middle - reach, middle + reach, 5)
        if cdist(cover, taken).min() > 8 * scale:
            taken = np.vstack([taken, cover])
            style: dict[str, Any] = {"ha": "center", "va": "center", "size": 7, "bbox": box}
            ax.annotate(label, middle, rotation=np.degrees(angle), zorder=2.5, **style)


def _probability_key(ax: Axes) -> None:
    handles = [
        Line2D(
            [],
            [],
            color="0.55",
            linewidth=_EDGE_WIDTH * prob,
            marker="o",
            markersize=np.sqrt(_NODE_AREA * prob),
            markerfacecolor="white",
            label=f"p = {prob:g}",
        )
        for prob in (1, 0.5, 0.25)
    ]
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": 3}
    ax.legend(handles=handles, frameon=False, fontsize=8, handlelength=3.5, **place)


def _mark_groups(ax: Axes, names: np.ndarray, counts: np.ndarray) -> None:
    ends = counts.cumsum() - 0.5
    labels = [str(name) for name in names]
    crowded = sum(map(len, labels)) > 50
    ax.set_xticks(ends - counts / 2, labels, rotation=90 if crowded else 0, **_LITERAL)
    ax.vlines(ends[:-1], 0, 1, color="white", linewidth=1.5, zorder=3)
    ax.set_xlabel("true class")
