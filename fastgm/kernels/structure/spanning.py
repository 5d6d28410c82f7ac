"""Boruvka's Euclidean minimum spanning tree on a k-d tree.

Each round joins every component to its nearest other one. A short list of each point's nearest
neighbours settles most of that; the tree is searched only for points whose list is too short.
"""

from typing import NamedTuple

import numpy as np

from fastgm.kernels.compile import kernel

N_NEIGHBOURS = 8
_LEAF_SIZE = 28
_WORK_PER_CALL = 200_000_000
# A neighbour is one float: its squared distance, with its number in place of the last bits.
_NUMBER_BITS = 2**32 - 1
_FARTHEST = np.finfo(np.float64).max


class KdTree(NamedTuple):
    """Cells in depth-first order: a cell's first child follows it."""

    points: np.ndarray  # (n, d), reordered so that each cell is a range
    original: np.ndarray  # (n,) each point's place in the input
    start: np.ndarray  # (cells,)
    stop: np.ndarray  # (cells,)
    second_child: np.ndarray  # (cells,) 0 for a leaf
    low: np.ndarray  # (cells, d) corners of the bounding box
    high: np.ndarray
    neighbours: np.ndarray  # (n, N_NEIGHBOURS) in ascending order
    # A tuple's length is known when compiling, so loops over few axes unroll. Empty for many.
    axes: tuple[int, ...]


class Components(NamedTuple):
    """The forest so far. A component is numbered by one of its points."""

    of_point: np.ndarray  # (n,)
    of_cell: np.ndarray  # (cells,) -1 where a cell's points differ
    gap: np.ndarray  # (n,) squared length of the shortest known edge out of a component
    link: np.ndarray  # (n, 2) that edge
    clearance: np.ndarray  # (n,) no foreign point that is off a point's list is nearer than this
    listed: np.ndarray  # (n,) the place of the first neighbour that may still be foreign


@kernel
def build_tree(tree: KdTree, stack: np.ndarray) -> int:
    """Halve each box along its longest side. Returns the number of cells."""
    points, original, start, stop, second_child, low, high, _, _ = tree
    stack[0, 0], stack[0, 1], stack[0, 2] = 0, len(points), -1
    pending, cell = 1, 0
    while pending:
        pending -= 1
        first, last, waiting_parent = stack[pending, 0], stack[pending, 1], stack[pending, 2]
        start[cell], stop[cell], second_child[cell] = first, last, 0
        if waiting_parent >= 0:
            second_child[waiting_parent] = cell
        axis = _fit_box(points[first:last], low[cell], high[cell])
        if last - first > _LEAF_SIZE:
            middle = (low[cell, axis] + high[cell, axis]) / 2
            cut = first + _partition(points[first:last], original[first:last], axis, middle)
            stack[pending, 0], stack[pending, 1], stack[pending, 2] = cut, last, cell
            stack[pending + 1, 0], stack[pending + 1, 1], stack[pending + 1, 2] = first, cut, -1
            pending += 2
        cell += 1
    return cell


@kernel
def search_leaves(
    tree: KdTree, components: Components, listing: bool, first_cell: int, stack: np.ndarray
) -> int:
    """List each point's neighbours, or else finish finding each component's shortest edge out.

    Works leaf by leaf, and returns the cell to resume from.
    """
    second_child, of_cell = tree.second_child, components.of_cell
    work = 0
    for leaf in range(first_cell, len(of_cell)):
        if work * _n_axes(tree) > _WORK_PER_CALL:
            return leaf
        if second_child[leaf]:
            continue
        # The leaf itself goes first, to narrow the reach.
        stack[0], stack[1], pending, reach = 0, leaf, 2, np.inf
        while pending and reach > 0:
            pending -= 1
            cell = stack[pending]
            if reach < np.inf and (cell == leaf or of_cell[cell] == of_cell[leaf] >= 0):
                continue
            if _box_gap(tree, tree.low, tree.high, leaf, cell) >= reach:
                continue
            if second_child[cell]:
                near, far = cell + 1, second_child[cell]
                if leaf >= far:
                    near, far = far, near
                stack[pending], stack[pending + 1] = far, near
                pending += 2
                continue
            if listing:
                reach = _list_neighbours(tree, components, leaf, cell)
            else:
                reach = _link_leaves(tree, components, leaf, cell)
            reach = min(reach, _FARTHEST)
            work += _LEAF_SIZE**2
    return len(of_cell)


@kernel
def link_neighbours(tree: KdTree, components: Components) -> None:
    """Find each component's shortest edge out among the lists."""
    of_point, _, gap, link, _, listed = components
    for here in range(len(of_point)):
        component = of_point[here]
        for place in range(np.uint64(listed[here]), np.uint64(N_NEIGHBOURS)):
            neighbour = tree.neighbours[here, place]
            there = np.uint64(np.float64(neighbour).view(np.int64) & _NUMBER_BITS)
            if _least_length(neighbour) >= gap[component]:
                break
            if of_point[there] == component:
                listed[here] += listed[here] == place
                continue
            length = _length(tree, np.uint64(here), there)
            if length < gap[component]:
                gap[component], link[component, 0], link[component, 1] = length, here, there


@kernel
def join_components(tree: KdTree, components: Components, edges: np.ndarray, n_edges: int) -> int:
    """Append the links to `edges`, and prepare the next round. Returns the number of edges."""
    of_point, of_cell, gap, link, _, _ = components
    for component in range(len(gap)):
        if gap[component] < np.inf:
            gap[component] = np.inf
            here, there = link[component, 0], link[component, 1]
            first, second = _root(of_point, here), _root(of_point, there)
            # Links can only close a cycle of equal lengths, so any one of them may go.
            if first != second:
                of_point[max(first, second)] = min(first, second)
                edges[n_edges, 0], edges[n_edges, 1] = tree.original[here], tree.original[there]
                n_edges += 1
    for point in range(len(of_point)):
        of_point[point] = of_point[of_point[point]]
    for cell in range(len(of_cell) - 1, -1, -1):
        if tree.second_child[cell]:
            shared = of_cell[cell + 1]
            of_cell[cell] = shared if shared == of_cell[tree.second_child[cell]] else -1
        else:
            members = of_point[tree.start[cell] : tree.stop[cell]]
            mixed = False
            for member in range(len(members)):
                mixed |= members[member] != members[0]
            of_cell[cell] = -1 if mixed else members[0]
    return n_edges


@kernel(inner=True)
def _fit_box(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> int:
    """Set the bounding box; returns its longest axis."""
    longest = 0
    for axis in range(len(low)):
        least = most = points[0, axis]
        for point in range(len(points)):
            least, most = min(least, points[point, axis]), max(most, points[point, axis])
        low[axis], high[axis] = least, most
        if most - least > high[longest] - low[longest]:
            longest = axis
    return longest


@kernel(inner=True)
def _partition(points: np.ndarray, original: np.ndarray, axis: int, middle: float) -> int:
    """Move the points up to `middle` to the front; returns where to cut."""
    cut = np.uint64(0)
    for point in range(len(points)):
        # Swapping every point is faster than a branch that cannot be predicted.
        below = points[point, axis] <= middle
        for k in range(points.shape[1]):
            points[cut, k], points[point, k] = points[point, k], points[cut, k]
        original[cut], original[point] = original[point], original[cut]
        cut += np.uint64(below)
    # Points that coincide may be cut anywhere.
    return int(np.int64(cut)) if cut < len(points) else len(points) // 2


@kernel(inner=True)
def _list_neighbours(tree: KdTree, components: Components, leaf: int, other: int) -> float:
    """Offer one leaf's points to another's lists. Returns the squared distance still of use."""
    clearance, reach = components.clearance, 0.0
    for here in range(np.uint64(tree.start[leaf]), np.uint64(tree.stop[leaf])):
        if _box_gap(tree, tree.points, tree.points, here, other) < clearance[here]:
            row = tree.neighbours[here]
            a, b, c, d, e, f, g, h = row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7]
            for there in range(np.uint64(tree.start[other]), np.uint64(tree.stop[other])):
                bits = np.float64(_length(tree, here, there)).view(np.int64)
                packed = np.int64(bits & ~_NUMBER_BITS | np.int64(there)).view(np.float64)
                new = packed if there != here else np.inf
                # An insertion in registers, with no branch to mispredict.
                h, g = _clamp(new, g, h), _clamp(new, f, g)
                f, e = _clamp(new, e, f), _clamp(new, d, e)
                d, c = _clamp(new, c, d), _clamp(new, b, c)
                b, a = _clamp(new, a, b), _clamp(new, 0.0, a)
            row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7] = a, b, c, d, e, f, g, h
            clearance[here] = _least_length(h)
        reach = max(reach, clearance[here])
    return reach


@kernel(inner=True)
def _link_leaves(tree: KdTree, components: Components, leaf: int, other: int) -> float:
    """Try the edges from one leaf to another. Returns the squared distance still of use."""
    of_point, of_cell, gap, link, clearance, _ = components
    reach = 0.0
    for here in range(np.uint64(tree.start[leaf]), np.uint64(tree.stop[leaf])):
        component = np.uint64(of_point[here])
        if clearance[here] >= gap[component]:
            continue
        foreign = of_cell[other] != of_point[here]
        if foreign and _box_gap(tree, tree.points, tree.points, here, other) < gap[component]:
            for there in range(np.uint64(tree.start[other]), np.uint64(tree.stop[other])):
                length = _length(tree, here, there)
                if (length < gap[component]) & (of_point[there] != of_point[here]):
                    gap[component], link[component, 0], link[component, 1] = length, here, there
        reach = max(reach, gap[component])
    return reach


@kernel(inner=True)
def _length(tree: KdTree, here: int, there: int) -> float:
    """The squared distance between two points."""
    total = 0.0
    for axis in range(_n_axes(tree)):
        total += (tree.points[here, axis] - tree.points[there, axis]) ** 2
    return total


@kernel(inner=True)
def _clamp(value: float, low: float, high: float) -> float:
    """Written so that each line is one instruction, which `min` and `max` are not."""
    value = value if value > low else low
    return value if value < high else high


@kernel(inner=True)
def _least_length(neighbour: float) -> float:
    """A neighbour's squared distance, rounded down."""
    bits = np.float64(neighbour).view(np.int64)
    return np.int64(bits & ~_NUMBER_BITS).view(np.float64)


@kernel(inner=True)
def _box_gap(tree: KdTree, low: np.ndarray, high: np.ndarray, box: int, cell: int) -> float:
    """The squared distance from a box to a cell; a point is a box with equal corners."""
    total = 0.0
    for axis in range(_n_axes(tree)):
        before = tree.low[cell, axis] - high[box, axis]
        after = low[box, axis] - tree.high[cell, axis]
        total += _clamp(before, _clamp(after, 0.0, np.inf), np.inf) ** 2
    return total


@kernel(inner=True)
def _n_axes(tree: KdTree) -> int:
    return len(tree.axes) or tree.points.shape[1]


@kernel(inner=True)
def _root(parent: np.ndarray, point: int) -> int:
    while parent[point] != point:
        parent[point] = parent[parent[point]]
        point = parent[point]
    return point
