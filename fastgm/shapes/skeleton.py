"""The pruned medial axis, cut into nodes and branches."""

from collections import Counter
from itertools import pairwise
from os import PathLike, fspath
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from fastgm.shapes.axis import Axis, prune, voronoi_axis
from fastgm.shapes.outline import Outline, arc_lengths, points_at, trace_outline
from fastgm.shapes.silhouette import Picture, read_pixels, shape_mask

# Junctions closer than this, in units of the shape's size, are one junction.
SHORTEST_BRANCH = 0.05


class Skeleton(NamedTuple):
    """Where a shock graph lies in its shape. Nodes and edges are numbered as in the graph.

    Coordinates are (row, column), from the shape's centroid, in units of the square root of its
    area; `to_pixels` converts them.

    Attributes
    ----------
    outline : Outline
        The smoothed `contours`, and the shape's `centroid` and `size` in pixels.
    nodes : array of shape (n_nodes, 3)
        The row, column and radius of each node's disc.
    edges : array of shape (n_edges, 2)
    branches : list of arrays of shape (n_discs, 3)
        The discs along each edge, from its first node to its second.
    """

    outline: Outline
    nodes: np.ndarray
    edges: np.ndarray
    branches: list[np.ndarray]

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """The (x, y) positions in the image of nodes, or of points on a branch or contour."""
        return (points[:, :2] * self.outline.size + self.outline.centroid)[:, ::-1]


class _Branch(NamedTuple):
    start: int
    end: int
    discs: np.ndarray


def find_skeleton(image: Picture, *, foreground: str = "auto", name: str | None = None) -> Skeleton:
    """The geometry behind `shock_graph`, which describes the parameters.

    Examples
    --------
    >>> image = np.zeros((40, 40))
    >>> image[10:31, 10:31] = 1
    >>> skeleton = find_skeleton(image)
    >>> skeleton.to_pixels(skeleton.nodes)[skeleton.nodes[:, 2].argmax()].round()
    array([20., 20.])
    """
    try:
        outline = trace_outline(shape_mask(read_pixels(image), foreground))
    except (TypeError, ValueError) as error:
        name = image_name(image, name)
        title = "The image" if name is None else f"Image {name!r}"
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{title}: {error}") from None
    axis = prune(voronoi_axis(outline.contours))
    nodes, branches = _subdivide(*_merge_close_junctions(*_follow_branches(axis)))
    edges = np.array([branch[:2] for branch in branches], np.int64).reshape(-1, 2)
    return Skeleton(outline, nodes, edges, [branch.discs for branch in branches])


def image_name(image: Picture, name: str | None) -> str | None:
    """The given name, or else the path."""
    return fspath(image) if name is None and isinstance(image, str | PathLike) else name


def _follow_branches(axis: Axis) -> tuple[np.ndarray, list[_Branch]]:
    """Walk from every tip and junction to the next."""
    discs, neighbours = axis
    stops = [disc for disc, others in neighbours.items() if len(others) != 2]
    node_of = {disc: node for node, disc in enumerate(stops)}
    walked: set[tuple[int, int]] = set()
    branches = []

    def walk_from(start: int) -> None:
        for step in neighbours[start]:
            if (start, step) in walked:
                continue
            path = [start, step]
            while path[-1] not in node_of:
                one, other = neighbours[path[-1]]
                path.append(other if one == path[-2] else one)
            walked.update(pairwise(path), pairwise(reversed(path)))
            branches.append(_Branch(node_of[start], node_of[path[-1]], _straighten(discs[path])))

    for disc in stops:
        walk_from(disc)
    # What is left are plain rings. Each starts at its widest point.
    for disc in np.argsort(-discs[:, 2]).tolist():
        if disc in neighbours and disc not in node_of and (disc, neighbours[disc][0]) not in walked:
            node_of[disc] = len(node_of)
            walk_from(disc)
    return discs[list(node_of)], branches


def _straighten(discs: np.ndarray) -> np.ndarray:
    """Average neighbours, which zigzag where the shape is thinner than the outline's spacing."""
    return np.vstack([discs[0], (discs[1:] + discs[:-1]) / 2, discs[-1]])


def _merge_close_junctions(
    nodes: np.ndarray, branches: list[_Branch]
) -> tuple[np.ndarray, list[_Branch]]:
    """Noise splits the meeting of four branches into two junctions, in any of three ways."""
    degree = Counter(node for branch in branches for node in branch[:2])
    groups = DisjointSet(range(len(nodes)))
    kept = []
    for branch in branches:
        is_twig = (degree[branch.start] == 1) != (degree[branch.end] == 1)
        if not is_twig and arc_lengths(branch.discs)[-1] < SHORTEST_BRANCH:
            groups.merge(branch.start, branch.end)
        else:
            kept.append(branch)
    members = [sorted(group) for group in groups.subsets()]
    merged = {node: number for number, group in enumerate(members) for node in group}
    nodes = np.array([nodes[group].mean(axis=0) for group in members])
    for index, (start, end, discs) in enumerate(kept):
        start, end = merged[start], merged[end]
        kept[index] = _Branch(start, end, np.vstack([nodes[start], discs[1:-1], nodes[end]]))
    return nodes, kept


def _subdivide(nodes: np.ndarray, branches: list[_Branch]) -> tuple[np.ndarray, list[_Branch]]:
    """Cut loops in three and parallel branches in two, so that the graph is simple."""
    repeats = Counter(frozenset(branch[:2]) for branch in branches)
    all_nodes, pieces = list(nodes), []
    for start, end, discs in branches:
        count = 3 if start == end else min(2, repeats[frozenset((start, end))])
        along = arc_lengths(discs)
        cuts = np.linspace(0, along[-1], count + 1)
        ends = points_at(discs, along, cuts)
        numbers = [start, *range(len(all_nodes), len(all_nodes) + count - 1), end]
        all_nodes.extend(ends[1:-1])
        for piece in range(count):
            between = discs[(along > cuts[piece]) & (along < cuts[piece + 1])]
            path = np.vstack([ends[piece], between, ends[piece + 1]])
            pieces.append(_Branch(numbers[piece], numbers[piece + 1], path))
    return np.array(all_nodes), pieces
