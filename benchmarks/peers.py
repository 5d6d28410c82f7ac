"""The learner's peers. Each function builds the cost structure and returns the call to time."""

from itertools import combinations

import numpy as np
from scipy.optimize import quadratic_assignment
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC


def fusion_moves(model, graph):
    """pylibmgm's `solve_gm`, given the model's own U and Q."""
    import pylibmgm

    terms, packed = model.parameters_.terms, model.parameters_.encoding.pack([graph]).packed
    m, n = graph.n_nodes, model.n_nodes_
    unary = packed.nodes.value @ terms.node
    pairwise = np.tile(terms.gap[:, :n], (m, m, 1, 1))
    linked = np.tensordot(packed.edges.value, terms.edge[..., :n], 1)
    pairwise[tuple(np.sort(graph.edges).T)] += linked
    problem = pylibmgm.GmModel(pylibmgm.Graph(0, m), pylibmgm.Graph(1, n))
    for h, i in np.ndindex(m, n):
        problem.add_assignment(h, i, -unary[h, i])
    for h, k in combinations(range(m), 2):
        for i, row in enumerate(pairwise[h, k].tolist()):
            for j, gain in enumerate(row):
                if i != j:
                    problem.add_edge(h * n + i, k * n + j, -gain)
    return lambda: np.array(pylibmgm.solver.solve_gm(problem).labeling())


def faq(model, graph):
    """SciPy's FAQ on padded weight matrices."""
    m, n = graph.n_nodes, model.n_nodes_
    observed, expected = np.zeros((2, max(m, n), max(m, n)))
    observed[:m, :m] = graph.to_scipy().toarray()
    expected[:n, :n] = model.edge_prob_ * model.weight_mean_

    def solve():
        place = quadratic_assignment(observed, expected, options={"maximize": True}).col_ind[:m]
        return np.where(place < n, place, -1)

    return solve


def multi_graph_matching(graphs):
    """pylibmgm's `solve_mgm`, with a Gaussian affinity between edges."""
    import pylibmgm

    width = np.concatenate([graph.weights for graph in graphs]).mean() / 5
    problem = pylibmgm.MgmModel()
    for (a, first), (b, second) in combinations(enumerate(graphs), 2):
        m, n = first.n_nodes, second.n_nodes
        pair = pylibmgm.GmModel(pylibmgm.Graph(a, m), pylibmgm.Graph(b, n))
        for h, i in np.ndindex(m, n):
            pair.add_assignment(h, i, 0.0)
        costs = -np.exp(-0.5 * (np.subtract.outer(first.weights, second.weights) / width) ** 2)
        for (h, k), row in zip(first.edges.tolist(), costs.tolist(), strict=True):
            for (i, j), cost in zip(second.edges.tolist(), row, strict=True):
                pair.add_edge(h * n + i, k * n + j, cost)
                pair.add_edge(h * n + j, k * n + i, cost)
        problem.add_model(pair)

    def solve():
        places = [np.full(graph.n_nodes, -1) for graph in graphs]
        for number, clique in enumerate(pylibmgm.solver.solve_mgm(problem).cliques()):
            for graph, node in clique.items():
                places[graph][node] = number
        return places

    return solve


def barycenter(graphs, n_nodes):
    """POT's Gromov-Wasserstein barycenter, which is told the size.

    With its default of 1,000 steps it takes a hundred times as long, for much the same answer.
    """
    import ot

    matrices = [graph.to_scipy().toarray() for graph in graphs]

    def solve():
        _, log = ot.gromov.gromov_barycenters(
            n_nodes, matrices, max_iter=10, tol=1e-4, log=True, random_state=0
        )
        return [coupling.argmax(axis=0) for coupling in log["T"]]

    return solve


def fused_nearest_neighbour(graphs, classes):
    """1-NN on POT's fused Gromov-Wasserstein distance, over standardised node features."""
    import ot

    features = np.concatenate([graph.node_features for graph in graphs])
    centre, scale = features.mean(axis=0), features.std(axis=0)

    def describe(graph):
        return graph.to_scipy().toarray(), (graph.node_features - centre) / scale

    known = [describe(graph) for graph in graphs]

    def predict(graph):
        structure, points = describe(graph)
        distances = [
            ot.gromov.fused_gromov_wasserstein2(ot.dist(points, others), structure, matrix)
            for matrix, others in known
        ]
        return classes[int(np.argmin(distances))]

    return predict


def optimal_assignment_svm(graphs):
    """GraKeL's Weisfeiler-Lehman optimal-assignment kernel, and an SVM that tunes its own C."""
    from grakel.kernels import WeisfeilerLehmanOptimalAssignment

    described = [
        [graph.to_scipy().toarray(), dict(enumerate(graph.node_labels.tolist()))]
        for graph in graphs
    ]
    kernel = WeisfeilerLehmanOptimalAssignment(n_iter=5, normalize=True).fit_transform(described)
    return kernel, GridSearchCV(SVC(kernel="precomputed"), {"C": np.logspace(-2, 3, 6)})
