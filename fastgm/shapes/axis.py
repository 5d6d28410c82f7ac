"""The medial axis: the centres of the largest discs that fit inside an outline."""

import heapq
import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay

# How far a branch must reach beyond the disc at its root, in units of the shape's size.
SIGNIFICANCE = 0.04
# A branch ends where less than this is left of it, since its last stretch follows the noise.
TIP = 0.02


class Axis(NamedTuple):
    """Discs, as rows of (row, column, radius), and the neighbours of each that is on the axis."""

    discs: np.ndarray
    neighbours: dict[int, list[int]]


def voronoi_axis(contours: list[np.ndarray]) -> Axis:
    """The circumcircles of the Delaunay triangles inside the contours, joined across sides."""
    points = np.concatenate(contours) @ [1, 1j]
    ahead, behind = (
        np.concatenate([np.roll(contour, shift, axis=0) for contour in contours]) @ [1, 1j] - points
        for shift in (-1, 1)
    )
    # Joggling ("QJ") keeps Qhull fast on straight and circular stretches, where points tie.
    mesh = Delaunay(np.concatenate(contours), qhull_options="QJ Qbb")
    corners = points[mesh.simplices]

    # Seen from each corner, an inner triangle lies in the angle that the outline encloses.
    inward = corners.mean(axis=1, keepdims=True) - corners
    opening = np.angle(behind / ahead) % (2 * np.pi)
    turn = np.angle(inward / ahead[mesh.simplices]) % (2 * np.pi)
    first, second = (corners[:, 1:] - corners[:, :1]).T
    twice_area = (first.conj() * second).imag
    is_inner = (turn < opening[mesh.simplices]).all(axis=1) & (np.abs(twice_area) > 1e-9)

    first, second, twice_area = first[is_inner], second[is_inner], twice_area[is_inner]
    offset = 1j * (abs(second) ** 2 * first - abs(first) ** 2 * second) / (2 * twice_area)
    centres = corners[is_inner, 0] + offset
    number = np.append(np.where(is_inner, is_inner.cumsum() - 1, -1), -1)
    sides = number[mesh.neighbors[is_inner]].tolist()
    neighbours = {disc: [other for other in row if other >= 0] for disc, row in enumerate(sides)}
    return Axis(np.column_stack([centres.real, centres.imag, abs(offset)]), neighbours)


def prune(axis: Axis) -> Axis:
    """Keep cycles, and the branches that reach far enough beyond the disc at their root."""
    burnt, unburnt = _burn(axis)
    neighbours: dict[int, list[int]] = {disc: [] for disc in unburnt}
    for disc in unburnt:
        neighbours[disc] = [other for other in axis.neighbours[disc] if other in neighbours]
    for disc, parent, reach in reversed(burnt):
        if parent in neighbours:
            # The longest way on is no side branch: it leads the parent's own branch to its tip.
            leads_on = len(neighbours[parent]) < 2
            if reach > (TIP if leads_on else SIGNIFICANCE):
                neighbours[parent].append(disc)
                neighbours[disc] = [parent]
    return Axis(axis.discs, neighbours)


def _burn(axis: Axis) -> tuple[list[tuple[int, int, float]], list[int]]:
    """Light a fire on the outline, and let it run inwards along the axis at unit speed.

    It passes a junction once all ways but one have burnt. Returns (disc, the disc that it lit,
    how much later than the straight way it arrived there) in order of arrival, and the discs
    that remain: cycles, what joins them, and the middle of each piece that has none.
    """
    discs = axis.discs.tolist()
    live = {disc: list(others) for disc, others in axis.neighbours.items()}
    fronts: list[tuple[float, int]] = []

    def light(disc: int, time: float) -> None:
        if len(live[disc]) == 1:
            step = math.dist(discs[disc][:2], discs[live[disc][0]][:2])
            heapq.heappush(fronts, (time + step, disc))

    for disc in live:
        light(disc, discs[disc][2])
    burnt = []
    while fronts:
        time, disc = heapq.heappop(fronts)
        if live[disc]:
            (parent,) = live.pop(disc)
            live[parent].remove(disc)
            burnt.append((disc, parent, time - discs[parent][2]))
            light(parent, time)
    return burnt, list(live)
