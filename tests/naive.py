"""The paper's formulas, transcribed without regard for speed, from public attributes alone."""

import math
from itertools import combinations, permutations

import numpy as np

from fastgm import Graph, GraphModel


def normal(x, mean, variance):
    return float(
        np.prod(np.exp(-((x - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance))
    )


def theta(model, graph, i, j, h, k):
    """The paper's Theta for two different model nodes and two different graph nodes."""
    return _pair(graph, h, k, model.edge_prob_[i, j], model.weight_mean_, model.weight_var_, (i, j))


def theta_bar(model, graph, h, k):
    means, variances = model.external_weight_mean_, model.external_weight_var_
    return _pair(graph, h, k, model.external_edge_prob_, means, variances, ())


def _pair(graph, h, k, probability, means, variances, cell):
    rows = [row for row, edge in enumerate(graph.edges.tolist()) if set(edge) == {h, k}]
    if not rows:
        return 1 - probability
    if means is None:
        return probability
    mean, variance = np.asarray(means)[cell], np.asarray(variances)[cell]
    return probability * normal(graph.weights[rows[0]], mean, variance)


def log_likelihood(model, graph, place):
    factors = [1 - model.external_prob_]
    factors += [p if i in list(place) else 1 - p for i, p in enumerate(model.node_prob_)]
    factors += [model.external_prob_ for i in place if i < 0]
    for h, k in combinations(range(graph.n_nodes), 2):
        i, j = place[h], place[k]
        external = i < 0 or j < 0
        factors.append(
            theta_bar(model, graph, h, k) if external else theta(model, graph, i, j, h, k)
        )
    return sum(math.log(factor) for factor in factors)


def log_orders(place):
    """log(k! / m!)."""
    return math.log(math.factorial(sum(i < 0 for i in place)) / math.factorial(len(place)))


def score(model, graph, place):
    return log_likelihood(model, graph, place) + log_orders(place)


def correspondences(m, n):
    for size in range(min(m, n) + 1):
        for nodes in combinations(range(m), size):
            for targets in permutations(range(n), size):
                place = np.full(m, -1)
                place[list(nodes)] = targets
                yield place


def best_score(model, graph):
    """Brute force, over tables of the factors so that six nodes stay quick."""
    m, n = graph.n_nodes, model.n_nodes_
    places = np.array(list(correspondences(m, n))).reshape(-1, m) if m else np.empty((1, 0), int)
    node = np.append(model.node_prob_ / (1 - model.node_prob_), model.external_prob_)
    total = np.log(node)[places].sum(axis=1)
    total += np.array([math.lgamma(k + 1) for k in range(m + 1)])[(places < 0).sum(axis=1)]
    for h, k in combinations(range(m), 2):
        table = np.full((n + 1, n + 1), theta_bar(model, graph, h, k))
        for i, j in combinations(range(n), 2):
            table[i, j] = table[j, i] = theta(model, graph, i, j, h, k)
        total += np.log(table + 1e-300)[places[:, h], places[:, k]]
    return score(model, graph, places[total.argmax()])


def log_energy(model, graph, matched, absent):
    """Equation (1), divided through by Theta-bar."""
    m, n = matched.shape
    total = log_likelihood(model, graph, np.full(m, -1))
    for i, p in enumerate(model.node_prob_):
        total += math.log(absent[i] + matched[:, i].sum() * p / (1 - p) / model.external_prob_)
    present = matched.sum(axis=0)
    for i, j in combinations(range(n), 2):
        z = absent[i] * absent[j] + absent[i] * present[j] + present[i] * absent[j]
        for h, k in permutations(range(m), 2):
            ratio = theta(model, graph, i, j, h, k) / theta_bar(model, graph, h, k)
            z += matched[h, i] * ratio * matched[k, j]
        total += math.log(z)
    return total


def first_message_length(model, graphs):
    """The paper's I_1, for one weight, with the corrected D."""
    d = 3 * math.comb(model.n_nodes_, 2) + model.n_nodes_ + 1
    pairs = zip(graphs, model.correspondences_, strict=True)
    fit = sum(log_likelihood(model, graph, place) for graph, place in pairs)
    return d / 2 * math.log(len(graphs) / (2 * math.pi)) + math.log(math.pi * d) / 2 - 1 - fit


def random_model(rng, n, weighted=True, **options):
    def symmetric(low, high):
        upper = np.triu(rng.uniform(low, high, (n, n)), 1)
        return upper + upper.T

    weights = (symmetric(1, 3), symmetric(0.02, 0.5)) if weighted else ()
    return GraphModel.from_parameters(
        rng.uniform(0.1, 0.95, n),
        symmetric(0.03, 0.97),
        *weights,
        external_prob=rng.uniform(0.1, 0.6),
        **options,
    )


def random_graph(rng, m, weighted=True, density=0.5):
    edges = [pair for pair in combinations(range(m), 2) if rng.random() < density]
    return Graph(m, edges, rng.uniform(1, 3, len(edges)) if weighted else None)


def random_correspondence(rng, m, n):
    return rng.permutation([*range(n), *[-1] * max(m - n, m // 2)])[:m].astype(int)


def shuffled(graph, rng):
    """The same graph with its nodes and edges in another order, and each new node's old number."""
    old, rows = rng.permutation(graph.n_nodes), rng.permutation(graph.n_edges)
    order = {"weights": rows, "edge_labels": rows, "node_features": old, "node_labels": old}
    attributes = {role: getattr(graph, role)[order[role]] for role in graph.attribute_names}
    return Graph(graph.n_nodes, old.argsort()[graph.edges[rows]], **attributes), old
