"""Planted models, whose graphs come with their true correspondences."""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import Delaunay, distance_matrix

from fastgm.graph import Graph
from fastgm.model import GraphModel

FAMILIES = ("tree", "mesh", "dense", "complete")

Seed = int | np.random.Generator | None


class Planted(NamedTuple):
    graphs: list[Graph]
    correspondences: list[np.ndarray]
    model: GraphModel


def planted_model(
    family: str = "mesh", n_nodes: int = 20, random_state: Seed = None, **options: Any
) -> GraphModel:
    """A random model over a base graph of one of the four `FAMILIES`.

    Nodes appear with a probability from 0.8 to 0.99 and base edges with 0.92 (0.999 in a complete
    graph). Other pairs have the probability ``0.1 / n_nodes``, and a graph has one external node
    on average. Each weight's standard deviation is a tenth of the mean base weight.
    `options` go to `GraphModel`.

    Examples
    --------
    >>> planted_model("tree", 12, random_state=0).n_nodes_
    12
    """
    if family not in FAMILIES:
        raise ValueError(f"family={family!r} is not valid: choose from {FAMILIES}.")
    if n_nodes < 3:
        raise ValueError(f"n_nodes={n_nodes} is too few: a planted model has at least 3.")
    rng, n = np.random.default_rng(random_state), n_nodes
    points = rng.random((n, 2))
    base = np.zeros((n, n), bool)
    if family == "tree":
        base[rng.integers(np.arange(1, n)), np.arange(1, n)] = True
    elif family == "mesh":
        triangles = Delaunay(points).simplices
        base[triangles, np.roll(triangles, 1, axis=1)] = True
    else:
        base = np.triu(rng.random((n, n)) < (0.5 if family == "dense" else 1), 1)
    base |= base.T

    if family in ("mesh", "complete"):
        mean = 3 * distance_matrix(points, points)
    else:
        mean = np.triu(rng.uniform(1, 3, (n, n)), 1)
        mean += mean.T
    return GraphModel.from_parameters(
        rng.uniform(0.8, 0.99, n),
        np.where(base, 0.999 if family == "complete" else 0.92, 0.1 / n),
        mean,
        (0.1 * (mean[base].mean() if base.any() else mean.mean())) ** 2,
        external_prob=0.5,
        **options,
    )


def make_planted(
    family: str = "mesh", n_nodes: int = 20, n_graphs: int = 50, random_state: Seed = None
) -> Planted:
    """Graphs sampled from a `planted_model`, their true correspondences, and that model.

    Examples
    --------
    >>> graphs, correspondences, model = make_planted("mesh", 10, 5, random_state=0)
    >>> len(graphs)
    5
    """
    rng = np.random.default_rng(random_state)
    model = planted_model(family, n_nodes, rng)
    return Planted(*model.sample(n_graphs, rng), model)


def alignment_f1(truth: list[np.ndarray], found: list[np.ndarray]) -> float:
    """F1 over pairs of nodes, which are together if they map to the same model node.

    Examples
    --------
    >>> alignment_f1([np.array([0, 1]), np.array([1, 0])], [np.array([5, 3]), np.array([3, 5])])
    1.0
    """
    labels = np.column_stack((np.concatenate(truth), np.concatenate(found)))

    def n_together(columns: np.ndarray) -> int:
        counts = np.unique(columns[(columns >= 0).all(axis=1)], axis=0, return_counts=True)[1]
        return int((counts * (counts - 1)).sum())

    n_claimed = n_together(labels[:, :1]) + n_together(labels[:, 1:])
    return 2 * n_together(labels) / n_claimed if n_claimed else 1.0
