"""The paper's log P(g | G, sigma), factor by factor."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from fastgm.graph import Graph
from fastgm.kernels.arrays import EXTERNAL, Elements
from fastgm.learning.attributes import Attributes
from fastgm.learning.parameters import Parameters


class Part(NamedTuple):
    """One factor of a score.

    `cost` is minus its log, in nats. `surprise` is the cost beyond that of the most likely
    outcome, which does not depend on the units of the weights.
    """

    kind: str
    nodes: tuple[Hashable, ...]  # of the graph, by the caller's names
    model_nodes: tuple[int, ...]  # -1 for an external node
    cost: float
    surprise: float


@dataclass(frozen=True)
class Explanation:
    """Why a graph has its score: the parts' costs add up to minus the score."""

    score: float
    correspondence: np.ndarray
    parts: list[Part]  # the most surprising first

    def __str__(self) -> str:
        lines = [f"score {self.score:.2f}", f"{'cost':>8} {'surprise':>9}  part"]
        for kind, nodes, model_nodes, cost, surprise in self.parts[:10]:
            where = [
                f"{title} {', '.join(map(str, names))}"
                for title, names in (("graph", nodes), ("model", model_nodes))
                if names
            ]
            lines.append(f"{cost:8.2f} {surprise:9.2f}  {kind}  {'; '.join(where)}".rstrip())
        if rest := self.parts[10:]:
            lines.append(f"{sum(part.cost for part in rest):8.2f} {'':9}  {len(rest)} more parts")
        return "\n".join(lines)


class _Factors(NamedTuple):
    """Factors of one kind, each about the same number of nodes."""

    kind: str
    nodes: np.ndarray  # (factors, 0 to 2)
    model_nodes: np.ndarray
    log: np.ndarray
    best_log: np.ndarray | float


def log_likelihood(model: Parameters, graph: Graph, place: np.ndarray) -> float:
    return float(sum(factors.log.sum() for factors in _factors(model, graph, place)))


def explain(model: Parameters, graph: Graph, place: np.ndarray) -> Explanation:
    names = graph.node_names or range(graph.n_nodes)
    orders = float(gammaln(graph.n_nodes + 1) - gammaln((place == EXTERNAL).sum() + 1))
    parts = [Part("node order", (), (), orders, 0.0)]
    for kind, *arrays, log, best_log in _factors(model, graph, place):
        rows = zip(*(array.tolist() for array in (*arrays, -log, best_log - log)), strict=True)
        parts += [
            Part(kind, tuple(names[h] for h in nodes), tuple(model_nodes), cost, surprise)
            for nodes, model_nodes, cost, surprise in rows
        ]
    parts.sort(key=lambda part: -part.surprise)
    return Explanation(-sum(part.cost for part in parts), place, parts)


def _factors(model: Parameters, graph: Graph, place: np.ndarray) -> Iterator[_Factors]:
    encoding, packed = model.encoding, model.encoding.pack([graph]).packed
    nothing = np.empty((1, 0), int)

    def trials(kind: str, nodes: np.ndarray, probability: np.ndarray) -> _Factors:
        best = np.log(np.maximum(probability, 1 - probability))
        return _Factors(kind, nodes, place[nodes], xlogy(1, probability), best)

    def summed(kind: str, probability: np.ndarray) -> _Factors:
        log = np.array([xlogy(1, probability).sum()])
        return _Factors(kind, nothing, nothing, log, log)

    def values(
        kind: str, nodes: np.ndarray, attributes: Attributes, cells: np.ndarray, elements: Elements
    ) -> Iterator[_Factors]:
        if attributes.blocks:
            log = attributes.log_density(attributes.natural(cells), elements, np.arange(len(nodes)))
            yield _Factors(kind, nodes, place[nodes], log, attributes.log_peak(cells))

    nodes, external = np.arange(graph.n_nodes)[:, None], place == EXTERNAL
    cells = model.all_node_cells[:, place]
    yield trials("node", nodes[~external], cells[0, ~external])
    yield trials("external node", nodes[external], cells[0, external])._replace(best_log=0.0)
    yield summed("no further external node", np.array([1 - model.external_prob]))
    absent = np.setdiff1d(np.arange(model.n_nodes), place)
    missing = trials("missing node", np.empty((len(absent), 0), int), 1 - model.node[0, absent])
    yield missing._replace(model_nodes=absent[:, None])
    yield from values("node attributes", nodes, encoding.nodes, cells, packed.nodes)

    edges, pair_cell = graph.edges, model.pair_cells(place[:, None], place)
    cells, external = (
        model.all_edge_cells[:, pair_cell[tuple(edges.T)]],
        external[edges].any(axis=1),
    )
    yield trials("edge", edges[~external], cells[0, ~external])
    yield trials("external edge", edges[external], cells[0, external])
    yield from values("edge attributes", edges, encoding.edges, cells, packed.edges)

    unlinked = np.triu(np.ones(pair_cell.shape, bool), 1)
    unlinked[tuple(np.sort(edges).T)] = False
    no_edge = 1 - model.all_edge_cells[0, pair_cell]
    expected = unlinked & (no_edge < 0.5)
    yield trials("missing edge", np.argwhere(expected), no_edge[expected])
    yield summed("other pairs without an edge", no_edge[unlinked & ~expected])
