"""The paper's experiment: its baseline, its splits, and floors under its accuracy."""

import numpy as np
import pytest

from benchmarks import paper_experiment as experiment
from fastgm import Graph


def test_the_baseline_finds_shuffled_copies():
    rng = np.random.default_rng(0)
    graphs = []
    for size in (5, 8, 8):
        edges = np.array([(node, rng.integers(node)) for node in range(1, size)])
        lengths = rng.random(size - 1)
        graphs += [Graph(size, edges, lengths), Graph(size, rng.permutation(size)[edges], lengths)]
    similarities = experiment.graduated_similarities(graphs)
    y = np.repeat(range(3), 2)
    np.testing.assert_allclose(similarities[y[:, None] == y], 1)
    assert similarities[y[:, None] != y].max() < 0.95


def test_a_shape_is_not_its_own_neighbour():
    similarities = np.array([[1, 0.2, 0.9], [0.2, 1, 0.9], [0.3, 0.1, 1]])
    found = experiment.by_neighbour(similarities, np.arange(3), np.array([True, True, False]))
    assert found.tolist() == [1, 0, 0]


@pytest.mark.parametrize("name", ["six_classes", "kimia216"])
def test_held_out_shapes_turned_and_scaled(data, name):
    data(f"shapes/{name}.zip")
    masks, y = experiment.read_shapes(name)
    training, rng = experiment.training_split(y, 0), np.random.default_rng(0)
    assert set(np.unique(y[training], return_counts=True)[1]) == {6}
    for index in np.flatnonzero(~training):
        masks[index] = experiment.turn_and_scale(masks[index], rng)
    predicted = experiment.by_model(experiment.shock_graphs(masks), y, training)
    assert np.mean((predicted != y)[~training]) <= 0.03
