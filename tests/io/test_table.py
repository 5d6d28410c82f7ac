import unicodedata

import pytest

from fastgm import read_graphs
from tests.graph_content import edges_of, pair
from tests.io.samples import TABLE

HEADER, *ROWS = TABLE.splitlines()
SEMICOLONS = TABLE.replace(",", ";")
VARIANTS = {
    "clean": TABLE,
    "letter case": TABLE.replace(HEADER, "Graph,SOURCE,Target,Weight,Class"),
    "other headings": TABLE.replace(HEADER, "graph_id,from,to,weight,class"),
    "spaces": TABLE.replace(",", " , "),
    "tabs": TABLE.replace(",", "\t"),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": TABLE.replace("1.5", '"1,5"').replace("-2.25", '"-2,25"'),
    "byte-order mark": "\ufeff" + TABLE,
    "CRLF": TABLE.replace("\n", "\r\n"),
    "CR": TABLE.replace("\n", "\r"),
    "no last newline": TABLE.rstrip(),
    "empty rows": "\n" + TABLE.replace("\n", "\n\n,,,,\n"),
    "title": 'Edges from source to target, "draft\n\n' + TABLE,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "quotes": "\n".join('"' + line.replace(",", '", "') + '"' for line in [HEADER, *ROWS]),
    "empty columns": TABLE.replace("\n", ",,\n"),
    "index column": "\n".join([f",{HEADER}", *(f"{n},{row}" for n, row in enumerate(ROWS))]),
    "reversed columns": "\n".join(",".join(line.split(",")[::-1]) for line in [HEADER, *ROWS]),
    "interleaved": "\n".join([HEADER, ROWS[0], ROWS[2], ROWS[1]]),
    "repeated header": "\n".join([HEADER, *ROWS[:2], HEADER, ROWS[2]]),
    "class given once": TABLE.replace("-2.25,cat", "-2.25"),
    "both ways": TABLE + "g1,b,a,1.5,cat\n",
    "decomposed accent": TABLE + unicodedata.normalize("NFD", ROWS[2]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_variations_give_the_clean_result(write, variant):
    graphs, labels = read_graphs(write("t.csv", VARIANTS[variant]))
    assert labels.tolist() == ["cat", "dog"]
    assert {graph.name: edges_of(graph) for graph in graphs} == {
        "g1": {pair("a", "b"): 1.5, pair("b", "c"): -2.25},
        "g2": {pair("10", "Zoé"): 0},
    }
    assert graphs[0].attribute_names == {"weights": ("weight",)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("\n".join(ROWS), "no header.*'g1,a,b,1.5,cat'"),
        (HEADER, "no rows"),
        (TABLE.replace("class", "Weight"), "two columns called 'weight'"),
        (TABLE.replace("1.5", "1,5"), "line 2: the row has 6 cells, but the header has 5"),
        (TABLE + "Exported today", "line 5: the row has 1 cells"),
        (TABLE + "Exported today,,,,", "line 5: the source is missing"),
        (TABLE.replace("g1,b,c", "g1,b,"), "line 3: the target is missing"),
        (TABLE.replace("g1,b,c", ",b,c"), "line 3: the graph is missing"),
        (TABLE.replace("dog", '"dog'), "line 4.*quotes"),
        (TABLE.replace("5,cat", "5,cow", 1), "line 3.*class 'cat', but 'cow' on line 2"),
        (TABLE.replace("dog", ""), "Graph 'g2' has no class"),
        (TABLE.replace(",0,", ",,"), "Graph 'g2'.*the value is missing"),
        (TABLE.replace("1.5", "NaN"), "Graph 'g1'.*'NaN' is not a finite number"),
        (SEMICOLONS.replace(".", ",").replace(";0;", ";n/a;"), "'n/a' is not a finite number"),
        (SEMICOLONS.replace("1.5", "1,5"), "line 3: weight '-2.25' is ambiguous"),
        ("source;target;weight\na;b;950\nb;c;1.200", "line 3: weight '1.200' is ambiguous"),
        ("source\ttarget\tweight\na\tb\t1,200", "line 2: weight '1,200' is ambiguous"),
        ("source,target,weight\na,b,1\nb,a,2", "merge_parallel"),
        ("Source,Target,Type,Weight\na,b,Directed,1", "symmetrize=True"),
        ("source,target,length\na,b,1", "none is chosen.*Edge attributes: length"),
        ("source,target,node,node_features:x\n,,a,1\n,,a,2", "line 3: node 'a' has a second row"),
        ("source,target,node,node_features:x\na,b,,1", "line 2: node attributes belong"),
        (TABLE.encode("latin-1"), "not UTF-8"),
        (TABLE.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: ascii(value[-25:]),
)
def test_faults_name_the_cause(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_graphs(write("t.csv", text))


def test_other_columns_are_edge_attributes_in_any_case(write):
    text = "Source;Target;Length;Bond;Cost\na;b;1,234;double;1.200\n"
    (graph,), labels = read_graphs(write("t.tsv", text), weight="length", edge_labels="BOND")
    assert (graph.name, labels) == ("t.tsv", None)
    assert (graph.weights.tolist(), graph.edge_labels.tolist()) == ([1.234], ["double"])


def test_rows_for_nodes_and_empty_graphs(write):
    text = "graph,source,target,node,node_labels:s\ng,a,b,,\ng,,,b,N\ng,,,a,C\ng,,,c,O\nh,,,,\n"
    (full, empty), _ = read_graphs(write("t.csv", text))
    assert (full.node_names, full.node_labels.tolist()) == (("b", "a", "c"), ["N", "C", "O"])
    assert (set(edges_of(full)), empty.n_nodes) == ({pair("a", "b")}, 0)


def test_a_graph_column_under_another_name_is_pointed_out(write):
    with pytest.warns(UserWarning, match="If 'molecule' tells graphs apart"):
        read_graphs(write("t.csv", "molecule,source,target,weight\n1,a,b,1\n2,b,c,1\n"))
