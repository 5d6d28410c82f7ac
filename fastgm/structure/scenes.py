"""Scenes for `LatentGraphSVM`: their checks, their joint features, and a first guess at graphs."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import entr

from fastgm.checks import number_array, refuse_entries
from fastgm.convert import AttributeOptions, as_graphs
from fastgm.graph import Graph
from fastgm.validation import BadValue, label_array

_SCENES_TO_CHOOSE_DISTANCE = 500


class Scene(NamedTuple):
    nodes: np.ndarray  # (n, d)
    pairs: np.ndarray  # (n, n, e)


class Answer(NamedTuple):
    labels: np.ndarray  # (n,) class numbers
    edges: np.ndarray  # (n_edges, 2)


class Scaling(NamedTuple):
    """Standardises features, and appends a constant one."""

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "Scaling":
        if len(rows) == 0:
            return cls(np.zeros(rows.shape[1]), np.ones(rows.shape[1]))
        return cls(rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), np.inf))

    def apply(self, features: np.ndarray) -> np.ndarray:
        scaled = np.ones((*features.shape[:-1], len(self.mean) + 1))
        scaled[..., :-1] = (features - self.mean) / self.spread
        return scaled


def checked_scenes(scenes: Iterable[Any], widths: tuple[int, int] | None = None) -> list[Scene]:
    """Scenes with the given numbers of node and pair features, or else those of the first."""
    checked = []
    for index, scene in enumerate(scenes):
        try:
            nodes, pairs = scene
        except (TypeError, ValueError):
            raise ValueError(
                f"Scene {index} must be a pair: (node features, pair features)."
            ) from None
        node_name, pair_name = f"Scene {index}: node features", f"Scene {index}: pair features"
        nodes = number_array(node_name, nodes, ("n", "d"))
        pairs = number_array(pair_name, pairs, ("n", "n", "e"))
        widths = widths or (nodes.shape[1], pairs.shape[2])
        expected = (len(nodes), widths[0]), (len(nodes), len(nodes), widths[1])
        if (nodes.shape, pairs.shape) != expected:
            raise ValueError(
                f"Scene {index} has features of shapes {nodes.shape} and {pairs.shape}, but they "
                f"must be {expected[0]} and {expected[1]}: give all scenes the same features."
            )
        pairs = np.where(np.eye(len(nodes), dtype=bool)[:, :, None], 0.0, pairs)
        for name, features in ((node_name, nodes), (pair_name, pairs)):
            refuse_entries(name, features, ~np.isfinite(features), "give a finite number")
        checked.append(Scene(nodes, pairs))
    return checked


def checked_labels(labels: Iterable[Any], scenes: Sequence[Scene]) -> list[np.ndarray]:
    arrays = []
    for index, (given, scene) in enumerate(
        zip(_one_each(labels, "labels", scenes), scenes, strict=True)
    ):
        try:
            arrays.append(label_array(given))
        except BadValue as error:
            raise ValueError(f"The labels of scene {index}: {error}") from None
        if arrays[-1].shape != (len(scene.nodes),):
            raise ValueError(
                f"Scene {index} has {len(scene.nodes)} nodes, but its labels have shape "
                f"{arrays[-1].shape}: give one label a node."
            )
    return arrays


def checked_edges(graphs: Any, scenes: Sequence[Scene]) -> list[np.ndarray]:
    converted = _one_each(as_graphs(graphs, AttributeOptions(weight=None)), "graphs", scenes)
    for index, (graph, scene) in enumerate(zip(converted, scenes, strict=True)):
        if graph.n_nodes != len(scene.nodes):
            raise ValueError(
                f"Scene {index} has {len(scene.nodes)} nodes, but its graph has {graph.n_nodes}: "
                "give the graph one node for each row of features, in the same order."
            )
    return [_rows_of_nodes(graph)[graph.edges] for graph in converted]


def _rows_of_nodes(graph: Graph) -> np.ndarray:
    """Nodes named 0 to n - 1 mean those rows, in whatever order NetworkX happens to list them."""
    rows = range(graph.n_nodes)
    names = graph.node_names or rows
    return np.array(names if set(names) == set(rows) else rows, np.int64)


def pair_rows(scenes: Sequence[Scene]) -> np.ndarray:
    """The features of all ordered pairs of distinct nodes."""
    return np.concatenate([pairs[~np.eye(len(pairs), dtype=bool)] for _, pairs in scenes])


class JointFeatures:
    """Maps answers to the vectors whose product with the weights is their score."""

    def __init__(self, scenes: Sequence[Scene], n_classes: int) -> None:
        self._n_classes = n_classes
        self._sizes = np.array([len(nodes) for nodes, _ in scenes])
        self._nodes = np.concatenate([nodes for nodes, _ in scenes])
        self._pairs = np.concatenate([pairs.reshape(-1, pairs.shape[2]) for _, pairs in scenes])
        self.width = n_classes * (self._nodes.shape[1] + n_classes * self._pairs.shape[1])

    def __call__(self, answers: Sequence[Answer]) -> sparse.csr_array:
        """One row a scene: node features summed by label, then pair features by pair of labels."""
        sizes, n_classes = self._sizes, self._n_classes
        labels = np.concatenate([answer.labels for answer in answers])
        edges = np.concatenate([answer.edges for answer in answers])
        scenes = np.arange(len(answers))
        owner = np.tile(scenes.repeat([len(answer.edges) for answer in answers]), 2)
        i, j = np.concatenate((edges, edges[:, ::-1])).T
        first_node, first_pair = _starts(sizes)[owner], _starts(sizes**2)[owner]
        label_pairs = labels[first_node + i] * n_classes + labels[first_node + j]
        pairs = self._pairs[first_pair + i * sizes[owner] + j]
        blocks = [
            self._sums(self._nodes, scenes.repeat(sizes), labels, n_classes),
            self._sums(pairs, owner, label_pairs, n_classes**2),
        ]
        return sparse.hstack(blocks, format="csr")

    def split(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The node weights (K, d) and the pair weights (K, K, e)."""
        n_classes = self._n_classes
        nodes, pairs = np.split(weights, [n_classes * self._nodes.shape[1]])
        return nodes.reshape(n_classes, -1), pairs.reshape(n_classes, n_classes, -1)

    def _sums(
        self, features: np.ndarray, scene: np.ndarray, group: np.ndarray, n_groups: int
    ) -> sparse.csr_array:
        width = features.shape[1]
        places = scene.repeat(width), (group[:, None] * width + np.arange(width)).ravel()
        return sparse.csr_array((features.ravel(), places), (len(self._sizes), n_groups * width))


def starting_graphs(
    scenes: Sequence[Scene], labels: Sequence[np.ndarray], max_degree: int | None
) -> list[np.ndarray]:
    """Each scene's distance MST, within the degree limit.

    Scenes do not say what distance is. It is taken to be the pair feature, or its negative, whose
    trees join the labels that tell most about each other.
    """

    def trees(feature: int, sign: int, step: int = 1) -> list[np.ndarray]:
        return [
            _short_forest(sign * pairs[..., feature], max_degree) for _, pairs in scenes[::step]
        ]

    def information(choice: tuple[int, int]) -> float:
        step = 1 + len(scenes) // _SCENES_TO_CHOOSE_DISTANCE
        joined = zip(labels[::step], trees(*choice, step), strict=True)
        ends = np.concatenate([classes[edges] for classes, edges in joined])
        counts = np.zeros((ends.max(initial=0) + 1,) * 2)
        np.add.at(counts, tuple(ends.T), 1)
        joint = (counts + counts.T) / max(2 * len(ends), 1)
        return 2 * entr(joint.sum(axis=0)).sum() - entr(joint).sum()

    # The appended constant is the last resort, as its trees follow the order of the nodes.
    n_features = max(scenes[0].pairs.shape[2] - 1, 1)
    choices = [(feature, sign) for feature in range(n_features) for sign in (1, -1)]
    return trees(*max(choices, key=information))


def _short_forest(lengths: np.ndarray, max_degree: int | None) -> np.ndarray:
    """Kruskal's algorithm, passing over the edges of nodes that are full."""
    n_nodes = len(lengths)
    room = [n_nodes if max_degree is None else max_degree] * n_nodes
    component, edges = list(range(n_nodes)), []
    for place in (lengths + lengths.T).argsort(axis=None, kind="stable").tolist():
        i, j = divmod(place, n_nodes)
        if component[i] != component[j] and room[i] and room[j]:
            component = [component[i] if old == component[j] else old for old in component]
            room[i] -= 1
            room[j] -= 1
            edges.append((i, j))
    return np.array(edges, np.int64).reshape(-1, 2)


def _starts(sizes: np.ndarray) -> np.ndarray:
    return sizes.cumsum() - sizes


def _one_each(items: Iterable[Any], name: str, scenes: Sequence[Scene]) -> list[Any]:
    listed = list(items)
    if len(listed) != len(scenes):
        raise ValueError(
            f"There are {len(scenes)} scenes, but {name} has {len(listed)} entries: give one each."
        )
    return listed
