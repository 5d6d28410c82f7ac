import copy
import pickle

import networkx as nx
import numpy as np
import pytest

from fastgm import Graph, as_graph
from tests.graph_content import edges_of, pair

PATH = [(0, 1), (1, 2)]


@pytest.fixture
def graph():
    return Graph(
        4,
        PATH,
        [0.0, -2.5],
        node_features=[[0, 1], [2, 3], [4, 5], [6, 7]],
        node_labels=["C", "N", "C", "O"],
        edge_labels=[1, 2],
        node_names=["a", (1, 2), 30, "lone"],
        name="g",
        attribute_names={"node_features": ["x", "y"], "node_labels": "symbol"},
    )


def test_arguments_read_back(graph):
    assert (graph.n_nodes, graph.n_edges, graph.name) == (4, 2, "g")
    assert graph.edges.tolist() == [[0, 1], [1, 2]]
    assert graph.weights.tolist() == [0.0, -2.5]
    assert graph.node_features.tolist() == [[0, 1], [2, 3], [4, 5], [6, 7]]
    assert graph.node_labels.tolist() == ["C", "N", "C", "O"]
    assert graph.edge_labels.tolist() == [1, 2]
    assert graph.node_names == ("a", (1, 2), 30, "lone")


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_graph_and_its_copies_are_immutable(graph, clone):
    other = clone(graph)
    assert edges_of(other) == edges_of(graph)
    with pytest.raises(AttributeError, match="immutable"):
        other.n_nodes = 5
    with pytest.raises(AttributeError, match="immutable"):
        del other.weights
    for array in (other.edges, other.weights, other.node_features, other.node_labels):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = array[1]


def test_the_callers_arrays_are_neither_shared_nor_frozen():
    edges, weights, labels = np.array(PATH), np.array([1.0, 2.0]), np.array([5, 6])
    graph = Graph(3, edges, weights, edge_labels=labels)
    edges[0, 0], weights[0], labels[0] = 2, 9, 9
    assert (graph.edges[0, 0], graph.weights[0], graph.edge_labels[0]) == (0, 1, 5)


@pytest.mark.parametrize("n_nodes", [0, 1, 3])
def test_graphs_without_edges(n_nodes):
    graph = Graph(n_nodes, [], [], node_features=np.zeros((n_nodes, 2)), edge_labels=[])
    assert graph.edges.shape == (0, 2)
    assert graph.to_scipy().shape == (n_nodes, n_nodes)
    assert len(graph.to_networkx()) == n_nodes


def test_small_integer_types_do_not_overflow():
    graph = Graph(np.uint8(200), np.array([(150, 199), (22, 199)], np.uint8))
    assert graph.edges.tolist() == [[150, 199], [22, 199]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_nodes": -1}, "n_nodes=-1"),
        ({"n_nodes": 2.5}, "n_nodes=2.5"),
        ({"edges": [(0, 3)]}, r"edge \(0, 3\) has an endpoint out of range"),
        ({"edges": [(-1, 0)]}, "out of range"),
        ({"edges": [(0, 1.5)]}, "pairs of node numbers"),
        ({"edges": [("a", "b")]}, "pairs of node numbers"),
        ({"edges": [(0, 1, 2)]}, "pairs of node numbers"),
        ({"edges": [(0, 1), (2,)]}, "pairs of node numbers"),
        ({"edges": [(1, 1)]}, r"edge \(1, 1\) is a self loop.*drop_self_loops=True"),
        ({"weights": [1, np.nan]}, r"edge \(1, 2\): nan is not a finite number"),
        ({"weights": [np.inf, 1]}, r"edge \(0, 1\): inf"),
        ({"weights": [10**400, 1]}, "not a finite number"),
        ({"weights": [1, None]}, "missing"),
        ({"weights": [1]}, "2 edges, but weights has 1 rows"),
        ({"weights": 1.0}, "shape"),
        ({"weights": np.array([1j, 2])}, "complex"),
        ({"weights": [[1, 2], [3]]}, "same number of values"),
        ({"node_features": [1, 2, "x"]}, "node 2: 'x'"),
        ({"node_labels": ["a", None, "b"]}, "node 1: the label is missing"),
        ({"node_labels": [1, 2, np.nan]}, "node 2: the label is missing"),
        ({"node_labels": [1, 2, 0.5]}, "not a string or an integer"),
        ({"node_labels": [(1, 2), (3,), (4, 5)]}, "same number of values"),
        ({"node_names": "aab"}, "2 of them distinct"),
        ({"attribute_names": {"weights": ["w"]}}, "attribute_names"),
        (
            {
                "weights": [1, 2],
                "edge_labels": [1, 3],
                "attribute_names": {"edge_labels": "weight"},
            },
            "different columns called 'weight'",
        ),
    ],
)
def test_faults_name_the_graph_and_the_element(arguments, message):
    with pytest.raises(ValueError, match=f"Graph 'g'.*{message}"):
        Graph(**{"n_nodes": 3, "edges": PATH, "name": "g"} | arguments)


def test_labels_are_integers_or_else_text():
    assert Graph(3, [], node_labels=[True, 2.0, np.int8(3)]).node_labels.tolist() == [1, 2, 3]
    assert Graph(2, [], node_labels=[1, "a"]).node_labels.tolist() == ["1", "a"]
    assert Graph(1, [], node_labels=[10**400]).node_labels.tolist() == [str(10**400)]


def test_an_edge_listed_twice_or_both_ways_is_one_edge():
    graph = Graph(3, [(0, 1), (1, 0), (2, 1), (0, 1)], [1, 1, 2, 1], edge_labels=list("aaba"))
    assert edges_of(graph) == {pair(0, 1): 1, pair(1, 2): 2}
    assert edges_of(graph, "edge_labels") == {pair(0, 1): "a", pair(1, 2): "b"}


@pytest.mark.parametrize(
    "weights", [[1, 2, 3], [1e-8, 2e-8, 3e-8], [1e9, 1e9 + 1, 1e9], [1, 2, 1e9]]
)
def test_differing_parallel_edges_are_refused_at_any_scale(weights):
    with pytest.raises(ValueError, match=r"edge \(1, 0\).*merge_parallel='mean'"):
        Graph(3, [(0, 1), (1, 0), (1, 2)], weights)


def test_differing_parallel_labels_can_only_keep_the_first():
    with pytest.raises(ValueError, match="merge_parallel='first'"):
        Graph(2, [(0, 1)] * 2, edge_labels=["a", "b"], merge_parallel="mean")
    graph = Graph(2, [(0, 1)] * 2, edge_labels=["a", "b"], merge_parallel="first")
    assert graph.edge_labels.tolist() == ["a"]
    with pytest.raises(ValueError, match="merge_parallel='max' is not valid"):
        Graph(2, [], merge_parallel="max")


@pytest.mark.parametrize("rule", ["mean", "sum", "first"])
@pytest.mark.parametrize("seed", range(5))
def test_merging_equals_a_naive_loop(rule, seed):
    rng = np.random.default_rng(seed)
    edges, weights = rng.integers(5, size=(30, 2)), rng.normal(size=(30, 2))
    groups = {}
    for (h, k), row in zip(edges.tolist(), weights, strict=True):
        if h != k:
            groups.setdefault(pair(h, k), []).append(row)
    merge = {"mean": lambda rows: sum(rows) / len(rows), "sum": sum, "first": lambda rows: rows[0]}
    merged = edges_of(Graph(5, edges, weights, merge_parallel=rule, drop_self_loops=True))
    assert merged == {key: pytest.approx(merge[rule](rows)) for key, rows in groups.items()}


def test_to_networkx_keeps_names_and_attributes(graph):
    network = graph.to_networkx()
    assert list(network) == list(graph.node_names)
    assert network.nodes["lone"] == {"x": 6, "y": 7, "symbol": "O"}
    assert network.edges["a", (1, 2)] == {"weight": 0, "edge_label": 1}
    assert nx.number_of_edges(network) == 2


def test_to_scipy_keeps_an_edge_of_weight_zero(graph):
    assert edges_of(as_graph(graph.to_scipy())) == {pair(0, 1): 0, pair(1, 2): -2.5}


def test_to_scipy_asks_which_of_several_weights():
    graph = Graph(2, [(0, 1)], [[3, 4]])
    with pytest.raises(ValueError, match=r"to_scipy\(weight=0\)"):
        graph.to_scipy()
    assert graph.to_scipy(weight=1).toarray().tolist() == [[0, 4], [4, 0]]
