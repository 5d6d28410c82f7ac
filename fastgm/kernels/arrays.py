"""The arrays that Python hands to the learner's kernels.

Throughout, h and k are nodes of a graph, i and j are nodes of the model, and -1 means "none":
an external graph node, or an absent model node.
"""

from typing import NamedTuple

import numpy as np

EXTERNAL = -1


class Elements(NamedTuple):
    """Sufficient statistics of nodes or edges, as sparse rows of equal length.

    Statistic 0 is the constant 1. A log density is the dot product with natural parameters.
    """

    column: np.ndarray  # (elements, terms), which statistic
    value: np.ndarray  # (elements, terms)


class Packed(NamedTuple):
    """Graphs laid end to end."""

    node_start: np.ndarray  # (graphs + 1,)
    edge_start: np.ndarray  # (graphs + 1,)
    ends: np.ndarray  # (edges, 2), numbered within each graph
    nodes: Elements
    edges: Elements


class GraphView(NamedTuple):
    """One graph of a `Packed`."""

    ends: np.ndarray
    nodes: Elements
    edges: Elements


class Terms(NamedTuple):
    """A model as natural parameters: log Theta less log Theta-bar.

    Diagonals are 0, and the rows of the matrices are padded with zeros to whole lanes.
    """

    absent: np.ndarray  # (n,), log(1 - theta)
    node: np.ndarray  # (statistics, n), gives U
    gap: np.ndarray  # (n, n), Q where the graph has no edge
    edge: np.ndarray  # (statistics, n, n), gives what an edge adds to `gap`


class Pairs(NamedTuple):
    """The pairs of model nodes that get a table, also listed by node."""

    ends: np.ndarray  # (pairs, 2)
    order: np.ndarray  # (n,), the nodes by their number of pairs: equal loops are predictable
    start: np.ndarray  # (n + 1,), in that order, into `other` and `pair`
    other: np.ndarray
    pair: np.ndarray
    rest_edge: np.ndarray  # (n,), the mean Theta / Theta-bar of unlisted pairs with an edge
    rest_gap: np.ndarray  # (n,), and without


class LeaveOut(NamedTuple):
    """What the terms become when one graph's own statistics are taken out."""

    full: Terms
    absent: np.ndarray  # (2, n), where the graph lacks the node, and where it shows it
    unshown_node: np.ndarray  # (n,), the constant of U where it lacks the node
    unlinked: np.ndarray  # (2, n, n), `gap` and the constant of `edge` where it has no edge
    node: np.ndarray  # (statistics, nodes), of the model node that each graph node fills
    edge: np.ndarray  # (statistics + 1, edges), likewise, with `gap` last


class Search(NamedTuple):
    """Work arrays of rounding and perturbation, for up to m graph nodes and n model nodes."""

    belief: np.ndarray  # (m, n), P, padded to whole lanes
    odds: np.ndarray  # (m, n), its log odds
    everyone: np.ndarray  # 0, 1, ..., m - 1
    patch: np.ndarray  # (m,), a list of nodes
    in_patch: np.ndarray  # (m,)
    promise: np.ndarray  # (m,), the worth of each waiting node's best place
    doubt: np.ndarray  # (m,), cumulative
    best: np.ndarray  # (m,), the best correspondence so far
    random: np.ndarray  # (1,), the state of the graph's own random stream


class Effort(NamedTuple):
    """How hard to search."""

    n_rounds: int  # of relaxation; with 0 the given correspondence is only climbed from
    patience: float  # fruitless perturbations to allow for each doubtful node
    warm: bool  # the given correspondence is a candidate
    shuffles: bool  # the score includes log k!
