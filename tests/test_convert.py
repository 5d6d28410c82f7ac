import copy

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fastgm import Graph, as_graph
from fastgm.convert import AttributeOptions, as_graphs
from tests.graph_content import edges_of, pair

# The last node is isolated.
MATRIX = np.array([[0, 2, 0, 0], [2, 0, -3, 0], [0, -3, 0, 0], [0, 0, 0, 0]], float)
EDGES = {pair(0, 1): 2, pair(1, 2): -3}
SPARSE_FORMATS = ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"]


def read_only(matrix):
    matrix.setflags(write=False)
    return matrix


FORMS = {
    "int": lambda m: m.astype(np.int8),
    "float32": lambda m: m.astype(np.float32),
    "fortran": np.asfortranarray,
    "read-only": read_only,
    "strided": lambda m: np.kron(m, np.ones((2, 2)))[::2, ::2],
    "lists": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "masked": lambda m: np.ma.masked_equal(np.where(m == 0, 7, m), 7),
    "csr_matrix": sparse.csr_matrix,
    **{name: getattr(sparse, f"{name}_array") for name in SPARSE_FORMATS},
    **{
        kind.__name__: lambda m, kind=kind: nx.from_numpy_array(m, create_using=kind)
        for kind in (nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph)
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph(form):
    graph = as_graph(FORMS[form](MATRIX.copy()))
    assert (graph.n_nodes, edges_of(graph)) == (4, EDGES)
    assert (graph.edges.dtype, graph.weights.dtype) == (np.int64, np.float64)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("form", ["fortran", "csr", "coo", "Graph", "DiGraph", "MultiGraph"])
def test_random_matrices_agree_with_networkx(form, seed):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.normal(size=(12, 12)) * (rng.random((12, 12)) < 0.3), k=1)
    expected = nx.from_numpy_array(upper).edges(data="weight")
    assert edges_of(as_graph(FORMS[form](upper + upper.T))) == {
        pair(h, k): w for h, k, w in expected
    }


def test_inputs_are_left_unchanged():
    dense = MATRIX + np.eye(4)
    unsorted = sparse.csr_array(([1.0, 0.0, 1.0, 2.0], [1, 0, 1, 0], [0, 3, 4]), shape=(2, 2))
    network = nx.from_numpy_array(MATRIX)
    before = copy.deepcopy(network)
    for obj in (dense, unsorted, network):
        as_graph(obj)
    assert dense.flags.writeable and np.array_equal(dense, MATRIX + np.eye(4))
    assert (unsorted.indices.tolist(), unsorted.data.tolist()) == ([1, 0, 1, 0], [1, 0, 1, 2])
    assert nx.utils.graphs_equal(network, before)


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array])
@pytest.mark.parametrize("dtype", [bool, int, float])
def test_a_matrix_of_zeros_and_ones_has_no_weights_unless_asked(wrap, dtype):
    matrix = wrap((MATRIX != 0).astype(dtype))
    assert edges_of(as_graph(matrix)) == dict.fromkeys(EDGES)
    assert edges_of(as_graph(matrix, weight="weight")) == dict.fromkeys(EDGES, 1)


@pytest.mark.parametrize("names", ["abc", [(0, 0), (0, 1), (1, 1)], ["a", 2, (3,)], [30, 10, 20]])
def test_the_callers_node_names_come_back(names):
    graph = as_graph(nx.path_graph(names))
    assert graph.node_names == tuple(names)
    assert list(graph.to_networkx().edges) == [tuple(names[:2]), tuple(names[1:])]


@pytest.mark.parametrize("n_nodes", [0, 1, 3])
@pytest.mark.parametrize("form", ["fortran", "csr", "coo", "Graph", "DiGraph"])
def test_graphs_without_edges(form, n_nodes):
    graph = as_graph(FORMS[form](np.zeros((n_nodes, n_nodes))), weight="w", edge_labels="bond")
    assert (graph.n_nodes, graph.n_edges) == (n_nodes, 0)


def test_an_edgeless_graph_lacks_no_weight_and_an_empty_one_lacks_nothing():
    lone = nx.Graph()
    lone.add_node("a", colour="red")
    assert as_graph(lone).n_nodes == 1
    assert as_graph(nx.Graph(), node_features=["x", "y"], node_labels="symbol").n_nodes == 0
    with pytest.raises(ValueError, match="no node attribute 'x'"):
        as_graph(lone, node_features="x")


def test_an_explicit_zero_is_an_edge():
    stored = sparse.coo_array(([0.0, 0.0], ([0, 1], [1, 0])), shape=(2, 2))
    for obj in (stored, stored.tocsr(), nx.Graph([(0, 1, {"weight": 0})])):
        assert edges_of(as_graph(obj)) == {pair(0, 1): 0}
    assert as_graph(stored.toarray()).n_edges == as_graph(stored.astype(bool)).n_edges == 0


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("form", ["fortran", "csr", "Graph", "DiGraph"])
def test_a_weight_must_be_finite(form, value):
    with pytest.raises(ValueError, match=r"edge \(1, 2\).*not a finite number"):
        as_graph(FORMS[form](np.where(MATRIX == -3, value, MATRIX)))


def test_nan_in_a_matrix_is_no_bare_edge():
    with pytest.raises(ValueError, match="Write 0 where there is no edge"):
        as_graph(np.where(MATRIX == -3, np.nan, MATRIX), weight=None)


def test_a_weight_on_only_some_edges():
    network = nx.Graph([("a", "b", {"weight": 1}), ("b", "c", {})], name="g")
    with pytest.raises(ValueError, match=r"Graph 'g', 'weight' of edge \('b', 'c'\).*missing"):
        as_graph(network)
    assert as_graph(network, weight=None).weights is None


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_edges_listed_twice_and_both_ways(kind):
    network = kind([(0, 1, {"weight": 2}), (1, 0, {"weight": 2})] * 2)
    assert edges_of(as_graph(network)) == {pair(0, 1): 2}


@pytest.mark.parametrize("form", ["fortran", "csr", "DiGraph"])
def test_asymmetry_needs_symmetrize(form):
    one_way, unequal = np.triu(MATRIX), MATRIX + np.triu(MATRIX)
    with pytest.raises(ValueError, match=r"edge \(0, 1\) runs one way only.*symmetrize=True"):
        as_graph(FORMS[form](one_way))
    with pytest.raises(ValueError, match=r"another weight each way.*symmetrize=True"):
        as_graph(FORMS[form](unequal))
    assert edges_of(as_graph(FORMS[form](one_way), symmetrize=True)) == EDGES
    averaged = as_graph(FORMS[form](unequal), symmetrize=True)
    assert edges_of(averaged) == {edge: 1.5 * weight for edge, weight in EDGES.items()}


def test_opposite_arcs_with_different_labels():
    network = nx.DiGraph([(0, 1, {"bond": "a"}), (1, 0, {"bond": "b"})])
    with pytest.raises(ValueError, match="another label each way"):
        as_graph(network, edge_labels="bond")
    graph = as_graph(network, edge_labels="bond", symmetrize=True, merge_parallel="first")
    assert graph.edge_labels.tolist() == ["a"]


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-8, 0), (1e8, 0), (1, 1e9)])
def test_rounding_is_told_from_asymmetry_at_any_scale(scale, offset):
    matrix = np.where(MATRIX != 0, MATRIX * scale + offset, 0)
    rounded, skewed = matrix.copy(), matrix.copy()
    rounded[1, 0] *= 1 + 1e-13
    rounded[3, 0] = 1e-17 * scale
    skewed[1, 0] += 0.1 * scale
    assert edges_of(as_graph(rounded)) == edges_of(as_graph(matrix))
    with pytest.raises(ValueError, match="symmetrize"):
        as_graph(skewed)


def test_rounding_in_single_precision_and_among_equal_weights():
    single = np.float32([[0, 0.1], [np.nextafter(np.float32(0.1), 1), 0]])
    assert as_graph(single).n_edges == as_graph([[0, 2.5], [2.5 + 1e-12, 0]]).n_edges == 1
    correlations = np.corrcoef(np.random.default_rng(0).normal(size=(30, 50)))
    assert as_graph(correlations).n_edges == 30 * 29 // 2


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_parallel_edges_that_differ(kind):
    network = kind([(0, 1, {"weight": 1}), (0, 1, {"weight": 3})])
    with pytest.raises(ValueError, match="merge_parallel='mean'"):
        as_graph(network, symmetrize=True)
    for rule, weight in {"mean": 2, "sum": 4, "first": 1}.items():
        assert as_graph(network, symmetrize=True, merge_parallel=rule).weights.tolist() == [weight]


@pytest.mark.parametrize("form", ["fortran", "csr", "Graph", "DiGraph"])
def test_self_loops(form):
    obj = FORMS[form](MATRIX + np.diag([0, 5, 0, 0]))
    with pytest.raises(ValueError, match=r"edge \(1, 1\) is a self loop.*drop_self_loops=True"):
        as_graph(obj)
    assert edges_of(as_graph(obj, drop_self_loops=True)) == EDGES


def test_dropped_loops_do_not_conflict_with_each_other():
    network = nx.MultiDiGraph([(0, 0, {"weight": 1}), (0, 0, {"weight": 2})])
    assert as_graph(network, drop_self_loops=True).n_edges == 0


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array])
@pytest.mark.parametrize("value", [1, -7, np.inf, np.nan])
def test_a_constant_diagonal_is_ignored(wrap, value):
    assert edges_of(as_graph(wrap(MATRIX + np.diag([value] * 4)))) == EDGES


@pytest.fixture
def molecule():
    network = nx.Graph(name="m")
    network.add_node("a", symbol="C", x=0, y=1.5, pos=(1, 2), charge=0)
    network.add_node("b", symbol="O", x=2, y="-.5", pos=np.array([3, 4]), charge=-1)
    network.add_edge("a", "b", length=1.2, bond=2)
    return network


def test_attributes_are_chosen_by_name(molecule):
    graph = as_graph(
        molecule,
        weight=["length", "bond"],
        node_features=["y", "pos"],
        node_labels=["symbol", "charge"],
        edge_labels="bond",
    )
    assert graph.weights.tolist() == [[1.2, 2]]
    assert graph.node_features.tolist() == [[1.5, 1, 2], [-0.5, 3, 4]]
    assert graph.node_labels.tolist() == [["C", "0"], ["O", "-1"]]
    assert graph.edge_labels.tolist() == [2]
    assert graph.attribute_names["node_features"] == ("y", "pos[0]", "pos[1]")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "none is chosen"),
        ({"weight": "width"}, "no edge attribute 'width'"),
        ({"node_features": "symbol"}, "'symbol' of node 'a': 'C' is not a finite number"),
    ],
)
def test_a_wrong_choice_lists_the_attributes(molecule, options, message):
    listing = "Node attributes: symbol, x, y, pos, charge. Edge attributes: length, bond."
    with pytest.raises(ValueError, match=f"Graph 'm'.*{message}.*{listing}"):
        as_graph(molecule, **options)


def test_options_apply_to_a_graph_too(molecule):
    graph = as_graph(molecule, weight="length", node_features=["x", "pos"])
    assert as_graph(graph) is as_graph(graph, weight="length") is graph
    bare = as_graph(graph, weight=None)
    assert bare.weights is None and np.array_equal(bare.node_features, graph.node_features)
    narrowed = as_graph(graph, node_features="pos")
    assert (narrowed.weights.tolist(), narrowed.node_features.tolist()) == ([1.2], [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"weight": True}, TypeError),
        ({"node_features": {"x", "y"}}, TypeError),
        ({"node_features": ["x", "x"]}, ValueError),
        ({"merge_parallel": "max"}, ValueError),
        ({"node_feature": "x"}, TypeError),
    ],
)
def test_bad_options_are_named(options, error):
    with pytest.raises(error, match=next(iter(options))):
        as_graph(MATRIX, **options)


@pytest.mark.parametrize(
    ("obj", "error", "message"),
    [
        (np.ones((3, 2)), ValueError, r"shape \(3, 2\)"),
        ([[0, 1], [1]], TypeError, "square adjacency matrix"),
        (MATRIX * 1j, TypeError, "real numbers"),
        (None, TypeError, "NoneType"),
        ({0: [1]}, TypeError, "dict"),
        ("a.graphml", TypeError, "read_graphs"),
    ],
)
def test_other_objects_are_refused(obj, error, message):
    with pytest.raises(error, match=message):
        as_graph(obj)


@pytest.mark.parametrize("form", ["fortran", "lists", "frame", "csr", "Graph"])
def test_one_graph_where_a_list_is_expected(form):
    for obj in (FORMS[form](MATRIX), Graph(1, [])):
        with pytest.raises(TypeError, match=r"pass \[graph\]"):
            as_graphs(obj, AttributeOptions())


def test_any_collection_of_graphs_will_do():
    for collection in (np.stack([MATRIX] * 2), iter([MATRIX] * 2), pd.Series([MATRIX] * 2)):
        assert [edges_of(g) for g in as_graphs(collection, AttributeOptions())] == [EDGES] * 2


def test_a_collections_faults():
    with pytest.raises(ValueError, match="empty"):
        as_graphs([], AttributeOptions())
    with pytest.raises(TypeError, match="read_graphs"):
        as_graphs("folder", AttributeOptions())
    with pytest.raises(ValueError, match="Graph 1 is not symmetric"):
        as_graphs([MATRIX, np.triu(MATRIX)], AttributeOptions())


def test_an_oversized_graph_is_refused_before_it_is_converted():
    huge = np.broadcast_to(1.0, (10**6, 10**6))
    for obj in (huge, sparse.coo_array(huge.shape), Graph(10**6, [])):
        with pytest.raises(ValueError, match=r"Graph 1 has 1000000 nodes.*limit is 3000"):
            as_graphs([MATRIX, obj], AttributeOptions(), max_nodes=3000)
