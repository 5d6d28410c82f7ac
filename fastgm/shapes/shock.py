"""The shock graph: a skeleton's nodes and branches, with measurements that ignore the pose."""

import numpy as np

from fastgm.graph import Graph
from fastgm.shapes.outline import arc_lengths
from fastgm.shapes.silhouette import Picture
from fastgm.shapes.skeleton import Skeleton, find_skeleton, image_name

FEATURES = ("all", "length")
WEIGHTS = ("length", "sqrt_mean_radius", "taper", "bend")
NODE_FEATURES = (
    "sqrt_radius",
    "centroid_distance",
    "sqrt_nearby_outline",
    "harmonic_1",
    "harmonic_2",
    "harmonic_3",
)
NEARBY = 0.5  # in units of the shape's size


def shock_graph(
    image: Picture, *, features: str = "all", foreground: str = "auto", name: str | None = None
) -> Graph:
    """The graph of a silhouette's medial axis, whatever its position, rotation and scale.

    Nodes are the end points and junctions of the significant branches. Holes give cycles, and
    separate pieces give separate components. Specks and pinholes are ignored. Distances are in
    units of the square root of the shape's area.

    Parameters
    ----------
    image : path, binary file, Pillow image or array
        A shape of one tone on a background of another, or on a transparent one. An array has the
        shape (height, width), or (height, width, channels) for grey and alpha, RGB or RGBA.
    features : {"all", "length"}
        "length" gives the paper's graphs, with one weight an edge and no node features. "all"
        adds each branch's width, taper and bend, and how the shape lies around each node.
    foreground : {"auto", "dark", "light"}
        The shape's tone. "auto" decides by the image's border.
    name : str, optional
        The graph's name; by default the path.

    Examples
    --------
    >>> cross = np.zeros((60, 60))
    >>> cross[5:55, 28:32] = cross[28:32, 5:55] = 1
    >>> shock_graph(cross, features="length")
    Graph(n_nodes=5, n_edges=4, weights=['length'])
    """
    if features not in FEATURES:
        raise ValueError(f"features={features!r} is not valid: choose from {FEATURES}.")
    skeleton = find_skeleton(image, foreground=foreground, name=name)
    weights = np.array(list(map(_measure_branch, skeleton.branches))).reshape(-1, len(WEIGHTS))
    names: dict[str, tuple[str, ...]]
    if features == "length":
        weights, node_features, names = weights[:, 0], None, {"weights": WEIGHTS[:1]}
    else:
        node_features = _measure_nodes(skeleton)
        names = {"weights": WEIGHTS, "node_features": NODE_FEATURES}
    return Graph(
        len(skeleton.nodes),
        skeleton.edges,
        weights,
        node_features=node_features,
        name=image_name(image, name),
        attribute_names=names,
    )


def _measure_branch(discs: np.ndarray) -> list[float]:
    """WEIGHTS, which read the same from either end. Square roots even out their spread."""
    along, radii = arc_lengths(discs), discs[:, 2]
    length = along[-1]
    mean_radius = np.trapezoid(radii, along) / length
    taper = abs(radii[-1] - radii[0]) / length
    chord = np.hypot(*(discs[-1, :2] - discs[0, :2]))
    return [length, np.sqrt(mean_radius), taper, np.sqrt(max(0, 1 - chord / length))]


def _measure_nodes(skeleton: Skeleton) -> np.ndarray:
    """NODE_FEATURES, as sums over the outline's segments, with points as complex numbers."""
    contours = [contour @ [1, 1j] for contour in skeleton.outline.contours]
    steps = np.concatenate([np.roll(contour, -1) - contour for contour in contours])
    midpoints = np.concatenate(contours) + steps / 2
    rows = []
    for row, column, radius in skeleton.nodes:
        rays = midpoints - complex(row, column)
        nearby = np.exp(-((abs(rays) / NEARBY) ** 2)) @ abs(steps)
        # The triangles from a node to the segments add up to the shape, by their signed areas.
        areas, directions = (rays.conj() * steps).imag / 2, np.sign(rays)
        harmonics = [abs(areas @ directions**order) for order in (1, 2, 3)]
        rows.append([np.sqrt(radius), np.hypot(row, column), np.sqrt(nearby), *harmonics])
    return np.array(rows)
