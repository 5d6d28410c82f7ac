import csv
import io
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import fastgm
from fastgm.cli import main
from fastgm.cli.terminal import with_flags

FLAGS = ["--weight", "length", "--node-features", "x,y", "--node-labels", "kind"]


def network(shape, rng):
    graph = nx.relabel_nodes(shape(5), "={}".format)
    for number, node in enumerate(graph):
        graph.nodes[node].update(x=rng.normal(number, 0.05), y=rng.normal(), kind="ab"[number % 2])
    for number, edge in enumerate(graph.edges):
        graph.edges[edge]["length"] = rng.normal(number, 0.05)
    return graph


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Two classes of GraphML files, and a saved estimator of each kind."""
    folder, rng = tmp_path_factory.mktemp("cli"), np.random.default_rng(0)
    for label, shape in {"@clique": nx.complete_graph, "path": nx.path_graph}.items():
        (folder / "data" / label).mkdir(parents=True)
        for index in range(12):
            nx.write_graphml(network(shape, rng), folder / f"data/{label}/{label}{index}.graphml")
    for command, data, model in [
        ("fit", "data", "classifier"),
        ("fit", "data/path", "model"),
        ("cluster", "data", "mixture"),
    ]:
        assert main([command, str(folder / data), "-o", str(folder / model), *FLAGS]) == 0
    return folder


@pytest.fixture
def run(home, capsys, monkeypatch):
    """Run a command in `home`, check its status, and return what it printed."""
    monkeypatch.chdir(home)

    def run_command(*arguments, status=0):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()

    return run_command


@pytest.fixture(scope="module")
def graphs(home):
    options = {"weight": "length", "node_features": ["x", "y"], "node_labels": "kind"}
    return fastgm.read_graphs(home / "data", **options)[0]


def columns(output):
    header, *rows = csv.reader(io.StringIO(output.out))
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def test_help_imports_nothing_heavy():
    result = python("-X", "importtime", "-m", "fastgm", "fit", "--help")
    assert result.returncode == 0 and "--node-features" in result.stdout
    assert not any(name in result.stderr for name in ("numba", "numpy", "sklearn", "networkx"))


def test_info_shows_attributes_without_a_choice(run):
    lines = run("info", "data").out.splitlines()
    assert lines[:3] == ["graphs: 24", "nodes a graph: 5", "edges a graph: 4 to 10, mean 7.0"]
    assert "classes: 2 distinct: @clique (12), path (12)" in lines
    assert "  kind: text, 2 distinct: a (72), b (48)" in lines
    assert "--weight none" in lines[-1]
    assert run("info", "data", *FLAGS).out.endswith(f"fit would use: {' '.join(FLAGS)}\n")


def test_fit_chooses_the_estimator(run, tmp_path):
    assert run("info", "classifier").out.startswith(
        f"kind: GraphClassifier\nfitted on: {' '.join(FLAGS)}\n"
    )
    assert "model: nodes 5 (usually present: 5), usual edges 4" in run("info", "model").out
    run("fit", "data", "-o", tmp_path / "m", "--weight", "none", "--ignore-classes", "--n-nodes", 3)
    model = fastgm.load(tmp_path / "m")
    assert (type(model), model.n_nodes_, model.weight) == (fastgm.GraphModel, 3, None)


def test_predict_remembers_the_options_and_writes_no_formula(run):
    output = run("predict", "classifier", "data")
    table = columns(output)
    assert list(table) == ["graph", "class", "probability"]
    assert table["class"] == ["'@clique"] * 12 + ["path"] * 12
    assert table["graph"][0] == "'@clique0.graphml"
    assert min(map(float, table["probability"])) > 0.99
    assert "24 of 24" in output.err


def test_cluster_finds_the_classes(run):
    table = columns(run("cluster", "data", *FLAGS))
    assert list(table) == ["graph", "cluster", "probability"]
    assert table["cluster"] in (["0"] * 12 + ["1"] * 12, ["1"] * 12 + ["0"] * 12)
    assert columns(run("predict", "mixture", "data"))["class"] == table["cluster"]


@pytest.mark.parametrize("name", ["model", "mixture", "classifier"])
def test_score_and_align_equal_the_library(run, graphs, name):
    estimator = fastgm.load(name)
    scores = columns(run("score", name, "data"))
    assert list(map(float, scores["log_probability"])) == estimator.score_samples(graphs).tolist()
    assert [*map(float, scores["decision_function"])] == [*estimator.score_against_noise(graphs)]
    places = columns(run("align", name, "data"))
    assert list(map(int, places["model_node"])) == np.concatenate(estimator.match(graphs)).tolist()
    assert places["node"][:2] == ["'=0", "'=1"]
    owners = {"model": [], "mixture": ["component"], "classifier": ["class", "component"]}
    assert list(places) == ["graph", "node", "model_node", *owners[name]]


@pytest.mark.parametrize("name", ["model", "mixture", "classifier"])
def test_samples_can_be_scored(run, tmp_path, name):
    for target in ("folder", "table.csv"):
        run("sample", name, "-n", 4, "-o", tmp_path / target)
        assert len(columns(run("score", name, tmp_path / target))["graph"]) == 4
    printed = run("sample", name, "-n", 4).out
    assert printed == (tmp_path / "table.csv").read_text()
    assert printed != run("sample", name, "-n", 4, "--seed", 1).out


def test_a_classifiers_samples_have_their_classes(run, tmp_path):
    run("sample", "classifier", "-n", 30, "-o", tmp_path / "t.csv")
    graphs, labels = fastgm.read_graphs(tmp_path / "t.csv")
    n_edges = np.array([graph.n_edges for graph in graphs])
    assert n_edges[labels == "@clique"].mean() > 7 > n_edges[labels == "path"].mean()


def test_integer_labels_are_recognised_in_a_tables_text(run, tmp_path):
    paths = [fastgm.Graph(3, [(0, 1), (1, 2)], node_labels=[7, 8, 9])] * 3
    model = fastgm.GraphModel().fit(paths)
    fastgm.save(model, tmp_path / "m")
    fastgm.write_graphs(paths, tmp_path / "t.csv")
    scores = columns(run("score", tmp_path / "m", tmp_path / "t.csv"))["log_probability"]
    assert list(map(float, scores)) == model.score_samples(paths).tolist()


def test_a_model_fitted_in_python_knows_its_attributes(run, graphs, tmp_path):
    model = fastgm.GraphModel().fit(graphs[12:])
    fastgm.save(model, tmp_path / "m")
    scores = columns(run("score", tmp_path / "m", "data"))["log_probability"]
    assert list(map(float, scores)) == model.score_samples(graphs).tolist()


def test_a_flag_replaces_a_remembered_option(run, tmp_path):
    graph = network(nx.path_graph, np.random.default_rng(0)).to_directed()
    graph.remove_edge("=0", "=1")
    nx.write_graphml(graph, tmp_path / "g.graphml")
    assert "Pass --symmetrize to" in run("predict", "classifier", tmp_path, status=2).err
    assert columns(run("predict", "classifier", tmp_path, "--symmetrize"))["class"] == ["path"]


@pytest.mark.parametrize("name", ["model", "mixture", "classifier"])
def test_plot_draws_something(run, tmp_path, name):
    run("plot", name, "-o", tmp_path / "p.png")
    with Image.open(tmp_path / "p.png") as picture:
        assert np.asarray(picture).std() > 0


def test_demo_gets_the_pictures_path(run, monkeypatch):
    paths = []
    monkeypatch.setattr("fastgm.demo.run", paths.append)
    run("demo")
    run("demo", "-o", "other.svg")
    assert paths == ["fastgm-demo.png", "other.svg"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required: COMMAND"),
        ("fit data", "required: -o"),
        ("fit data -o m", "--node-features, --node-labels or --edge-labels, or pass --weight none"),
        ("fit data -o m --weight w", "no edge attribute 'w'"),
        ("fit data -o m --weight none --n-jobs 0", "--n-jobs 0 is not valid"),
        ("fit data -o m --weight none --n-components 0", "--n-components 0 is not valid"),
        ("fit data -o m --n-nodes many", "--n-nodes: 'many' is not a whole number"),
        ("fit absent -o m", "absent: No such file"),
        ("fit data -o absent/m", "absent: No such folder"),
        ("fit data -o data", "Is a folder"),
        ("fit data/path/path0.graphml -o data/path/path0.graphml", "is the input too"),
        ("predict model data", "without classes"),
        ("predict data/path/path0.graphml data", "path0.graphml"),
        ("predict data classifier", "MODEL comes before DATA"),
        ("sample model -n 0", "--n-graphs"),
        ("sample model -o data", "new or empty folder"),
        ("plot classifier --class dog", "no class 'dog'"),
        ("plot model -o p.docx", "docx"),
    ],
)
def test_an_error_is_one_line(run, command, message):
    output = run(*command.split(), status=2)
    (line,) = output.err.splitlines()
    assert line.startswith("fastgm: error: ") and message in line
    assert not output.out


@pytest.mark.parametrize("command", [["demo"], ["plot", "model"]])
def test_a_missing_extra_is_one_line(home, command):
    code = "import sys, fastgm.cli; sys.modules['matplotlib'] = None; sys.exit(fastgm.cli.main())"
    result = python("-c", code, *command, cwd=home)
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert "pip install matplotlib" in line


def test_messages_name_flags_but_leave_the_users_text_alone():
    message = "Graph 'weight=None'\n\x1b: pass merge_parallel='mean' or drop_self_loops=True."
    expected = r"Graph 'weight=None' \x1b: pass --merge-parallel 'mean' or --drop-self-loops."
    assert with_flags(message) == expected
