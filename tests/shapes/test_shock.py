"""Skeletons against geometry, the distance transform and the Euler number."""

import networkx as nx
import numpy as np
import pytest
from scipy import ndimage

from fastgm.shapes import find_skeleton, shock_graph
from tests.shapes.drawing import ARMS, assert_same_graph, blob, disc, star


def topology(graph):
    """The numbers of pieces and of independent cycles."""
    pieces = nx.number_connected_components(graph.to_networkx())
    return pieces, graph.n_edges - graph.n_nodes + pieces


def tips(graph):
    return np.flatnonzero(np.bincount(graph.edges.ravel()) == 1)


def test_a_star_has_its_arms():
    graph = shock_graph(star(), features="length")
    assert graph.attribute_names == {"weights": ("length",)}
    assert len(tips(graph)) == 3
    total = sum(length for _, length in ARMS)
    assert graph.weights.sum() * np.sqrt(star().sum()) == pytest.approx(total, rel=0.03)


def test_lengths_are_the_first_weight_of_the_full_graph():
    full, plain = shock_graph(star()), shock_graph(star(), features="length")
    np.testing.assert_array_equal(full.edges, plain.edges)
    np.testing.assert_array_equal(full.weights[:, 0], plain.weights)


def test_a_square_has_its_diagonals():
    graph = shock_graph(np.pad(np.ones((80, 80)), 4))
    assert len(tips(graph)) == 4
    assert np.bincount(graph.edges.ravel()).max() == 4


def test_a_disc_is_one_node():
    graph = shock_graph(disc(70))
    assert (graph.n_nodes, graph.n_edges) == (1, 0)
    assert graph.attribute_names == shock_graph(star()).attribute_names


@pytest.mark.parametrize(
    ("mask", "expected"),
    [
        (disc(70) & ~disc(40), (1, 1)),
        (disc(70) & ~disc(10), (1, 1)),
        (disc(80) & ~disc(25, (0, 38)) & ~disc(25, (0, -38)), (1, 2)),
        ((disc(40) | star([(0, 85)])) & ~disc(25), (1, 1)),
        (disc(30, (0, -50)) | disc(15, (0, 50)), (2, 0)),
        ((disc(80) & ~disc(60)) | disc(30), (2, 1)),
    ],
)
def test_holes_give_cycles_and_pieces_stay_apart(mask, expected):
    assert topology(shock_graph(mask)) == expected


@pytest.mark.parametrize("seed", range(20))
def test_topology_of_random_shapes(seed):
    mask = blob(seed)
    skeleton = find_skeleton(mask)
    # By the shoelace formula, outer contours turn one way and holes the other.
    areas = [
        ring[:, 0] @ np.roll(ring[:, 1], -1) - ring[:, 1] @ np.roll(ring[:, 0], -1)
        for ring in skeleton.outline.contours
    ]
    assert topology(shock_graph(mask)) == (np.greater(areas, 0).sum(), np.less(areas, 0).sum())


@pytest.mark.parametrize("seed", range(5))
def test_radii_are_the_distance_transform(seed):
    mask = blob(seed, grain=14)
    skeleton = find_skeleton(mask)
    discs = np.concatenate(skeleton.branches)
    distance = ndimage.distance_transform_edt(mask) - 0.5
    expected = ndimage.map_coordinates(distance, skeleton.to_pixels(discs).T[::-1], order=1)
    assert np.quantile(np.abs(discs[:, 2] * skeleton.outline.size - expected), 0.9) < 1.5


def test_branches_join_their_nodes():
    skeleton = find_skeleton(blob(0))
    ends = [branch[[0, -1]] for branch in skeleton.branches]
    np.testing.assert_allclose(ends, skeleton.nodes[skeleton.edges], atol=1e-9)


def test_shifts_quarter_turns_and_mirrors_change_nothing():
    mask = star()
    for moved in (np.pad(mask, ((31, 0), (4, 57))), np.rot90(mask), mask[::-1], mask.T):
        assert_same_graph(shock_graph(moved), shock_graph(mask), tolerance=1e-4)


@pytest.mark.parametrize(("scale", "turn"), [(0.7, 13), (1, 45), (1.7, 200), (3, 77), (6, 301)])
def test_rotation_and_scale_change_little(scale, turn):
    assert_same_graph(shock_graph(star(scale=scale, turn=turn)), shock_graph(star()), 0.1)


def test_the_staircase_of_an_enlarged_image_adds_no_branch():
    assert_same_graph(shock_graph(np.kron(star(), np.ones((5, 5)))), shock_graph(star()), 0.1)


@pytest.mark.parametrize("line", [np.ones((1, 300)), np.eye(200)])
def test_a_line_one_pixel_wide(line):
    graph = shock_graph(np.pad(line, 3))
    assert topology(graph) == (1, 0)
    assert len(tips(graph)) == 2


def test_any_small_pattern_gives_a_graph():
    rng = np.random.default_rng(0)
    for _ in range(150):
        pattern = rng.random(rng.integers(1, 12, 2)) < rng.uniform(0.2, 1)
        pattern[0, 0] = True
        graph = shock_graph(np.pad(pattern, 1))
        assert graph.n_nodes >= 1
        assert (graph.weights[:, 0] > 0).all()


def test_harmonics_equal_sums_over_pixels():
    mask = (disc(40) | star()) & ~disc(20)
    skeleton, features = find_skeleton(mask), shock_graph(mask).columns(["node_features"])
    rows, columns = mask.nonzero()
    for node, (x, y) in enumerate(skeleton.to_pixels(skeleton.nodes)):
        angles = np.arctan2(rows - y, columns - x)
        for order in (1, 2, 3):
            expected = abs(np.exp(1j * order * angles).mean())
            assert features[f"harmonic_{order}"][node] == pytest.approx(expected, abs=0.03)


def test_the_measurements_of_a_half_ring():
    mask = disc(70) & ~disc(50)
    mask[100:] = False
    mask |= disc(10, (0, 60)) | disc(10, (0, -60))
    ((length, sqrt_mean_radius, taper, bend),) = shock_graph(mask).weights
    size = np.sqrt(mask.sum())
    assert length * size == pytest.approx(np.pi * 60, rel=0.03)
    assert sqrt_mean_radius**2 * size == pytest.approx(10, rel=0.03)
    assert taper < 0.01
    assert 1 - bend**2 == pytest.approx(2 / np.pi, rel=0.03)


def test_a_hair_on_a_large_shape_has_its_true_length():
    mask = np.pad(np.kron(disc(80), np.ones((3, 3))), ((0, 0), (0, 400)))
    mask[300, 300:950] = 1
    (length,) = shock_graph(mask, features="length").weights
    assert length * np.sqrt(mask.sum()) == pytest.approx(650, rel=0.05)
