import io
import zipfile

import networkx as nx
import pytest

from fastgm import read_graphs
from tests.graph_content import edges_of, pair

XY = {"node_features": ["x", "y"]}
PROTEIN = {"node_labels": "type", "node_features": "aaLength"}
REPAIRS = {"weight": None, "symmetrize": True, "drop_self_loops": True}


@pytest.mark.parametrize(
    ("archive", "inner", "options", "n_graphs", "n_classes"),
    [
        ("iam/Letter.zip", "Letter/HIGH/train.cxl", XY, 750, 15),
        ("iam/GREC.zip", "", {**XY, "node_labels": "type", "edge_labels": "type0"}, 1100, 22),
        ("iam/AIDS.zip", "", {"node_labels": "symbol", "edge_labels": "valence"}, 2000, 2),
        ("iam/Protein.zip", "", {**PROTEIN, "edge_labels": "type0", "weight": "distance0"}, 600, 6),
        ("tu/MUTAG.zip", "", {}, 188, 2),
        ("tu/PTC_MR.zip", "", {}, 344, 2),
        ("tu/BZR_MD.zip", "", {}, 306, 2),
        ("tu/ENZYMES.zip", "", {}, 600, 6),
        ("tu/IMDB-BINARY.zip", "", {}, 1000, 2),
        ("tu/COIL-DEL.zip", "", {}, 3900, 100),
        ("tu/Letter-high.zip", "", {}, 2250, 15),
    ],
)
def test_data_sets(data, archive, inner, options, n_graphs, n_classes):
    graphs, labels = read_graphs(data(archive) / inner, **options)
    assert (len(graphs), len(labels), len(set(labels))) == (n_graphs, n_graphs, n_classes)


def test_one_network_as_four_programs_wrote_it(data):
    root = data("formats.zip") / "formats"
    names = ["gephi/got-edges.csv", "gephi/got-network.graphml", "igraph_written/got.gml"]
    table, gephi, igraph = (read_graphs(root / name)[0][0] for name in names)
    assert edges_of(table) == edges_of(gephi) == edges_of(igraph)
    (bare,), _ = read_graphs(root / "igraph_written/got.edgelist")
    assert (bare.n_nodes, bare.n_edges) == (table.n_nodes, table.n_edges) == (107, 352)


@pytest.mark.parametrize(
    "name",
    [
        "gephi/quakers-network.graphml",
        "igraph_written/got.graphml",
        "networkx/1.graphml",
        "yed/Login.graphml",
        "yed/UC01_GW2.graphml",
        "yed/weight/model.graphml",
    ],
)
def test_graphml_agrees_with_networkx(data, name):
    with zipfile.ZipFile(data("formats.zip")) as archive:
        network = nx.read_graphml(io.BytesIO(archive.read(f"formats/{name}")))
    (graph,), _ = read_graphs(data("formats.zip") / "formats" / name, **REPAIRS)
    assert graph.node_names == tuple(network)
    assert set(edges_of(graph)) == {pair(h, k) for h, k in network.edges() if h != k}


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("gxl/1.gxl", {"node_labels": "chem", "edge_labels": "valence"}, (12, 12)),
        ("gxl/molecule00.gxl", {"node_labels": "chem", "edge_labels": "valence"}, (11, 12)),
        (
            "igraph/celegansneural.gml",
            REPAIRS | {"weight": "value", "merge_parallel": "sum"},
            (297, 2148),
        ),
        ("igraph/karate.gml", {}, (34, 78)),
        ("igraph/test.graphml", {"weight": None, "node_labels": "gender"}, (6, 7)),
        ("igraph/weighted.gml", {"node_features": "value"}, (2, 1)),
        ("networkx/1.edgelist", {}, (13, 14)),
    ],
)
def test_other_programs_files(data, name, options, size):
    (graph,), _ = read_graphs(data("formats.zip") / "formats" / name, **options)
    assert (graph.n_nodes, graph.n_edges) == size
