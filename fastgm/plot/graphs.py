"""Drawings of models, correspondences and skeletons."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from fastgm.convert import as_graph
from fastgm.graph import Graph
from fastgm.plot.common import INK, LITERAL, axes_or_new, check_model, colours_of
from fastgm.plot.layout import node_positions

if TYPE_CHECKING:
    from fastgm.model import GraphModel
    from fastgm.shapes import Skeleton
    from fastgm.shapes.silhouette import Picture

_MOST_LABELS = 40  # more would cover each other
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
    check_model(model)
    edges = np.argwhere(np.triu(model.edge_prob_ >= min_prob, 1))
    mean = variance = None
    if model.weight_mean_ is not None and model.weight_var_ is not None:
        mean, variance = (
            _column(np.atleast_3d(table)[*edges.T], weight)
            for table in (model.weight_mean_, model.weight_var_)
        )
    points = node_positions(positions, model.n_nodes_, edges, mean)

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
    points = node_positions(positions, graph.n_nodes, graph.edges, lengths)

    ax = _blank(ax)
    ax.add_collection(LineCollection(list(points[graph.edges]), colors="0.55"))
    _draw_nodes(ax, points, matched)
    if graph.node_names is not None and graph.n_nodes <= _MOST_LABELS:
        for name, point in zip(graph.node_names, points, strict=True):
            ax.annotate(str(name), point, (8, 6), textcoords="offset points", size=8, **LITERAL)
    if graph.name is not None:
        ax.set_title(graph.name, **LITERAL)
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
    ax.add_collection(LineCollection(list(map(found.to_pixels, found.branches)), colors=INK))
    if correspondence is None:
        for point, radius in zip(points, found.nodes[:, 2] * found.outline.size, strict=True):
            ax.add_patch(mpl.patches.Circle(point, radius, fill=False, color="C0", linewidth=0.6))
        ax.scatter(points[:, 0], points[:, 1], s=14, color="C0", zorder=3)
    else:
        _draw_nodes(ax, points, correspondence, 0.6)
    ax.yaxis.set_inverted(True)
    return ax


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


def _blank(ax: Axes | None) -> Axes:
    ax = axes_or_new(ax)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    ax.margins(0.1)
    return ax


def _draw_nodes(ax: Axes, points: np.ndarray, numbers: np.ndarray, scale: Any = 1.0) -> None:
    areas = _NODE_AREA * scale * min(1, _MOST_LABELS / max(1, len(points)))
    style: dict[str, Any] = {"edgecolors": INK, "linewidths": 0.6, "zorder": 3, "clip_on": False}
    ax.scatter(points[:, 0], points[:, 1], s=areas, facecolors=colours_of(numbers), **style)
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
