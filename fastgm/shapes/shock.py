"""The shock graph: a skeleton's nodes and branches, with measurements that ignore the pose."""

import numpy as np

from fastgm.graph import Graph
from fastgm.shapes.outline import arc_lengths
from fastgm.shapes.silhouette import Picture
from fastgm.shapes.skeleton import find_skeleton, image_name

FEATURES = ("all", "length")


def shock_graph(
    image: Picture, *, features: str = "all", foreground: str = "auto", name: str | None = None
) -> Graph:
    """The shock graph of a silhouette."""
    if features not in FEATURES:
        raise ValueError(f"features={features!r} is not valid: choose from {FEATURES}.")
    skeleton = find_skeleton(image, foreground=foreground, name=name)
    lengths = np.array([arc_lengths(branch)[-1] for branch in skeleton.branches])
    nodes = skeleton.nodes
    names = {"weights": ["length"]}
    node_features = None
    if features == "all":
        node_features = np.column_stack([nodes[:, 2], np.hypot(*nodes[:, :2].T)])
        names["node_features"] = ["radius", "centroid_distance"]
    return Graph(
        len(nodes),
        skeleton.edges,
        lengths,
        node_features=node_features,
        name=image_name(image, name),
        attribute_names=names,
    )
