"""Reading files and converting graphs in memory, beside plain NetworkX and ElementTree code."""

import csv
import tempfile
import zipfile
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
from scipy import sparse

import fastgm
from benchmarks.data import data_path

# (graphs, nodes a graph)
SIZES = {"many small": (300, 20), "one large": (1, 2000)}
FORMATS = {
    "graphml": (nx.write_graphml, nx.read_graphml),
    "gml": (nx.write_gml, nx.read_gml),
    "edgelist": (nx.write_weighted_edgelist, nx.read_weighted_edgelist),
}
FILES = [*FORMATS, "csv"]
DATA_SETS = ["AIDS", "COIL-DEL"]
FORMS = ["networkx", "dense", "sparse"]


def weighted_networks(size):
    n_graphs, n_nodes = SIZES[size]
    rng = np.random.default_rng(0)
    networks = [nx.gnm_random_graph(n_nodes, 4 * n_nodes, seed=seed) for seed in range(n_graphs)]
    for network in networks:
        nx.set_edge_attributes(network, {edge: rng.random() for edge in network.edges}, "weight")
    return networks


def file_readers(kind, size, folder):
    """Write a workload into the folder; return our reader and the peer's."""
    networks = weighted_networks(size)
    if kind == "csv":
        path = folder / "edges.csv"
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["graph", "source", "target", "weight"])
            for index, network in enumerate(networks):
                writer.writerows((index, *edge) for edge in network.edges(data="weight"))
        return lambda: fastgm.read_graphs(path)[0], partial(plain_table, path)
    write, read = FORMATS[kind]
    paths = [folder / f"{index:04}.{kind}" for index in range(len(networks))]
    for network, path in zip(networks, paths, strict=True):
        write(network, path)
    return lambda: fastgm.read_graphs(folder)[0], lambda: [read(path) for path in paths]


def data_set_readers(name):
    if name == "AIDS":
        path, index = data_path("iam/AIDS.zip"), "AIDS/data/test.cxl"
        ours = partial(
            fastgm.read_graphs, path / index, node_labels="symbol", edge_labels="valence"
        )
        return lambda: ours()[0], partial(plain_cxl, path, index)
    path = data_path(f"tu/{name}.zip")
    return lambda: fastgm.read_graphs(path)[0], partial(plain_tudataset, path, name)


def converters(form, size):
    """The peer goes the other way between NetworkX and arrays, or from arrays to NetworkX."""
    objects, peer = weighted_networks(size), nx.to_scipy_sparse_array
    if form == "dense":
        objects, peer = [nx.to_numpy_array(network) for network in objects], nx.from_numpy_array
    elif form == "sparse":
        objects = [sparse.csr_array(nx.to_scipy_sparse_array(network)) for network in objects]
        peer = nx.from_scipy_sparse_array
    return lambda: list(map(fastgm.as_graph, objects)), lambda: list(map(peer, objects))


def plain_table(path):
    networks = {}
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            if row["graph"] not in networks:
                networks[row["graph"]] = nx.Graph()
            networks[row["graph"]].add_edge(
                row["source"], row["target"], weight=float(row["weight"])
            )
    return list(networks.values())


def plain_cxl(path, index):
    def attributes(element):
        return {attr.get("name"): attr[0].text.strip() for attr in element}

    networks = []
    with zipfile.ZipFile(path) as archive:
        for entry in ElementTree.fromstring(archive.read(index)).iter("print"):
            root = ElementTree.fromstring(
                archive.read(f"{index.rpartition('/')[0]}/{entry.get('file')}")
            )
            network = nx.Graph()
            for node in root.iter("node"):
                network.add_node(node.get("id"), **attributes(node))
            for edge in root.iter("edge"):
                network.add_edge(edge.get("from"), edge.get("to"), **attributes(edge))
            networks.append(network)
    return networks


def plain_tudataset(path, name):
    with zipfile.ZipFile(path) as archive:

        def table(part, dtype):
            with archive.open(f"{name}//{name}_{part}.txt") as file:
                return np.loadtxt(file, dtype, delimiter=",").tolist()

        networks = [nx.Graph() for _ in table("graph_labels", int)]
        owners = [None, *(networks[number - 1] for number in table("graph_indicator", int))]
        for node, position in enumerate(table("node_attributes", float), start=1):
            owners[node].add_node(node, position=position)
        for (first, second), label in zip(table("A", int), table("edge_labels", int), strict=True):
            owners[first].add_edge(first, second, label=label)
    return networks


class _Beside:
    """Times `ours` and `peer`, which `setup` provides."""

    def time_fastgm(self, *_):
        self.ours()

    def time_networkx(self, *_):
        self.peer()

    def peakmem_fastgm(self, *_):
        self.ours()


class ReadFiles(_Beside):
    params = [FILES, list(SIZES)]
    param_names = ["format", "size"]

    def setup(self, kind, size):
        self.scratch = tempfile.TemporaryDirectory()
        self.ours, self.peer = file_readers(kind, size, Path(self.scratch.name))

    def teardown(self, *_):
        self.scratch.cleanup()


class ReadDataSets(_Beside):
    params = DATA_SETS
    param_names = ["data"]

    def setup(self, name):
        self.ours, self.peer = data_set_readers(name)


class Convert(_Beside):
    params = [FORMS, list(SIZES)]
    param_names = ["form", "size"]

    def setup(self, form, size):
        self.ours, self.peer = converters(form, size)
