import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure

from fastgm import Graph, GraphModel, plot
from fastgm.shapes import find_skeleton, shock_graph
from tests.shapes.drawing import disc, star

NOT_MATH = ["$\\nope{$", "_hidden", "a$b$c"]


@pytest.fixture
def ax():
    return Figure().subplots()


def render(ax):
    ax.figure.savefig(io.BytesIO(), format="png")


def texts(ax):
    return [text.get_text() for text in ax.texts]


def triangle(sides=(3.0, 4.0, 5.0)):
    """A likely triangle, and a less likely fourth node with unlikely edges."""
    edge_prob, mean = np.full((4, 4), 0.01), np.ones((4, 4))
    for (i, j), side, prob in zip([(0, 1), (0, 2), (1, 2)], sides, (0.9, 0.6, 0.3), strict=True):
        edge_prob[i, j] = edge_prob[j, i] = prob
        mean[i, j] = mean[j, i] = side
    node_prob, variance = [0.9, 0.9, 0.9, 0.3], np.full((4, 4), 0.04)
    return GraphModel.from_parameters(node_prob, edge_prob, mean, variance, external_prob=0.1)


def test_a_model_shows_its_parameters(ax):
    assert plot.model(triangle(), ax=ax) is ax
    edges, nodes = ax.collections
    lengths = np.array([np.linalg.norm(end - start) for start, end in edges.get_segments()])
    np.testing.assert_allclose(lengths / lengths[0] * 3, [3, 4, 5], rtol=0.1)
    np.testing.assert_allclose(edges.get_linewidths() / edges.get_linewidths()[2], [3, 2, 1])
    np.testing.assert_allclose(nodes.get_sizes() / nodes.get_sizes()[3], [3, 3, 3, 1])
    assert {"3±0.2", "4±0.2", "5±0.2"} <= set(texts(ax))


@pytest.mark.parametrize("sides", [(-1, 2, 3), (0, 0, 0), (0, 1, 1), (1e-9,) * 3, (1e9,) * 3])
def test_any_weights_give_distinct_places(ax, sides):
    places = plot.model(triangle(sides), ax=ax).collections[1].get_offsets()
    assert len(np.unique(places.round(2), axis=0)) == 4
    render(ax)


@pytest.mark.parametrize("graph", [Graph(0, []), Graph(1, []), Graph(3, []), Graph(2, [(0, 1)])])
def test_tiny_models_and_graphs(ax, graph):
    model = GraphModel().fit([graph])
    plot.model(model, ax=ax)
    plot.correspondence(graph, model.match([graph])[0], ax=ax)
    assert [len(drawn.get_offsets()) for drawn in ax.collections[1::2]] == [graph.n_nodes] * 2
    render(ax)


def test_a_graph_takes_the_colours_of_its_model_nodes(ax):
    in_model = plot.model(triangle(), ax=Figure().subplots()).collections[1].get_facecolors()
    places = [(0, 0), (1, 0), (1, 1)]
    plot.correspondence(Graph(3, [(0, 1), (1, 2)]), [2, -1, 0], positions=places, ax=ax)
    nodes = ax.collections[1]
    np.testing.assert_array_equal(nodes.get_facecolors(), [in_model[2], [1] * 4, in_model[0]])
    np.testing.assert_array_equal(nodes.get_offsets(), places)
    assert texts(ax) == ["2", "0"]


def test_a_skeleton_lies_on_its_shape(ax):
    mask = np.pad(star(), ((0, 0), (150, 0)))
    x, y = plot.skeleton(mask, ax=ax).collections[1].get_offsets().round().astype(int).T
    assert len(x) == shock_graph(mask).n_nodes
    assert mask[y, x].all()
    assert ax.yaxis_inverted()


def test_a_skeleton_with_a_correspondence(ax):
    plot.skeleton(find_skeleton(disc(70) & ~disc(40)), [5, -1, 3], ax=ax)
    assert texts(ax) == ["5", "3"]


def test_message_length_shows_the_search(ax):
    model = GraphModel().fit([Graph(3, [(0, 1), (1, 2)], [1.0, 2.0])] * 20)
    curve, choice = plot.message_length(model, ax=ax).lines
    assert dict(curve.get_xydata().tolist()) == model.order_search_
    assert choice.get_xydata().tolist() == [[model.n_nodes_, model.message_length_]]


def test_probabilities_are_stacked_and_grouped(ax):
    plot.class_probabilities([[0.2, 0.8], [0.9, 0.1], [0.4, 0.6]], "ab", ["b", "a", "b"], ax=ax)
    lower, upper = (band.get_data() for band in ax.patches)
    np.testing.assert_allclose([lower.values, upper.baseline], [[0.9, 0.2, 0.4]] * 2)
    np.testing.assert_allclose(upper.values, 1)
    assert ax.get_xticks().tolist() == [0, 1.5]


def test_names_stay_text():
    left, right = Figure().subplots(2)
    plot.class_probabilities(np.eye(3), NOT_MATH, NOT_MATH, ax=left)
    plot.correspondence(Graph(3, [], node_names=NOT_MATH, name=NOT_MATH[0]), [-1] * 3, ax=right)
    render(left)
    for shown in (left.get_legend().get_texts(), left.get_xticklabels(), right.texts):
        assert {text.get_text() for text in shown} == set(NOT_MATH)
        assert not any(text.get_parse_math() for text in shown)


def test_without_axes_a_figure_is_made():
    plt.switch_backend("agg")
    figure = plot.class_probabilities([[1.0]], ["only"]).figure
    assert figure is plt.gcf()
    plt.close(figure)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.model(GraphModel()), "not a fitted GraphModel"),
        (lambda: plot.model(triangle(), weight=1), "weight=1"),
        (lambda: plot.model(triangle(), positions=[(0, 0)]), "positions"),
        (lambda: plot.message_length(triangle()), "built from parameters"),
        (lambda: plot.correspondence(Graph(2, []), [0]), "each of the 2 nodes"),
        (lambda: plot.correspondence(Graph(1, []), [0.5]), "integer"),
        (lambda: plot.skeleton(disc(50), [0, 1]), "each of the 1 nodes"),
        (lambda: plot.class_probabilities(np.eye(3), "ab"), "2 classes"),
        (lambda: plot.class_probabilities(np.eye(2), "ab", ["a"]), "y has shape"),
    ],
)
def test_bad_input_is_refused_before_a_figure_opens(call, message):
    open_before = plt.get_fignums()
    with pytest.raises(ValueError, match=message):
        call()
    assert plt.get_fignums() == open_before
