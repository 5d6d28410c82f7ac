"""Graphs from a rule: a grid, touching regions, or the shortest tree through points."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fastgm.checks import check_count, number_array, refuse_entries
from fastgm.graph import Graph
from fastgm.kernels.structure import spanning
from fastgm.kernels.structure.regions import count_contacts

MAX_GRID_EDGES = 200_000_000
_MAX_UNROLLED_AXES = 3


def grid_graph(shape: int | Sequence[int], connectivity: int = 1) -> Graph:
    """Join each cell of a grid to its neighbours. Cells are numbered in row-major order.

    Parameters
    ----------
    shape : int or sequence of int
    connectivity : int
        Along how many axes neighbours may differ: in 2-D, 1 gives four neighbours and 2 eight.

    Examples
    --------
    >>> grid_graph((2, 3))
    Graph(n_nodes=6, n_edges=7)
    """
    sizes = list(shape) if np.iterable(shape) else [shape]
    for axis, size in enumerate(sizes):
        check_count(f"shape[{axis}]", size)
    sizes = [int(size) for size in sizes]
    offsets = _forward_offsets(sizes, connectivity)
    n_edges = sum(
        math.prod(size - abs(step) for size, step in zip(sizes, offset, strict=True))
        for offset in offsets
    )
    if n_edges > MAX_GRID_EDGES:
        raise ValueError(
            f"A grid of shape {tuple(sizes)} has {n_edges:,} edges, and the limit is "
            f"{MAX_GRID_EDGES:,}: use a coarser grid, or region_adjacency on superpixels."
        )
    cells = np.arange(math.prod(sizes)).reshape(sizes)
    trimmed = {-1: slice(1, None), 0: slice(None), 1: slice(-1)}
    edges = [np.empty((0, 2), np.int64)]
    for offset in offsets:
        here = cells[tuple(trimmed[step] for step in offset)]
        there = cells[tuple(trimmed[-step] for step in offset)]
        edges.append(np.column_stack((here.ravel(), there.ravel())))
    return Graph(cells.size, np.concatenate(edges))


def region_adjacency(labels: ArrayLike, connectivity: int = 1) -> Graph:
    """Join the regions of a label image that touch.

    Parameters
    ----------
    labels : integer array of 2 or 3 dimensions
        Each distinct value is a region, 0 included.
    connectivity : int
        As in `grid_graph`.

    Returns
    -------
    Graph
        `node_names` holds the labels in ascending order. An edge's weight is the size of the
        boundary: the number of pairs of neighbouring pixels across it.

    Examples
    --------
    >>> graph = region_adjacency([[5, 5, 7], [5, 5, 7]])
    >>> graph.node_names, graph.weights
    ((5, 7), array([2.]))
    """
    image = _label_image(labels)
    offsets = np.array(_forward_offsets(image.shape, connectivity), np.int64)
    volume = np.ascontiguousarray(image, np.int64)
    if image.ndim == 2:
        volume = volume[None]
        offsets = np.insert(offsets.reshape(-1, 2), 0, 0, axis=1)
    table = np.zeros((1 << (image.size // 64 + 64).bit_length(), 3), np.int64)
    while not count_contacts(volume, offsets.reshape(-1, 3), table):
        table = np.zeros((8 * len(table), 3), np.int64)
    contacts = table[np.flatnonzero(table[:, 2])]

    # Every region touches another, unless it is the only one.
    mentioned = np.append(contacts[:, :2], volume.flat[:1]).astype(image.dtype)
    names, nodes = np.unique(mentioned, return_inverse=True)
    edges = nodes[: 2 * len(contacts)].reshape(-1, 2)
    order = np.argsort(edges[:, 0] * len(names) + edges[:, 1])
    return Graph(len(names), edges[order], contacts[order, 2], node_names=names)


def distance_mst(points: ArrayLike) -> Graph:
    """The tree through all points whose total Euclidean length is least.

    Parameters
    ----------
    points : array of shape (n_points, n_dimensions)

    Returns
    -------
    Graph
        Node i is point i, and an edge's weight is its length: 0 between duplicates.

    Examples
    --------
    >>> tree = distance_mst([(0, 0), (9, 4), (3, 4)])
    >>> tree.edges.tolist(), tree.weights
    ([[0, 2], [1, 2]], array([5., 6.]))
    """
    coordinates = number_array("points", points, ("n_points", "n_dimensions"))
    refuse_entries("points", coordinates, ~np.isfinite(coordinates), "drop or fill that point")
    n_points = len(coordinates)
    if n_points < 2:
        return Graph(n_points, [], np.empty(0))
    # Scaling by a power of two is exact, and keeps squares from overflowing or vanishing.
    exponent = np.frexp(np.abs(coordinates).max(initial=0.0))[1] - 400
    scaled = np.zeros((n_points, max(coordinates.shape[1], 2)))
    scaled[:, : coordinates.shape[1]] = np.ldexp(coordinates, -exponent)

    here, there = _boruvka(scaled.copy()).T
    keys = np.sort(np.minimum(here, there) * n_points + np.maximum(here, there))
    here, there = np.divmod(keys, n_points)
    steps = scaled.take(here, axis=0) - scaled.take(there, axis=0)
    lengths = np.ldexp(np.sqrt(np.einsum("ij,ij->i", steps, steps)), exponent)
    return Graph(n_points, np.column_stack((here, there)), lengths)


def _boruvka(points: np.ndarray) -> np.ndarray:
    """The edges of the tree. The points are reordered in place."""
    n_points, n_dimensions = points.shape
    start, stop, second_child = np.empty((3, 2 * n_points), np.int64)
    low, high = np.empty((2, 2 * n_points, n_dimensions))
    neighbours = np.full((n_points, spanning.N_NEIGHBOURS), np.inf)
    axes = tuple(range(n_dimensions)) if n_dimensions <= _MAX_UNROLLED_AXES else ()
    tree = spanning.KdTree(
        points, np.arange(n_points), start, stop, second_child, low, high, neighbours, axes
    )
    stack = np.empty((n_points + 1, 3), np.int64)
    n_cells = spanning.build_tree(tree, stack)
    components = spanning.Components(
        of_point=np.arange(n_points),
        of_cell=np.full(n_cells, -1),
        gap=np.full(n_points, np.inf),
        link=np.empty((n_points, 2), np.int64),
        clearance=np.full(n_points, np.inf),
        listed=np.zeros(n_points, np.uint8),
    )

    def search(listing: bool) -> None:
        cell = 0
        while cell < n_cells:
            cell = spanning.search_leaves(tree, components, listing, cell, stack.ravel())

    search(listing=True)
    edges, n_edges = np.empty((n_points - 1, 2), np.int64), 0
    while n_edges < len(edges):
        spanning.link_neighbours(tree, components)
        search(listing=False)
        n_edges = spanning.join_components(tree, components, edges, n_edges)
    return edges


def _forward_offsets(shape: Sequence[int], connectivity: int) -> list[tuple[int, ...]]:
    """The steps to a cell's neighbours, one of each opposite pair."""
    check_count("connectivity", connectivity, 1)
    if connectivity > len(shape):
        raise ValueError(
            f"connectivity={connectivity} counts axes, and there are {len(shape)}. In 2-D, "
            "1 gives four neighbours and 2 gives eight."
        )
    long_axes = [axis for axis, size in enumerate(shape) if size > 1]
    offsets = []
    for n_moved in range(1, connectivity + 1):
        for axes in itertools.combinations(long_axes, n_moved):
            for signs in itertools.product((1, -1), repeat=n_moved - 1):
                steps = dict(zip(axes, (1, *signs), strict=True))
                offsets.append(tuple(steps.get(axis, 0) for axis in range(len(shape))))
    return offsets


def _label_image(labels: ArrayLike) -> np.ndarray:
    image = np.asarray(labels)
    if image.ndim not in (2, 3) or image.dtype.kind not in "biuf":
        raise ValueError(
            f"labels must be a 2-D or 3-D image of integers, but it has shape {image.shape} and "
            f"type {image.dtype}."
        )
    if image.dtype.kind != "f":
        return image
    whole = (np.abs(image) < np.float64(2**63)) & (image == np.round(image))
    refuse_entries("labels", image, ~whole, "segment the image first, and pass integer labels")
    return image.astype(np.int64)
