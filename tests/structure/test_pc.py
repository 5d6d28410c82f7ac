from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest

from benchmarks.structure_workloads import alarm, edge_set
from fastgm import structure as st


def network_sample(parents, n_rows, seed):
    """Each column is 1 more often the more of its parents are."""
    rng = np.random.default_rng(seed)
    Y = np.zeros((n_rows, len(parents)), int)
    for child, family in enumerate(parents):
        Y[:, child] = (2 * Y[:, family] - 1).sum(axis=1) + rng.logistic(size=n_rows) > 0
    return Y


def random_sample(seed):
    rng = np.random.default_rng(seed)
    return network_sample([np.flatnonzero(rng.random(i) < 0.5) for i in range(8)], 600, seed)


def naive_pc_stable(Y, alpha, test):
    nodes = range(Y.shape[1])
    edges = set(map(frozenset, combinations(nodes, 2)))
    for size in nodes:
        edges -= {
            frozenset((i, j))
            for i, j in permutations(nodes, 2)
            if {i, j} in edges
            for given in combinations([k for k in nodes if k != j and {i, k} in edges], size)
            if st.independence_test(Y, i, j, given, test).pvalue > alpha
        }
    return edges


@pytest.mark.parametrize("test", ["g", "chi2"])
@pytest.mark.parametrize("seed", range(4))
def test_equals_the_textbook_algorithm(test, seed):
    Y = random_sample(seed)
    skeleton = st.pc_skeleton(Y, 0.05, test)
    assert edge_set(skeleton.graph.edges) == naive_pc_stable(Y, 0.05, test)
    assert len(skeleton.separating_sets) + skeleton.graph.n_edges == 28
    for (i, j), given in skeleton.separating_sets.items():
        assert st.independence_test(Y, i, j, given, test).pvalue > 0.05
        assert skeleton.separating_sets[j, i] == given


@pytest.mark.parametrize("seed", range(6))
def test_column_order_does_not_matter(seed):
    frame = pd.DataFrame(random_sample(seed), columns=list("abcdefgh"))
    first, second = st.pc_skeleton(frame), st.pc_skeleton(frame[list("gcahfbed")])
    for one, other in (first.graph, second.graph), (first.moral_graph(), second.moral_graph()):
        assert one.to_networkx().adj == other.to_networkx().adj


def test_the_moral_graph_marries_only_parents():
    skeleton = st.pc_skeleton(network_sample([[], [], [0, 1], [2], [3]], 5000, 0))
    arcs = edge_set([(0, 2), (1, 2), (2, 3), (3, 4)])
    assert edge_set(skeleton.graph.edges) == arcs
    assert edge_set(skeleton.moral_graph().edges) == arcs | {frozenset((0, 1))}
    assert (skeleton.separating_sets[0, 1], skeleton.separating_sets[4, 2]) == ((), (3,))
    assert (0, 2) not in skeleton.separating_sets


def test_a_constant_column_is_an_isolated_node():
    Y = network_sample([[], [0]], 500, 0)
    graph = st.pc_skeleton(np.column_stack((Y, np.ones(500)))).graph
    assert (graph.n_nodes, graph.edges.tolist()) == (3, [[0, 1]])


def test_missing_cells_and_a_limit_on_the_sets():
    Y = network_sample([[], [0], [1]], 4000, 0).astype(float)
    Y[np.random.default_rng(1).random(Y.shape) < 0.2] = np.nan
    assert st.pc_skeleton(Y, missing="pairwise").graph.edges.tolist() == [[0, 1], [1, 2]]
    assert st.pc_skeleton(Y, missing="pairwise", max_given=0).graph.n_edges == 3


def test_alarm(data):
    data("structure/alarm.zip")
    Y, arcs = alarm()
    found = edge_set(st.pc_skeleton(Y).graph.edges)
    assert len(found) == 43
    assert found <= edge_set(arcs)


def test_equals_causal_learn():
    pytest.importorskip("causallearn")
    from benchmarks.structure_peers import causal_learn_skeleton

    Y = random_sample(9)
    assert edge_set(st.pc_skeleton(Y).graph.edges) == edge_set(causal_learn_skeleton(Y))


@pytest.mark.parametrize("options", [{"alpha": 0}, {"alpha": 5}, {"test": "z"}, {"max_given": -1}])
def test_refuses(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))}="):
        st.pc_skeleton([[0, 1]], **options)
