"""GraphML, GML and edge lists."""

import networkx as nx
import numpy as np
import pytest

from fastgm import read_graphs
from tests.graph_content import edges_of, pair
from tests.io.samples import EDGE_LIST, GML, GRAPHML, GXL

WRITERS = {
    "g.graphml": nx.write_graphml,
    "g.gml": nx.write_gml,
    "g.edgelist": nx.write_edgelist,
    "g.txt": nx.write_weighted_edgelist,
}


def read_one(path, **options):
    (graph,), _ = read_graphs(path, **options)
    return graph


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph])
@pytest.mark.parametrize("name", WRITERS)
def test_what_networkx_writes(tmp_path, name, kind, seed):
    rng = np.random.default_rng(seed)
    network = nx.relabel_nodes(nx.gnm_random_graph(9, 15, seed=seed), "n{}".format)
    for *_, record in network.edges(data=True):
        record["weight"] = float(rng.normal() * 10.0 ** rng.integers(-20, 20))
    WRITERS[name](kind(network), tmp_path / name)
    expected = {pair(h, k): weight for h, k, weight in network.edges(data="weight")}
    assert edges_of(read_one(tmp_path / name)) == expected


@pytest.mark.parametrize("name", ["g.graphml", "g.gml", "g.edgelist"])
def test_bare_structure_needs_no_choice(tmp_path, name):
    WRITERS[name](nx.path_graph(3), tmp_path / name)
    assert edges_of(read_one(tmp_path / name)) == {pair("0", "1"): None, pair("1", "2"): None}


def test_graphml_defaults_and_wrong_types(write):
    graph = read_one(write("g.graphml", GRAPHML), node_labels="flag")
    assert edges_of(graph) == {pair("a", "b"): 1.5, pair("b", "c"): 7}
    assert graph.node_labels.tolist() == [1, 0, 0]


def test_graphml_in_its_declared_encoding(write):
    text = GRAPHML.replace("UTF-8", "ISO-8859-1").replace('"c"', '"é"')
    assert read_one(write("g.graphml", text.encode("latin-1"))).node_names == ("a", "b", "é")


def test_graphml_with_some_edges_directed(write):
    one_way = GRAPHML.replace('target="c"', 'target="c" directed="true"')
    with pytest.raises(ValueError, match=r"edge \('b', 'c'\) runs one way"):
        read_graphs(write("g.graphml", one_way))
    both = one_way.replace("</graph>", '<edge source="c" target="b" directed="true"/></graph>')
    assert edges_of(read_one(write("g.graphml", both))) == {pair("a", "b"): 1.5, pair("b", "c"): 7}


def test_graphml_groups_and_drawings(write):
    text = """<graphml xmlns:y="y"><key id="d" for="node"/><graph><node id="group">
    <data key="d"><y:N><y:Geometry x="1" y="2"/><y:NodeLabel> G </y:NodeLabel></y:N></data>
    <graph><node id="inner">
    <data key="d"><y:N><y:Geometry x="3" y="4"/><y:NodeLabel>I</y:NodeLabel></y:N></data>
    </node></graph></node><edge source="group" target="inner"/></graph></graphml>"""
    graph = read_one(write("g.graphml", text), node_features=["x", "y"], node_labels="label")
    assert graph.node_features.tolist() == [[1, 2], [3, 4]]
    assert graph.node_labels.tolist() == ["G", "I"]


def test_graphml_with_several_graphs(write):
    text = '<graphml><graph id="p"><node id="a"/></graph><graph id="q"/></graphml>'
    graphs, _ = read_graphs(write("g.graphml", text))
    assert [(graph.name, graph.n_nodes) for graph in graphs] == [("p", 1), ("q", 0)]


def test_gml_repeats_exponents_and_nested_values(write):
    graph = read_one(write("g.gml", GML), node_features="graphics.x", node_labels="label")
    assert edges_of(graph) == {pair("a", "Zoé"): 1e-5}
    assert graph.node_features.tolist() == [1.5, -2]
    assert graph.node_labels.tolist() == ["a", "Zoé"]


def test_gml_labels_that_recur_are_no_names(write):
    assert read_one(write("g.gml", GML.replace("Zoé", "a"))).node_names == (1, 2)


def test_edge_list_comments_separators_and_dictionaries(write):
    expected = {pair("a", "b"): 1.5, pair("b", "C#"): -2000, pair("C#", "d"): 0}
    assert edges_of(read_one(write("g.edges", EDGE_LIST))) == expected


def test_an_edge_list_with_a_header_is_a_table(write):
    graph = read_one(write("g.txt", "source  target length\na b 2\n"), weight="length")
    assert edges_of(graph) == {pair("a", "b"): 2}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.graphml", GXL, "not a GraphML file"),
        ("g.graphml", GRAPHML.replace('key="w"', 'key="v"'), "no <key> declares 'v'"),
        ("g.graphml", GRAPHML.replace("</graph>", "<hyperedge/></graph>"), "<hyperedge>"),
        ("g.gml", GML.replace("target 2", "target 3"), "undefined target 3"),
        ("g.gml", GML[:-3], "not readable GML"),
        ("g.gml", "graph [ node 5 ]", "not readable GML"),
        ("g.gml", "graph [ " + "a [ " * 5000, "not readable GML"),
        ("g.edgelist", "a b\nc\n", "line 2"),
        ("g.edgelist", "a b 1 2\n", "line 1"),
        ("g.edgelist", "New York Boston\n", "line 1"),
        ("g.edgelist", "a b {'weight': open('x')}\n", "line 1"),
        ("g.edgelist", "a b 1\nb c\n", r"edge \('b', 'c'\): the value is missing"),
        ("g.edgelist", "", "is empty"),
        ("g.pdf", "", "no known format"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_name_the_file(write, name, text, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read_graphs(write(name, text))
