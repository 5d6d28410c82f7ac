import pytest

from fastgm import read_graphs
from tests.io.samples import GRAPHML, GXL

CXL = """<Any><wrapper count="9">
<print file="b.gxl" class=" A "/><print file=" a.gxl" class="B"></print></wrapper></Any>"""


def test_the_choice_decides_the_type_whatever_the_tags_say(write):
    path = write("g.gxl", GXL)
    (graph,), labels = read_graphs(path, node_features="x", node_labels="symbol", weight="valence")
    assert (graph.name, graph.node_names, labels) == ("g.gxl", ("_1", "_2"), None)
    assert graph.node_features.tolist() == [-0.78, 2.5]
    assert graph.node_labels.tolist() == ["C", "O"]
    assert graph.weights.tolist() == [2]
    assert read_graphs(path, edge_labels="valence")[0][0].edge_labels.tolist() == ["2"]


def test_a_sequence_is_a_vector(write):
    text = GXL.replace("<int>2</int>", "<seq><int>2</int><float>.5</float></seq>")
    assert read_graphs(write("g.gxl", text), weight="valence")[0][0].weights.tolist() == [[2, 0.5]]


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "none is chosen"), ({"weight": "w"}, "'w'"), ({"node_features": "symbol"}, "'C'")],
)
def test_a_wrong_choice_lists_the_attributes(write, options, message):
    with pytest.raises(ValueError, match=f"g.gxl.*{message}.*x, symbol. Edge attributes: valence"):
        read_graphs(write("g.gxl", GXL), **options)


def test_a_data_set_without_any_edge_still_needs_a_choice(write):
    with pytest.raises(ValueError, match="none is chosen"):
        read_graphs(write("g.gxl", GXL.replace("edge ", "other ").replace("/edge", "/other")))


def test_a_directed_file_needs_both_ways_or_symmetrize(write):
    directed = GXL.replace('"undirected"', '"directed"')
    with pytest.raises(ValueError, match="symmetrize=True"):
        read_graphs(write("g.gxl", directed), weight=None)
    both = directed.replace("</graph>", '<edge from="_2" to="_1"/></graph>')
    assert read_graphs(write("g.gxl", both), weight=None)[0][0].n_edges == 1


@pytest.mark.parametrize("declaration", ['<!ENTITY e "1">', '<!ENTITY e SYSTEM "other.txt">', ""])
@pytest.mark.parametrize("suffix", ["gxl", "graphml"])
def test_no_entity_is_expanded(write, declaration, suffix):
    write("other.txt", "1")
    write("other.dtd", '<!ENTITY e "1">')
    text = f'<!DOCTYPE x SYSTEM "other.dtd" [{declaration}]><{suffix}><graph>&e;</graph></{suffix}>'
    with pytest.raises(ValueError, match="entities are not expanded"):
        read_graphs(write(f"g.{suffix}", text))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('to="_2"', 'to="_3"', "ends at '_3'"),
        ('to="_2"', "", "needs 'from' and 'to'"),
        ('id="_2"', 'id="_1"', "two nodes have the id '_1'"),
        ('id="_2"', "", "node number 2 has no id"),
        ("</graph>", "<rel/></graph>", "<rel>"),
        ("</gxl>", "", "not readable XML.*line"),
        ('"1.0"', '"1.0" encoding="absent"', "not readable XML"),
        (GXL, GRAPHML, "not a GXL file"),
    ],
)
def test_faults_name_the_file(write, old, new, message):
    with pytest.raises(ValueError, match=f"g.gxl.*{message}"):
        read_graphs(write("g.gxl", GXL.replace(old, new)), weight=None)


def test_cxl_gives_the_order_and_the_classes(pack):
    root = pack({"set/a.gxl": GXL, "set/b.gxl": GXL, "set/train.cxl": CXL})
    graphs, labels = read_graphs(f"{root}/set/train.cxl", weight=None)
    assert ([graph.name for graph in graphs], labels.tolist()) == (["b.gxl", "a.gxl"], ["A", "B"])
    assert read_graphs(root, weight=None)[1].tolist() == ["B", "A"]


def test_cxl_with_an_absent_file(pack):
    root = pack({"a.gxl": GXL, "train.cxl": CXL})
    with pytest.raises(ValueError, match=r"lists 'b\.gxl', but there is no file"):
        read_graphs(root / "train.cxl", weight=None)


def test_xml_files_are_told_apart_by_their_root(pack):
    root = pack({"a.gxl": GXL, "b.gxl": GXL, "1.xml": GXL, "2.xml": GRAPHML, "3.xml": CXL})
    sizes = [[g.n_nodes for g in read_graphs(root / f"{n}.xml", weight=None)[0]] for n in "123"]
    assert sizes == [[2], [3], [2, 2]]
