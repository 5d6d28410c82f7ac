"""Graphs as plain dictionaries, so that tests compare them whatever the order of their edges."""


def edges_of(graph, role="weights"):
    """Each edge, as a set of two node names, with its values in one role."""
    names = graph.node_names or range(graph.n_nodes)
    values = getattr(graph, role)
    rows = [None] * graph.n_edges if values is None else values.tolist()
    return {pair(names[h], names[k]): row for (h, k), row in zip(graph.edges, rows, strict=True)}


def pair(first, second):
    return frozenset((first, second))
