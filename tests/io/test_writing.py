import csv
import os

import networkx as nx
import numpy as np
import pytest

from fastgm import Graph, read_graphs, write_graphs
from fastgm.io import writing
from tests.graph_content import edges_of, pair

TARGETS = ["out", "out.csv", "out.tsv"]
TEXTS = [
    "=1+1",
    "@x",
    "-a",
    "'=b",
    "'",
    'say "a,b"',
    "<&>",
    "a\nb",
    "é猫",
    "007",
    "1,5",
    "-1",
    "NA",
]


def random_graph(rng, n_nodes, name):
    edges = [(h, k) for h in range(n_nodes) for k in range(h) if rng.random() < 0.3]
    return Graph(
        n_nodes,
        edges,
        rng.normal(size=(len(edges), 2)) * 10.0 ** rng.integers(-30, 30),
        node_features=rng.normal(size=n_nodes),
        node_labels=rng.choice(TEXTS, size=(n_nodes, 2)),
        edge_labels=rng.choice(TEXTS, size=len(edges)),
        node_names=rng.permutation(TEXTS)[:n_nodes],
        name=name,
        attribute_names={"node_features": "x", "edge_labels": "x"},
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("target", TARGETS)
def test_round_trip(tmp_path, target, seed):
    rng = np.random.default_rng(seed)
    graphs = [random_graph(rng, size, name) for size, name in enumerate(TEXTS)]
    labels = rng.choice(TEXTS, size=len(graphs))
    write_graphs(graphs, tmp_path / target, labels)
    copies, copied_labels = read_graphs(tmp_path / target)
    assert copied_labels.tolist() == labels.tolist()
    for graph, copy in zip(graphs[1:], copies[1:], strict=True):
        assert (copy.name, copy.node_names) == (graph.name, graph.node_names)
        assert copy.node_features.tolist() == graph.node_features.tolist()
        assert copy.node_labels.tolist() == graph.node_labels.tolist()
        assert edges_of(copy) == edges_of(graph)
        assert edges_of(copy, "edge_labels") == edges_of(graph, "edge_labels")
    assert copies[0].n_nodes == 0
    assert copies[-1].attribute_names == graphs[-1].attribute_names
    assert [path.name for path in tmp_path.iterdir()] == [target]


@pytest.mark.parametrize("target", TARGETS)
def test_bare_graphs_keep_their_node_order_and_stay_apart(tmp_path, target):
    graphs = [Graph(4, [(2, 0)], name="../same"), Graph(0, [], name="../same"), nx.path_graph(2)]
    write_graphs(graphs, tmp_path / target)
    copies, labels = read_graphs(tmp_path / target)
    assert labels is None
    assert [copy.node_names for copy in copies] == [tuple("0123"), (), tuple("01")]
    assert set(edges_of(copies[0])) == {pair("0", "2")}


def test_networkx_reads_the_graphml(tmp_path):
    graph = Graph(2, [(0, 1)], [0.1], node_labels=[3, 4], node_names="ab")
    write_graphs([graph], tmp_path / "g.graphml", [7])
    network = nx.read_graphml(tmp_path / "g.graphml")
    assert dict(network.nodes(data="node_label")) == {"a": 3, "b": 4}
    assert (network.edges["a", "b"], network.graph["class"]) == ({"weight": 0.1}, 7)


def test_no_cell_is_a_formula(tmp_path):
    graph = Graph(2, [(0, 1)], [-1.5], node_names=["+A1", "@B"], name="=C1")
    write_graphs([graph], tmp_path / "t.csv", ["-D1"])
    with open(tmp_path / "t.csv", newline="") as file:
        assert list(csv.reader(file))[1] == ["'=C1", "'+A1", "'@B", "-1.5", "'-D1"]


@pytest.mark.parametrize(
    ("graphs", "target"),
    [
        *(([Graph(2, [(0, 1)], node_names=[1, "1"])], target) for target in TARGETS),
        *(([Graph(2, [], node_labels=["a", "a "])], target) for target in TARGETS),
        ([Graph(1, [], node_labels=["\x01"])], "out"),
        ([Graph(2, [(0, 1)], [1.0]), Graph(2, [(0, 1)])], "out.csv"),
        ([Graph(1, [], name="a"), Graph(1, [], name="a ")], "out.csv"),
    ],
)
def test_what_a_format_would_lose_is_refused(tmp_path, graphs, target):
    with pytest.raises(ValueError, match="was not written"):
        write_graphs(graphs, tmp_path / target)
    assert not list(tmp_path.iterdir())


def test_an_interrupted_write_leaves_the_old_file(tmp_path, write, monkeypatch):
    def interrupt(file, *_):
        file.write("half")
        raise KeyboardInterrupt

    path = write("t.csv", "old")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "write_rows", interrupt)
        write_graphs([Graph(1, [])], path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
    write_graphs([Graph(1, [])], path)
    assert read_graphs(path)[0][0].n_nodes == 1


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "t.csv")
    with pytest.raises(ValueError, match="pipe"):
        write_graphs([Graph(1, [])], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").is_fifo()


def test_targets(tmp_path):
    graphs = [Graph(1, [])] * 2
    write_graphs(graphs, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0.graphml", "1.graphml"]
    with pytest.raises(FileExistsError, match="new or empty folder"):
        write_graphs(graphs, tmp_path)
    with pytest.raises(FileNotFoundError, match="absent"):
        write_graphs(graphs, tmp_path / "absent" / "t.csv")
    with pytest.raises(ValueError, match="name a folder"):
        write_graphs(graphs, tmp_path / "g.graphml")
    with pytest.raises(ValueError, match=r"\.gml files cannot be written"):
        write_graphs(graphs, tmp_path / "g.gml")
    with pytest.raises(ValueError, match="one class each"):
        write_graphs(graphs, tmp_path / "t.csv", ["a"])
