"""A fitted model's attributes, its table of graphs, and its explanations."""

from itertools import combinations

import numpy as np
import pytest

from fastgm import Graph, GraphModel
from fastgm.datasets import alignment_f1, make_planted
from tests.learner.samples import (
    KINDS,
    MATCHERS,
    MIXES,
    PRIORS,
    ROLES,
    assert_sound,
    attributed,
    attributed_classes,
    changed,
    fit,
    mix_name,
)


@pytest.mark.parametrize("matcher", MATCHERS)
@pytest.mark.parametrize("roles", MIXES, ids=mix_name)
def test_any_mix_of_attributes_is_learned(roles, matcher):
    graphs, truth = attributed(roles, 40, n_nodes=9)
    model = GraphModel(matcher=matcher).fit(graphs)
    # The stray node recurs, and may pay for itself. Bare structure leaves more in doubt.
    assert 9 <= model.n_nodes_ <= (10 if roles else 12)
    assert alignment_f1(truth, model.correspondences_) > (0.95 if roles else 0.6)
    readouts = model.weight_mean_, model.node_feature_mean_
    readouts += model.node_label_prob_, model.edge_label_prob_
    assert [value is not None for value in readouts] == [role in roles for role in ROLES]
    drawn, _ = model.sample(5, random_state=0)
    assert all(set(graph.attribute_names) == set(roles) for graph in drawn)
    assert_sound(model, drawn)


def test_the_shapes_of_several_columns():
    model = GraphModel(7).fit(attributed(ROLES, columns=2)[0])
    assert model.weight_mean_.shape == model.weight_var_.shape == (7, 7, 2)
    assert model.node_feature_mean_.shape == model.node_feature_var_.shape == (7, 2)
    for cells, tables, labels in (
        ((7,), model.node_label_prob_, model.node_label_values_),
        ((7, 7), model.edge_label_prob_, model.edge_label_values_),
    ):
        assert [table.shape for table in tables] == [(*cells, len(known) + 1) for known in labels]
        np.testing.assert_allclose([table.sum(axis=-1) for table in tables], 1)


@pytest.mark.parametrize("n_nodes", [0, 1, 5, 30])
def test_an_integer_fixes_the_size(n_nodes):
    graphs = make_planted("mesh", 8, 15, random_state=0).graphs
    model = GraphModel(n_nodes).fit(graphs)
    assert model.n_nodes_ == n_nodes
    assert model.transform(graphs).shape == (15, len(model.get_feature_names_out()))
    assert_sound(model, graphs)


def test_the_papers_prior_allows_no_model_larger_than_the_graphs():
    with pytest.raises(ValueError, match=r"n_nodes=30.*largest graph"):
        GraphModel(30, prior="jeffreys").fit(make_planted("mesh", 8, 15, random_state=0).graphs)


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("roles", [(), ("weights",), ROLES], ids=mix_name)
def test_each_column_of_transform_holds_what_its_name_says(roles, columns):
    graphs, _ = attributed(roles, columns=columns)
    model = GraphModel(6).fit(graphs)
    names = model.get_feature_names_out().tolist()
    presence = [f"node_{i}" for i in range(6)]
    presence += [f"edge_{i}_{j}" for i, j in combinations(range(6), 2)]
    assert names[:21] == presence
    for graph, place, row in zip(graphs, model.match(graphs), model.transform(graphs), strict=True):
        expected = dict.fromkeys(names, np.nan) | dict.fromkeys(presence, 0)
        for role, cells in (
            ("node_features", [f"node_{i}" for i in place]),
            ("weights", [f"edge_{i}_{j}" for i, j in np.sort(place[graph.edges])]),
        ):
            for index, cell in enumerate(cells):
                if "-1" not in cell:
                    expected[cell] = 1
                    for column, name in enumerate(graph.attribute_names.get(role, ())):
                        expected[f"{cell}_{name}"] = np.ravel(getattr(graph, role)[index])[column]
        np.testing.assert_array_equal(row, list(expected.values()))


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("roles", MIXES, ids=mix_name)
def test_an_explanations_parts_add_up_to_the_score(roles, prior):
    model = GraphModel(prior=prior).fit(attributed(roles)[0])
    graphs = [*attributed(roles, 3)[0], *attributed(roles, 3, 11, seed=1)[0], Graph(0, [])]
    for graph, score in zip(graphs, model.score_samples(graphs), strict=True):
        explanation = model.explain(graph)
        assert explanation.score == pytest.approx(score, abs=1e-8)
        assert sum(part.cost for part in explanation.parts) == pytest.approx(-score, abs=1e-8)
        np.testing.assert_array_equal(explanation.correspondence, model.match([graph])[0])


@pytest.mark.parametrize("fault", ["edge attributes", "missing edge", "missing node", "external"])
def test_an_explanation_leads_with_the_fault(fault):
    edges = list(combinations(range(5), 2))
    mean = np.add.outer(2.0 ** np.arange(5), 2.0 ** np.arange(5))
    model = GraphModel.from_parameters([0.99] * 5, 0.99, mean, 0.01, external_prob=0.01)
    n_nodes = {"missing node": 4, "external": 6}.get(fault, 5)
    edges = [(h, k) for h, k in edges[fault == "missing edge" :] if k < n_nodes]
    weights = np.array([mean[edge] for edge in edges])
    weights[0] += 0.3 * (fault == "edge attributes")
    explanation = model.explain(Graph(n_nodes, edges, weights, node_names="abcdef"[:n_nodes]))
    expected = {
        "missing node": ("missing node", (), (4,)),
        "external": ("external node", ("f",), (-1,)),
    }.get(fault, (fault, ("a", "b"), (0, 1)))
    if fault == "external":  # its lack of edges in a clique is as surprising as the node
        assert expected in [part[:3] for part in explanation.parts[:6]]
    else:
        assert explanation.parts[0][:3] == expected
    assert expected[0] in str(explanation)


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_graph_that_lacks_a_fitted_attribute_is_refused(kind, role):
    graphs = attributed_classes(ROLES, 4)
    lacking = changed(graphs[0], **{role: None})
    with pytest.raises(ValueError, match=rf"1 lacks the {role}"):
        fit(kind, graphs).score_samples([graphs[0], lacking])
    with pytest.raises(ValueError, match=rf"8 lacks the {role}"):
        fit(kind, [*graphs, lacking])


@pytest.mark.parametrize(
    "option",
    [{"prior": "flat"}, {"matcher": "faq"}, {"n_jobs": 0}, {"n_nodes": -1}, {"n_nodes": 2.5}],
    ids=str,
)
@pytest.mark.parametrize("kind", KINDS)
def test_a_wrong_option_is_named(kind, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        fit(kind, attributed_classes((), 2), **option)
