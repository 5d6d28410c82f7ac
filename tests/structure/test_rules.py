import itertools

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks.structure_workloads import edge_set, voronoi_image
from fastgm import structure as st
from fastgm.kernels.structure import spanning


def naive_grid(shape, connectivity):
    cells = list(enumerate(np.ndindex(shape)))
    return {
        frozenset((i, j))
        for (i, p), (j, q) in itertools.combinations(cells, 2)
        if np.abs(np.subtract(p, q)).max() == 1 and np.not_equal(p, q).sum() <= connectivity
    }


def prim_lengths(points):
    distances = cdist(points, points)
    nearest, waiting, lengths = distances[0], np.arange(1, len(points)), []
    while len(waiting):
        node = waiting[nearest[waiting].argmin()]
        lengths.append(nearest[node])
        nearest, waiting = np.minimum(nearest, distances[node]), waiting[waiting != node]
    return np.sort(lengths)


def named_weights(graph):
    pairs = [frozenset(graph.node_names[node] for node in edge) for edge in graph.edges]
    return dict(zip(pairs, graph.weights, strict=True))


@pytest.mark.parametrize("shape", [(5,), (1, 1), (0, 3), (1, 4), (3, 4), (2, 3, 4), (2, 1, 2, 3)])
def test_grid_equals_the_definition(shape):
    for connectivity in range(1, len(shape) + 1):
        graph = st.grid_graph(shape, connectivity)
        assert graph.n_nodes == np.prod(shape)
        assert edge_set(graph.edges) == naive_grid(shape, connectivity)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((3, 3), 4), "counts axes"),
        (((3, 3), 0), "connectivity=0"),
        (((3, -1),), r"shape\[1\]"),
        ((2.5,), "whole number"),
        (((10**6, 10**6),), "limit"),
    ],
)
def test_grid_refuses(arguments, message):
    with pytest.raises(ValueError, match=message):
        st.grid_graph(*arguments)


@pytest.mark.parametrize("shape", [(9, 11), (1, 7), (7, 1), (4, 5, 3)])
def test_boundary_sizes_count_neighbouring_pixels(shape):
    image = np.random.default_rng(0).choice([-7, 0, 3, 10**12, 5], shape)
    for connectivity in range(1, len(shape) + 1):
        expected = {}
        for pair in naive_grid(shape, connectivity):
            if len(labels := frozenset(image.flat[list(pair)].tolist())) == 2:
                expected[labels] = expected.get(labels, 0) + 1
        assert named_weights(st.region_adjacency(image, connectivity)) == expected


@pytest.mark.parametrize("connectivity", [1, 2])
def test_adjacency_equals_scikit_image(connectivity):
    rag = pytest.importorskip("skimage.graph").RAG
    for image in voronoi_image(64, 40), voronoi_image(32, 20).reshape(8, 8, 16):
        graph, peer = st.region_adjacency(image, connectivity), rag(image, connectivity)
        assert set(graph.node_names) == set(peer)
        assert set(named_weights(graph)) == edge_set(list(peer.edges))


def test_small_and_crowded_images():
    assert st.region_adjacency([[1, 2], [3, 4]], connectivity=2).n_edges == 6
    alone = st.region_adjacency(np.full((3, 3), 8))
    assert (alone.node_names, alone.n_edges) == ((8,), 0)
    assert st.region_adjacency(np.empty((0, 4), int)).n_nodes == 0
    crowded = st.region_adjacency(np.arange(3000).reshape(50, 60))
    assert edge_set(crowded.edges) == edge_set(st.grid_graph((50, 60)).edges)


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.uint64, np.float32])
def test_image_types_and_layouts_agree(dtype):
    image = voronoi_image(20, 9)
    other = np.asfortranarray(image.astype(dtype))
    assert named_weights(st.region_adjacency(other)) == named_weights(st.region_adjacency(image))


@pytest.mark.parametrize("image", [[[0.5, 1]], [[np.nan, 1]], [1, 2], [["a", "b"]]])
def test_adjacency_refuses_what_is_no_label_image(image):
    with pytest.raises(ValueError, match="labels"):
        st.region_adjacency(image)


POINT_SETS = {
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "duplicates": lambda rng, n, d: rng.random((1 + n // 30, d))[rng.integers(1 + n // 30, size=n)],
    "line": lambda rng, n, d: rng.random((n, 1)) * rng.normal(size=d),
    "lattice": lambda rng, n, d: rng.integers(2 + int(n ** (1 / d)), size=(n, d)) * 0.1,
    "clusters": lambda rng, n, d: rng.normal(size=(n, d)) + 50 * rng.integers(3, size=(n, d)),
    "spread": lambda rng, n, d: np.exp(rng.normal(0, 15, (n, d))),
}


@pytest.mark.parametrize("kind", POINT_SETS)
@pytest.mark.parametrize("n_dimensions", [1, 2, 3, 4, 5, 20])
def test_mst_equals_dense_prim(kind, n_dimensions):
    rng = np.random.default_rng(n_dimensions)
    for n_points in (2, 7, 9, 40, 600):
        points = POINT_SETS[kind](rng, n_points, n_dimensions)
        tree = st.distance_mst(points)
        assert nx.is_tree(tree.to_networkx())
        lengths = np.linalg.norm(np.subtract(*points[tree.edges.T]), axis=1)
        np.testing.assert_allclose(tree.weights, lengths, rtol=1e-12)
        np.testing.assert_allclose(np.sort(tree.weights), prim_lengths(points), rtol=1e-12)


def test_mst_keeps_the_edge_between_duplicates():
    tree = st.distance_mst([(0, 0), (0, 0), (1, 0), (0, 1), (2, 2)])
    assert tree.n_edges == 4
    assert tree.weights.sum() == pytest.approx(2 + np.sqrt(5))


def test_mst_of_collinear_points_is_a_path():
    tree = st.distance_mst([(3, 3), (0, 0), (7, 7), (1, 1)])
    assert edge_set(tree.edges) == edge_set([(1, 3), (3, 0), (0, 2)])


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_mst_at_any_scale(scale):
    points = np.random.default_rng(0).random((50, 2))
    tree, scaled = st.distance_mst(points), st.distance_mst(points * scale)
    np.testing.assert_array_equal(scaled.edges, tree.edges)
    np.testing.assert_allclose(scaled.weights / scale, tree.weights)


def test_mst_of_few_or_identical_points():
    assert st.distance_mst(np.empty((0, 2))).n_nodes == 0
    assert st.distance_mst([[1.0, 2.0]]).n_nodes == 1
    tree = st.distance_mst(np.ones((20_000, 2)))
    assert (tree.n_edges, tree.weights.max()) == (19_999, 0)


def test_a_long_search_is_resumed(monkeypatch):
    calls, search = [], spanning.search_leaves
    monkeypatch.setattr(spanning, "search_leaves", lambda *a: calls.append(a[3]) or search(*a))
    points = np.random.default_rng(0).random((1500, 100))
    np.testing.assert_allclose(np.sort(st.distance_mst(points).weights), prim_lengths(points))
    assert max(calls) > 0


@pytest.mark.parametrize("points", [[[0, np.nan]], [1.0, 2.0], [[1j, 2]], [[0, 1], [2]], "text"])
def test_mst_refuses(points):
    with pytest.raises(ValueError, match="points"):
        st.distance_mst(points)
