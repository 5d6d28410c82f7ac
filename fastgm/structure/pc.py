"""The skeleton of a Bayesian network by PC-stable (Colombo and Maathuis, 2014)."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from fastgm.checks import check_choice, check_count, check_size
from fastgm.graph import Graph
from fastgm.structure.categories import encode
from fastgm.structure.independence import TESTS, pair_statistics, pvalue, stratified_statistic

Pair = tuple[Hashable, Hashable]


class SeparatingSets(Mapping[Pair, tuple[Hashable, ...]]):
    """Lists each separated pair once, and finds it in either order. Empty sets take no room."""

    def __init__(
        self, names: list[Hashable], adjacent: np.ndarray, sets: dict[tuple[int, int], list[int]]
    ) -> None:
        self._names, self._adjacent, self._sets = names, adjacent, sets
        self._place = {name: place for place, name in enumerate(names)}

    def __getitem__(self, pair: Pair) -> tuple[Hashable, ...]:
        i, j = sorted(self._place[name] for name in pair)
        if i == j or self._adjacent[i, j]:
            raise KeyError(pair)
        return tuple(self._names[k] for k in self._sets.get((i, j), ()))

    def __iter__(self) -> Iterator[Pair]:
        pairs = combinations(range(len(self._names)), 2)
        return ((self._names[i], self._names[j]) for i, j in pairs if not self._adjacent[i, j])

    def __len__(self) -> int:
        return int(np.triu(~self._adjacent, 1).sum())

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclass(frozen=True, eq=False)
class Skeleton:
    """The pairs of columns that no test could separate.

    Attributes
    ----------
    graph : Graph
    separating_sets : mapping
        For each pair of columns without an edge, the columns given which they tested as
        independent. Columns go by name, or by position if they have none.
    """

    graph: Graph
    separating_sets: SeparatingSets = field(repr=False)

    def moral_graph(self) -> Graph:
        """The Markov network: the skeleton, and an edge between the parents of each collider.

        A common neighbour of two separated columns is a collider if it did not help to separate
        them.
        """
        graph = self.graph
        names = graph.node_names or range(graph.n_nodes)
        adjacency = graph.to_scipy().tolil().rows
        edges = graph.edges.tolist()
        for middle, neighbours in enumerate(adjacency):
            for i, j in combinations(neighbours, 2):
                given = self.separating_sets.get((names[i], names[j]))
                if given is not None and names[middle] not in given:
                    edges.append([i, j])
        return Graph(graph.n_nodes, sorted(edges), node_names=graph.node_names)


def pc_skeleton(
    Y: Any,
    alpha: float = 0.01,
    test: str = "g",
    *,
    max_given: int | None = None,
    missing: str = "raise",
) -> Skeleton:
    """Remove the edge between two columns if some of their neighbours make them independent.

    Sets of 0, 1, 2... neighbours are tried in turn. Neighbourhoods change only between those
    rounds, so the skeleton does not depend on the order of the columns.

    Parameters
    ----------
    Y : array or DataFrame of shape (n_rows, n_columns)
        Categories: strings, booleans or whole numbers.
    alpha : float
        A p-value above it counts as independence, so smaller values give fewer edges.
    test : {"g", "chi2"}
    max_given : int, optional
        The largest set to try. On a dense graph the number of sets grows exponentially.
    missing : {"raise", "pairwise"}
        "pairwise" uses, for each test, the rows that are complete in its columns.

    Examples
    --------
    >>> rows = [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 2]] * 20
    >>> skeleton = pc_skeleton(rows)
    >>> skeleton.graph.edges.tolist(), skeleton.moral_graph().n_edges
    ([[0, 2], [1, 2]], 3)
    """
    check_choice("test", test, TESTS)
    check_size("alpha", alpha, zero=False)
    if alpha >= 1:
        raise ValueError(f"alpha={alpha!r} is a significance level: give one below 1, as 0.01.")
    if max_given is not None:
        check_count("max_given", max_given)
    schema, columns = encode(Y, missing)
    pairs = pair_statistics(columns, test)
    adjacent = pvalue(pairs.statistic, pairs.dof) <= alpha
    separating = {}
    size = 1
    while size < adjacent.sum(axis=1).max() and (max_given is None or size <= max_given):
        neighbours = [set(np.flatnonzero(row).tolist()) for row in adjacent]
        for i, j in np.argwhere(np.triu(adjacent)).tolist():
            for given in _candidate_sets(neighbours, pairs.statistic, i, j, size):
                statistic, dof, _ = stratified_statistic(columns, (*given, i, j), test)
                if pvalue(statistic, dof) > alpha:
                    adjacent[i, j] = adjacent[j, i] = False
                    separating[i, j] = sorted(given)
                    break
        size += 1
    names = [schema.name(column) for column in range(len(adjacent))]
    graph = schema.graph(np.argwhere(np.triu(adjacent)))
    return Skeleton(graph, SeparatingSets(names, adjacent, separating))


def _candidate_sets(
    neighbours: list[set[int]], association: np.ndarray, i: int, j: int, size: int
) -> Iterator[tuple[int, ...]]:
    """Each set of neighbours of one end, once. Those tied closely to both ends come first.

    That finds a separating set sooner, and leaves the choice to the data, not the column order.
    """
    promise = np.minimum(association[i], association[j])
    sides = [
        sorted(neighbours[end] - {i, j}, key=promise.__getitem__, reverse=True) for end in (i, j)
    ]
    first, second = sorted(sides, key=lambda side: promise[side].tolist(), reverse=True)
    yield from combinations(first, size)
    tried = set(first)
    yield from (given for given in combinations(second, size) if not tried.issuperset(given))
