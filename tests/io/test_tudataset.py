import pytest

from fastgm import read_graphs
from tests.graph_content import edges_of, pair
from tests.io.samples import TUDATASET


def test_all_files_are_used_and_empty_graphs_count(pack):
    graphs, labels = read_graphs(pack({f"T//{name}": text for name, text in TUDATASET.items()}))
    assert labels.tolist() == [1, -1, 1, -1]
    assert [graph.n_nodes for graph in graphs] == [2, 0, 3, 0]
    assert edges_of(graphs[2]) == {pair(0, 1): [0.3, 4]}
    assert graphs[2].edge_labels.tolist() == [8]
    assert graphs[2].node_labels.tolist() == [[2, 7], [3, 8], [4, 9]]
    assert graphs[2].node_features.tolist() == [2.5, 3.5, 4.5]
    assert graphs[1].attribute_names == graphs[2].attribute_names


def test_attributes_can_be_chosen_and_any_part_stands_for_the_set(pack):
    root = pack(TUDATASET)
    assert read_graphs(root, weight=None)[0][0].attribute_names == {}
    graphs, _ = read_graphs(root / "T_A.txt", weight="weight[1]", node_labels="node_label[0]")
    assert (graphs[0].weights.tolist(), graphs[0].node_labels.tolist()) == ([2], [0, 1])
    assert graphs[0].node_features is None


def test_interleaved_graphs_without_classes_and_with_edges_one_way(pack):
    files = {
        "T_A.txt": "2,4\r\n5,1\r\n",
        "T_graph_indicator.txt": "\ufeff2\r\n1\r\n2\r\n1\r\n2\r\n",
    }
    graphs, labels = read_graphs(pack(files))
    assert labels is None
    assert [set(edges_of(graph)) for graph in graphs] == [{pair(0, 1)}, {pair(0, 2)}]


def test_two_columns_of_classes_make_one_class(pack):
    files = TUDATASET | {"T_graph_labels.txt": "1, 0\n1, 1\n0, 0\n1, 0\n"}
    assert read_graphs(pack(files))[1].tolist() == ["1,0", "1,1", "0,0", "1,0"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("T_A.txt", "1,2\n2,1\n3,4\n4,6", r"T_A.txt, line 4: there is no node 6"),
        ("T_A.txt", "0,1", "line 1: there is no node 0"),
        ("T_A.txt", "1,2\n2,3", "line 2: the edge joins two graphs"),
        ("T_A.txt", "1,2\n2,1\n3,4\n4,5", "symmetrize=True"),
        ("T_A.txt", "1,2,3", "3 columns"),
        ("T_A.txt", None, "T_A.txt is missing"),
        ("T_graph_indicator.txt", None, "T_graph_indicator.txt is missing"),
        ("T_graph_labels.txt", "1\n2", "there is no graph 3"),
        ("T_node_labels.txt", "1\n2", "2 rows for 5 nodes"),
        ("T_node_attributes.txt", "1\n2\nx\n4\n5", "T_node_attributes.txt.*'x'"),
        ("T_node_attributes.txt", "1\n2\nnan\n4\n5", "Graph '3'.*node 0: nan"),
    ],
)
def test_faults(pack, name, text, message):
    files = {key: value for key, value in (TUDATASET | {name: text}).items() if value is not None}
    with pytest.raises(ValueError, match=message):
        read_graphs(pack(files))


def test_an_absurd_graph_number_allocates_nothing(pack):
    files = {"T_A.txt": "", "T_graph_indicator.txt": "1\n999999999999\n"}
    with pytest.raises(ValueError, match="line 2: there is no graph 999999999999"):
        read_graphs(pack(files))
