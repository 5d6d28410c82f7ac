"""The speed table's rows for reading and converting graphs."""

import tempfile
from contextlib import suppress
from pathlib import Path

from benchmarks.bench_io import DATA_SETS, FILES, FORMS, converters, data_set_readers, file_readers
from benchmarks.comparison import Comparison, timed

PEERS = {
    "csv": "csv + NetworkX",
    "AIDS": "ElementTree + NetworkX",
    "COIL-DEL": "loadtxt + NetworkX",
    "networkx": "NetworkX to_scipy_sparse_array",
}


def comparisons():
    for kind in FILES:
        with tempfile.TemporaryDirectory() as folder:
            readers = file_readers(kind, "many small", Path(folder))
            yield _compare(f"Read 300 graphs of 20 nodes, {kind}", kind, *readers)
    for name in DATA_SETS:
        with suppress(NotImplementedError):
            yield _compare(f"Read {name} from its zip", name, *data_set_readers(name))
    for form in FORMS:
        workload = f"Convert 300 graphs of 20 nodes, {form}"
        yield _compare(workload, form, *converters(form, "many small"))


def _compare(workload, kind, ours, peer):
    seconds, graphs = timed(ours)
    peer_seconds, others = timed(peer)
    n_edges = sum(graph.n_edges for graph in graphs)
    n_peer_edges = sum(g.nnz // 2 if kind == "networkx" else g.number_of_edges() for g in others)
    name = PEERS.get(kind, "NetworkX")
    return Comparison(
        workload, name, seconds, peer_seconds, f"{n_edges} edges", f"{n_peer_edges} edges"
    )
