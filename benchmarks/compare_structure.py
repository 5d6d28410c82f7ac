"""The structure rows of the speed table. A peer or a data set that is absent has no row."""

from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks import structure_peers as peers
from benchmarks import structure_workloads as workloads
from benchmarks.comparison import Comparison, timed
from fastgm import structure as st


def comparisons():
    for rows in _regions, _spanning_tree, _chow_liu, _skeleton, _joint:
        yield from rows()


def _rows(workload, argument, ours, rivals, describe):
    """`rivals` lists each peer's name, the module that it needs, and its function."""
    seconds, result = timed(partial(ours, argument))
    for peer, module, function in rivals:
        if find_spec(module):
            peer_seconds, answer = timed(partial(function, argument))
            yield Comparison(
                workload, peer, seconds, peer_seconds, describe(result), describe(answer)
            )


def _regions():
    return _rows(
        "Adjacency of 2,000 regions, 1,024 x 1,024",
        workloads.voronoi_image(1024, 2000),
        lambda image: st.region_adjacency(image).edges,
        [
            ("scikit-image RAG", "skimage", peers.scikit_image_adjacency),
            ("NumPy shift and unique", "numpy", peers.numpy_adjacency),
        ],
        lambda edges: f"{len(edges):,} edges",
    )


def _spanning_tree():
    return _rows(
        "MST of 100,000 points in the plane",
        np.random.default_rng(0).random((100_000, 2)),
        lambda points: st.distance_mst(points).weights.sum(),
        [
            ("SciPy Delaunay and csgraph", "scipy", peers.delaunay_mst_length),
            ("quitefastmst", "quitefastmst", peers.quitefastmst_length),
        ],
        lambda length: f"length {length:.6f}",
    )


def _chow_liu():
    Y, planted = workloads.tree_sample(100_000, 200, 4)
    return _rows(
        "Chow-Liu, 100,000 x 200, 4 states",
        Y,
        lambda Y: st.chow_liu(Y).graph.edges,
        [("one-hot float32 matmul", "numpy", peers.matmul_chow_liu)],
        lambda edges: f"edge F1 {workloads.edge_f1(edges, planted):.2f}",
    )


def _skeleton():
    try:
        Y, arcs = workloads.alarm()
    except NotImplementedError:
        return []
    true = workloads.edge_set(arcs)
    return _rows(
        "PC-stable on ALARM, 20,000 rows",
        Y,
        lambda Y: st.pc_skeleton(Y).graph.edges,
        [("causal-learn", "causallearn", peers.causal_learn_skeleton)],
        lambda edges: f"{len(edges)} edges, {len(workloads.edge_set(edges) & true)} true",
    )


def _joint():
    for shared, tables in (False, "a table a pair"), (True, "one table"):
        ours, theirs = [], []
        for seed in range(21):
            case = workloads.normal_potentials(12, 5, seed, shared)
            seconds, result = timed(partial(st.joint_map, *case), budget=0.02)
            ours.append((seconds, result.score))
            theirs.append(timed(peers.highs_on_tight_program(*case), budget=0.02, warm=False))
        yield Comparison(
            f"Exact joint MAP, 12 nodes, 5 labels, {tables}; median of 21",
            "HiGHS on the tight program",
            *(float(np.median(runs, axis=0)[0]) for runs in (ours, theirs)),
            *(f"mean score {np.mean(runs, axis=0)[1]:.6f}" for runs in (ours, theirs)),
        )
