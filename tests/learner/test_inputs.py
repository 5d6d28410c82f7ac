"""Awkward graphs, through every estimator and under both priors."""

import copy
from functools import partial

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from fastgm import Graph, GraphModel, as_graph
from fastgm.datasets import alignment_f1
from tests.learner import samples
from tests.learner.samples import (
    KINDS,
    PRIORS,
    ROLES,
    answers,
    assert_identical,
    assert_sound,
    attributed,
    attributed_classes,
    changed,
    models_of,
    planted_classes,
)
from tests.naive import shuffled


@pytest.fixture(params=[(kind, prior) for kind in KINDS for prior in PRIORS], ids="-".join)
def fit(request):
    kind, prior = request.param
    return partial(samples.fit, kind, prior=prior)


@pytest.fixture(scope="module")
def graphs():
    return planted_classes(2, 12)[0]


def read_only(matrix):
    matrix.setflags(write=False)
    return matrix


FORMS = {
    "int": lambda matrix: matrix.astype(np.int16),
    "float32": lambda matrix: matrix.astype(np.float32),
    "fortran": np.asfortranarray,
    "read-only": lambda matrix: read_only(matrix.copy()),
    "csr": sparse.csr_array,
    "csc": sparse.csc_array,
    "networkx": nx.from_numpy_array,
}


def dense(graph):
    if isinstance(graph, nx.Graph):
        return nx.to_numpy_array(graph)
    return sparse.coo_array(graph).toarray()


def test_every_form_gives_the_same_answer_and_is_left_unchanged(fit, graphs):
    matrices = [np.ceil(100 * np.abs(graph.to_scipy().toarray())) for graph in graphs[::3]]
    expected = answers(fit(matrices), matrices)
    for form in FORMS.values():
        given = [form(matrix) for matrix in matrices]
        assert_identical(answers(fit(given), given), expected)
        for graph, matrix in zip(given, matrices, strict=True):
            np.testing.assert_array_equal(dense(graph), matrix)


def test_boolean_matrices_are_bare_structure(fit, graphs):
    matrices = [graph.to_scipy().toarray() != 0 for graph in graphs]
    estimator = fit(matrices)
    assert models_of(estimator)[0].weight_mean_ is None
    networks = [nx.from_numpy_array(matrix, edge_attr=None) for matrix in matrices]
    assert_identical(answers(fit(networks), networks), answers(estimator, matrices))


def test_a_matrix_of_ones_among_weighted_matrices_names_the_remedy(fit):
    matrices = [np.array([[0, count], [count, 0]]) for count in (2, 1, 3, 1)]
    with pytest.raises(ValueError, match=r"Graph 1 .*weight='weight'"):
        fit(matrices)
    assert np.isfinite(fit(matrices, weight="weight").score_samples(matrices)).all()


@pytest.mark.parametrize(
    "rename", [str, lambda h: (h, "x"), lambda h: 10 * h + 10, lambda h: [h, str(h), (h,)][h % 3]]
)
def test_node_names_change_nothing_and_come_back(fit, graphs, rename):
    plain = [graph.to_networkx() for graph in graphs[::3]]
    named = [nx.relabel_nodes(graph, rename) for graph in plain]
    estimator = fit(named)
    assert_identical(answers(estimator, named), answers(fit(plain), plain))
    mentioned = {name for part in estimator.explain(named[0]).parts for name in part.nodes}
    assert mentioned == set(named[0])


SMALL = {
    "no nodes": Graph(0, []),
    "one node": Graph(1, []),
    "no edges": Graph(4, []),
    "isolated last node": Graph(4, [(0, 1), (1, 2)], [1.0, 2.0]),
}


@pytest.mark.parametrize("copies", [1, 2, 24])
@pytest.mark.parametrize("name", SMALL)
def test_nothing_but_small_graphs(fit, graphs, name, copies):
    assert_sound(fit([SMALL[name]] * copies), [*SMALL.values(), graphs[0]])


def test_small_graphs_among_others(fit, graphs):
    mixed = [*SMALL.values(), *graphs, *SMALL.values()]
    assert_sound(fit(mixed), mixed)
    for small in SMALL.values():
        assert_sound(fit(graphs[::3]), [small])


def test_empty_graphs_lack_no_attribute(fit):
    lone = Graph(1, [], node_features=[0.0], node_labels=["C"])
    mixed = [Graph(0, []), lone, *attributed_classes(ROLES, 6)]
    estimator = fit(mixed)
    for sample in (mixed, mixed[:1], mixed[1:2]):
        assert_sound(estimator, sample)


def test_zero_and_negative_weights_are_edges(fit):
    graph = Graph(4, [(0, 1), (1, 2), (2, 3)], [0.0, -5.0, 3.0])
    model = models_of(fit([graph] * 24))[0]
    likely = np.triu(model.edge_prob_ > 0.5)
    np.testing.assert_allclose(np.sort(model.weight_mean_[likely]), [-5, 0, 3], atol=0.1)
    assert np.triu(models_of(fit([graph.to_scipy().toarray()] * 24))[0].edge_prob_ > 0.5).sum() == 2


def test_equal_weights_give_one_model_whatever_their_value(fit):
    bare = attributed_classes((), 15)
    expected = None
    for value in (0, 1, 0.1, 1e-8, 1e8, 1e9 + 0.1):
        graphs = [changed(graph, weights=np.full(graph.n_edges, value)) for graph in bare]
        estimator = fit(graphs)
        assert_sound(estimator, [*graphs, changed(bare[0], weights=graphs[0].weights + 1)])
        expected = expected or models_of(estimator)
        for model, other in zip(models_of(estimator), expected, strict=True):
            assert model.n_nodes_ == other.n_nodes_
            assert alignment_f1(model.correspondences_, other.correspondences_) == 1


SHAPES = {
    "path": nx.path_graph(8),
    "cycle": nx.cycle_graph(8),
    "star": nx.star_graph(19),
    "clique": nx.complete_graph(8),
}


@pytest.mark.parametrize("weighted", [False, True], ids=["bare", "weighted"])
@pytest.mark.parametrize("copies", [1, 3, 200])
@pytest.mark.parametrize("shape", SHAPES)
def test_copies_of_a_graph_give_that_graph(fit, shape, copies, weighted):
    rng, graph = np.random.default_rng(0), as_graph(SHAPES[shape])
    graph = changed(graph, weights=np.full(graph.n_edges, 2.0) if weighted else None)
    graphs = [shuffled(graph, rng)[0] for _ in range(copies)]
    estimator = fit(graphs, ["same"] * copies)
    (model,) = models_of(estimator)
    assert nx.is_isomorphic(nx.from_numpy_array(model.edge_prob_ > 0.5), SHAPES[shape])
    assert (model.node_prob_ > 0.5).all()
    if weighted:
        assert (model.weight_var_ > 0).all()
    assert_sound(estimator, graphs[:3])


@pytest.mark.parametrize("oddity", ["larger", "far", "very far", "unseen labels"])
def test_a_graph_unlike_all_training_graphs(fit, oddity):
    graphs = attributed_classes(ROLES)
    estimator, graph = fit(graphs), graphs[0]
    odd = {
        "larger": attributed(ROLES, 1, 40, seed=5)[0][0],
        "far": changed(graph, weights=graph.weights + 1e3),
        "very far": changed(graph, weights=graph.weights * 1e200),
        "unseen labels": changed(
            graph, node_labels=["Xe"] * graph.n_nodes, edge_labels=[9] * graph.n_edges
        ),
    }[oddity]
    assert_sound(estimator, [odd])
    usual, (unusual,) = estimator.score_against_noise(graphs), estimator.score_against_noise([odd])
    assert unusual < (usual[0] if oddity == "unseen labels" else np.quantile(usual, 0.1))


@pytest.mark.parametrize("roles", [(), ("weights",)], ids=["bare", "weighted"])
def test_a_graph_that_fits_has_one_score_in_any_node_order(fit, roles):
    rng, (graphs, _) = np.random.default_rng(0), attributed(roles, 30, 10)
    estimator = fit(graphs, ["same"] * 30)
    if not roles and estimator.prior == "jeffreys":
        pytest.skip("maximum likelihood on bare graphs has needle-sharp optima: see docs/model.md")
    for index in np.argsort(estimator.score_against_noise(graphs))[-5:]:
        scores = estimator.score_samples([shuffled(graphs[index], rng)[0] for _ in range(20)])
        assert np.ptp(scores) < 1e-9


def test_edges_listed_both_ways_count_once(fit, graphs):
    plain = [graph.to_networkx() for graph in graphs[::3]]
    doubled = [nx.MultiDiGraph(graph) for graph in plain]
    assert_identical(answers(fit(doubled), doubled), answers(fit(plain), plain))


def network(kind, *edges):
    return kind([(h, k, {} if w is None else {"weight": w}) for h, k, w in edges])


FAULTS = {
    "NaN": (network(nx.Graph, (0, 1, np.nan)), "finite", None),
    "infinity": (np.array([[0, np.inf], [np.inf, 0]]), "finite", None),
    "some weights": (network(nx.Graph, (0, 1, 2.0), (1, 2, None)), "weight", None),
    "one way": (network(nx.DiGraph, (0, 1, 2.0)), "symmetrize", True),
    "asymmetric": (np.array([[0, 2.0], [3.0, 0]]), "symmetrize", True),
    "parallel": (network(nx.MultiGraph, (0, 1, 2.0), (0, 1, 3.0)), "merge_parallel", "mean"),
    "loop": (network(nx.Graph, (0, 1, 2.0), (1, 1, 3.0)), "drop_self_loops", True),
}


def methods(estimator):
    names = "match", "score_samples", "score_against_noise", "predict", "predict_proba", "transform"
    return [getattr(estimator, name) for name in names if hasattr(estimator, name)]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_graph_is_named_with_the_remedy(fit, graphs, fault):
    faulty, word, remedy = FAULTS[fault]
    given = [*graphs[:3], faulty]
    for method in (fit, *methods(fit(graphs[:3]))):
        with pytest.raises(ValueError, match=rf"(?i)graph 3.*{word}"):
            method(given)
    if remedy:
        estimator = fit(given, **{word: remedy})
        assert np.isfinite(estimator.score_samples(given)).all()
        assert np.isfinite(models_of(estimator)[0].score_samples(given)).all()


def test_one_graph_or_none_where_a_list_is_expected(fit, graphs):
    for method in (partial(fit, y=["a"]), *methods(fit(graphs[:3]))):
        for wrong in (graphs[0], graphs[0].to_networkx(), graphs[0].to_scipy().toarray(), []):
            with pytest.raises((TypeError, ValueError), match=r"list|no graphs|empty"):
                method(wrong)


def test_a_generator_of_graphs_is_read_once(fit, graphs):
    estimator = fit(iter(graphs[:4]), ["a", "a", "b", "b"])
    for method in methods(estimator):
        np.testing.assert_equal(method(iter(graphs)), method(graphs))


def test_attributes_are_never_dropped_by_accident(fit):
    network = nx.path_graph(4)
    nx.set_node_attributes(network, dict(enumerate("CNOC")), "element")
    networks = [copy.deepcopy(network) for _ in range(4)]
    with pytest.raises(ValueError, match="element"):
        fit(networks)
    assert models_of(fit(networks, weight=None))[0].node_label_values_ is None
    estimator = fit(networks, node_labels="element")
    assert models_of(estimator)[0].node_label_values_.tolist() == ["C", "N", "O"]
    with pytest.raises(ValueError, match="element"):
        estimator.match([nx.path_graph(4)])


def test_a_graph_past_the_limit_is_refused(fit, graphs):
    for method in (fit, *methods(fit(graphs[:3]))):
        with pytest.raises(ValueError, match=r"1,?000,?000 nodes.*limit"):
            method([sparse.coo_array((10**6, 10**6))])


def test_a_graph_of_two_thousand_nodes_is_within_the_limit(graphs):
    path = Graph(2000, [(h, h + 1) for h in range(1999)], np.ones(1999))
    assert np.isfinite(GraphModel().fit(graphs).score_samples([path])).all()


def test_a_fit_that_no_machine_could_hold_is_refused(fit):
    # 2,000 x 2,000 model pairs, each with a table of 100,000 labels.
    edges = np.column_stack(np.triu_indices(2000, 1))[:100_000]
    with pytest.raises(ValueError, match=r"2000 nodes.*GiB.*limit"):
        fit([Graph(2000, edges, edge_labels=np.arange(len(edges)))])
