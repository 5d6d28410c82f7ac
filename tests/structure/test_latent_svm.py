import pickle

import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

from benchmarks import tvhi
from benchmarks.structure_workloads import edge_f1, edge_set, interacting_pairs
from fastgm import Graph
from fastgm import structure as st
from fastgm.structure.scenes import checked_scenes, starting_graphs

SCENES, LABELS, EDGES = interacting_pairs(150)
TEST_SCENES, TEST_LABELS, TEST_EDGES = interacting_pairs(300, seed=1)


def graphs_of(edge_lists):
    return [Graph(6, edges) for edges in edge_lists]


@pytest.fixture(scope="module")
def edgeless_accuracy():
    return st.LatentGraphSVM(max_degree=0).fit(SCENES, LABELS).score(TEST_SCENES, TEST_LABELS)


@pytest.fixture(scope="module")
def model():
    return st.LatentGraphSVM(max_degree=1).fit(SCENES, LABELS)


@pytest.mark.parametrize("inference", ["exact", "alternating"])
def test_latent_graphs_beat_no_edges(inference, edgeless_accuracy):
    latent = st.LatentGraphSVM(inference=inference).fit(SCENES, LABELS)
    assert latent.score(TEST_SCENES, TEST_LABELS) >= edgeless_accuracy + 0.05


def test_finds_the_pairs(model):
    graphs = model.predict_graphs(TEST_SCENES)
    assert np.mean(list(map(edge_f1, (graph.edges for graph in graphs), TEST_EDGES))) > 0.85
    np.testing.assert_array_equal([g.node_labels for g in graphs], model.predict(TEST_SCENES))


def test_given_graphs_are_fixed(edgeless_accuracy):
    fixed = st.LatentGraphSVM().fit(SCENES, LABELS, graphs_of(EDGES))
    assert fixed.score(TEST_SCENES, TEST_LABELS, graphs_of(TEST_EDGES)) >= edgeless_accuracy + 0.1
    by_edges = [nx.Graph(edges.tolist()) for edges in EDGES]
    np.testing.assert_array_equal(
        fixed.predict(SCENES, by_edges), fixed.predict(SCENES, graphs_of(EDGES))
    )
    with pytest.warns(UserWarning, match="fitted on given graphs"):
        fixed.predict(TEST_SCENES[:1])


def test_without_edges_it_is_the_multiclass_svm():
    model = st.LatentGraphSVM(C=0.1, max_degree=0, tol=1e-6).fit(SCENES, LABELS)
    X = scale(np.concatenate([nodes for nodes, _ in SCENES]))
    peer = LinearSVC(C=0.1, multi_class="crammer_singer", tol=1e-6, max_iter=10**5, random_state=0)
    peer.fit(X, np.concatenate(LABELS))
    expected = np.column_stack((peer.coef_, peer.intercept_))
    np.testing.assert_allclose(model.node_coef_, expected, atol=0.01)


def test_the_objective_follows_the_documented_score(model):
    nodes = scale(np.concatenate([nodes for nodes, _ in SCENES])).reshape(150, 6, 3)
    pairs = np.array([pairs for _, pairs in SCENES])
    distinct = pairs[:, ~np.eye(6, dtype=bool)]
    pairs = (pairs - distinct.mean(axis=(0, 1))) / distinct.std(axis=(0, 1))
    total = (np.square(model.node_coef_).sum() + np.square(model.pair_coef_).sum()) / 2
    for x, pair_x, labels in zip(nodes, pairs, LABELS, strict=True):
        unary = np.insert(x, 3, 1, axis=1) @ model.node_coef_.T
        one_way = np.einsum("ije,abe->ijab", np.insert(pair_x, 2, 1, axis=2), model.pair_coef_)
        pairwise, true = one_way + one_way.transpose(1, 0, 3, 2), np.eye(3, dtype=bool)[labels]
        total += st.joint_map(unary + ~true, pairwise, 1).score
        total -= st.joint_map(np.where(true, unary, -np.inf), pairwise, 1).score
    assert model.objective_ == pytest.approx(total)


def test_training_starts_from_the_distance_mst():
    scenes = checked_scenes((nodes, np.insert(pairs, 2, 1, axis=2)) for nodes, pairs in SCENES)
    for edges, (_, pairs) in zip(starting_graphs(scenes, LABELS, None), SCENES, strict=True):
        assert edge_set(edges) == edge_set(np.argwhere(minimum_spanning_tree(pairs[..., 1])))
    assert (
        max(np.bincount(edges.ravel()).max() for edges in starting_graphs(scenes, LABELS, 2)) == 2
    )


def test_node_order_and_units_do_not_matter(model):
    order = np.array([3, 0, 5, 1, 4, 2])
    shuffled = [(nodes[order], pairs[order][:, order]) for nodes, pairs in TEST_SCENES]
    np.testing.assert_array_equal(
        model.predict(shuffled), np.array(model.predict(TEST_SCENES))[:, order]
    )
    rescaled = [(nodes * 1024, pairs / 1024) for nodes, pairs in SCENES]
    refitted = st.LatentGraphSVM(max_degree=1).fit(rescaled, LABELS)
    np.testing.assert_allclose(refitted.pair_coef_, model.pair_coef_)


@pytest.mark.parametrize("options", [{}, {"inference": "lp"}, {"max_degree": None}])
def test_scenes_of_any_size_and_named_classes(options):
    sizes = [0, 1, 2, 3, 4, 2]
    scenes = [(x[:n], pairs[:n, :n]) for (x, pairs), n in zip(SCENES, sizes, strict=False)]
    names = [np.array(["talk", "hug", "wave"])[y[:n]] for y, n in zip(LABELS, sizes, strict=False)]
    model = pickle.loads(pickle.dumps(st.LatentGraphSVM(C=10, **options).fit(scenes, names)))
    assert list(map(len, model.predict(scenes))) == sizes
    assert model.score(scenes, names) > 0.8


def test_balanced_weights_rescue_a_rare_class():
    labels = np.arange(400)[:, None] < 40
    features = labels + np.random.default_rng(0).normal(size=labels.shape)
    scenes = [(x[None], np.zeros((1, 1, 0))) for x in features]
    plain, balanced = (
        st.LatentGraphSVM(class_weight=weights).fit(scenes, labels).score(scenes[:40], labels[:40])
        for weights in (None, "balanced")
    )
    assert plain < 0.2 < 0.5 < balanced


def test_works_in_cross_validation():
    assert cross_val_score(st.LatentGraphSVM(max_degree=0), SCENES, LABELS, cv=2).min() > 0.6


def test_refuses(model):
    (nodes, pairs), labels = SCENES[0], LABELS[0]
    for arguments, message in [
        (([], []), "nothing to learn"),
        (([nodes], [labels]), "must be a pair"),
        (([(nodes, pairs[1:])], [labels]), "Scene 0 has features of shapes"),
        (([(nodes, pairs * np.nan)], [labels]), r"pair features\[0, 1, 0\] is nan"),
        (([(nodes, pairs)], [labels[1:]]), "one label a node"),
        (([(nodes, pairs)], [labels + 0.5]), "labels of scene 0"),
        (([(nodes, pairs)], [labels] * 2), "labels has 2 entries"),
        (([(nodes, pairs)], [labels], [Graph(2, [])]), "its graph has 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            st.LatentGraphSVM().fit(*arguments)
    for options in {"C": 0}, {"max_degree": -1}, {"inference": "greedy"}:
        with pytest.raises(ValueError, match=f"{next(iter(options))}="):
            st.LatentGraphSVM(**options).fit(SCENES, LABELS)
    with pytest.raises(ValueError, match="same features"):
        model.predict([(nodes[:, 1:], pairs)])
    with pytest.raises(NotFittedError):
        st.LatentGraphSVM().predict(SCENES)
    with pytest.warns(ConvergenceWarning):
        st.LatentGraphSVM(max_iter=1).fit(SCENES, LABELS)


def test_tvhi_pairs_are_found_by_person_id():
    (frame,) = tvhi.parse_video(
        "#num_frames: 1\n#frame: 0  #num_bbxs: 3  #interacting: 2 - 5\n"
        "0 0 0 10 no_interaction backwards\n"
        "2 40 0 10 hug profile_right\n"
        "5 50 0 10 hug profile_left\n"
    )
    assert (frame.pair, frame.actions) == ({1, 2}, ["no_interaction", "hug", "hug"])
    distance, *_, both_facing = frame.scene[1][1, 2]
    assert (distance, both_facing) == (1, 1)
