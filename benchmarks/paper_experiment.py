"""Torsello and Dowe's shape experiment, from the pictures: python -m benchmarks.paper_experiment

The paper does not name its 72 shapes. `six_classes` is a look-alike with the same classes and
counts, from Sebastian, Klein and Kimia (TPAMI 2004), as is `kimia216`; PNGs by Burger and Burge.
"""

import argparse
import zipfile
from functools import partial
from pathlib import PurePosixPath

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment
from skimage import transform

from benchmarks.data import data_path
from fastgm import GraphClassifier
from fastgm.shapes import shock_graph

SEEDS = range(10)
TRAINING_SHAPES = 6  # a class


def read_shapes(name):
    """The masks of a data set, and their classes."""
    with zipfile.ZipFile(data_path(f"shapes/{name}.zip")) as archive:
        files = sorted(file for file in archive.namelist() if file.endswith(".png"))
        masks = [np.asarray(Image.open(archive.open(file)).convert("L")) < 128 for file in files]
    return masks, np.array([PurePosixPath(file).parent.name for file in files])


def shock_graphs(masks, features="all"):
    return np.array([shock_graph(mask, features=features) for mask in masks])


def training_split(y, seed):
    """True for the shapes that are trained on."""
    rng = np.random.default_rng(seed)
    chosen = [rng.permutation(np.flatnonzero(y == name))[:TRAINING_SHAPES] for name in np.unique(y)]
    return np.isin(np.arange(len(y)), chosen)


def graduated_similarities(graphs):
    """Every pair's edge agreement under Gold and Rangarajan's graduated assignment, up to 1."""
    n_nodes = max(graph.n_nodes for graph in graphs)
    n_edges = np.array([graph.n_edges for graph in graphs])
    longest = max(graph.weights.max(initial=0) for graph in graphs)
    # Graphs are padded to one size, with each edge as two arcs.
    lengths = np.zeros((len(graphs), 2 * n_edges.max()))
    tails, heads = np.zeros((2, *lengths.shape, n_nodes))
    for index, graph in enumerate(graphs):
        arcs = np.arange(2 * graph.n_edges)
        lengths[index, arcs] = np.repeat(graph.weights, 2) / longest
        tails[index, arcs, graph.edges.ravel()] = 1
        heads[index, arcs, graph.edges[:, ::-1].ravel()] = 1
    is_node = np.arange(n_nodes) < np.array([[graph.n_nodes] for graph in graphs])

    def support(match, one):
        agreement = 1 - 3 * np.abs(lengths[one, :, None] - lengths[:, None])
        return tails[one].T @ (agreement * (heads[one] @ match @ heads.mT)) @ tails

    similarities = []
    for one in range(len(graphs)):
        allowed = is_node[one, :, None] & is_node[:, None]
        # The noise breaks the ties between symmetric branches.
        match = allowed * np.random.default_rng(one).uniform(1, 1.01, allowed.shape)
        for beta in np.geomspace(0.5, 10, 42).repeat(4):
            match = allowed * np.exp(beta * support(match, one))
            rows, columns = np.ones((2, len(graphs), n_nodes, 1))
            for _ in range(30):  # Sinkhorn; the 1 is the slack entry
                rows = 1 / (match @ columns + 1)
                columns = 1 / (match.mT @ rows + 1)
            match *= rows * columns.mT
        match = np.array([harden(soft) for soft in match]) * allowed
        score = (match * support(match, one)).sum(axis=(1, 2)) / 2
        similarities.append(score / np.maximum(n_edges, n_edges[one]).clip(1))
    return np.array(similarities)


def harden(soft):
    hard = np.zeros_like(soft)
    hard[linear_sum_assignment(soft, maximize=True)] = 1
    return hard


def by_neighbour(similarities, y, training):
    """Each shape's class by its most similar training shape, other than itself."""
    candidates = training & ~np.eye(len(y), dtype=bool)
    return y[np.where(candidates, similarities, -np.inf).argmax(axis=1)]


def by_model(graphs, y, training, **options):
    return GraphClassifier(**options).fit(graphs[training], y[training]).predict(graphs)


def errors(predict, y):
    """Error rates: trained and tested on all; trained on a split, tested on all; on the rest."""
    splits = np.array([training_split(y, seed) for seed in SEEDS])
    wrong = np.array([predict(training) != y for training in splits])
    return np.mean(predict(np.ones(len(y), bool)) != y), wrong.mean(), wrong[~splits].mean()


def methods(masks, y):
    full, lengths = shock_graphs(masks), shock_graphs(masks, "length")
    paper = {"prior": "jeffreys", "matcher": "graduated", "n_components": 1}
    return {
        "The paper's method, lengths only": partial(by_model, lengths, y, **paper),
        "Nearest neighbour, lengths only": partial(
            by_neighbour, graduated_similarities(lengths), y
        ),
        "Defaults, lengths only": partial(by_model, lengths, y),
        "Defaults": partial(by_model, full, y),
    }


def turn_and_scale(mask, rng):
    """At any angle and 0.7 to 3 times the size, each step interpolated linearly."""
    turned = transform.rotate(np.pad(mask, 2).astype(float), rng.uniform(0, 360), resize=True)
    scale = np.exp(rng.uniform(np.log(0.7), np.log(3)))
    return transform.rescale(turned, scale, anti_aliasing=False) > 0.5


def unchanged_share(masks, y):
    """How often a turned and scaled copy gets the class that its original gets."""
    graphs, same = shock_graphs(masks), []
    for seed in SEEDS:
        training, rng = training_split(y, seed), np.random.default_rng(seed)
        classifier = GraphClassifier().fit(graphs[training], y[training])
        copies = shock_graphs([turn_and_scale(mask, rng) for mask in masks])
        same.append(classifier.predict(copies) == classifier.predict(graphs))
    return np.mean(same)


def draw_figure_3(masks, y, path):
    import matplotlib.pyplot as plt

    from fastgm import plot

    graphs = shock_graphs(masks, "length")
    figure, axes = plt.subplots(2, figsize=(8, 5), layout="constrained")
    for ax, training in zip(axes, (np.ones(len(y), bool), training_split(y, 0)), strict=True):
        classifier = GraphClassifier().fit(graphs[training], y[training])
        plot.class_probabilities(classifier.predict_proba(graphs), classifier.classes_, y, ax=ax)
        ax.set_title(f"Lengths only, trained on {training.sum()} of {len(y)} shapes")
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", metavar="PATH", help="also draw the paper's Figure 3")
    figure = parser.parse_args().figure
    try:
        (masks, y), (more_masks, more_y) = read_shapes("six_classes"), read_shapes("kimia216")
    except NotImplementedError as absent:
        parser.error(str(absent))

    print("| Error on six_classes | Train 72, test 72 | Train 36, test 72 | Held-out 36 |")
    print("|---|---|---|---|")
    for name, predict in methods(masks, y).items():
        print(f"| {name} |", *(f"{error:.1%} |" for error in errors(predict, y)), flush=True)
    print(f"\nClass unchanged by rotation and scale: {unchanged_share(masks, y):.1%}")
    *_, held_out = errors(partial(by_model, shock_graphs(more_masks), more_y), more_y)
    print(f"Held-out accuracy on kimia216: {1 - held_out:.1%}")
    if figure:
        draw_figure_3(masks, y, figure)


if __name__ == "__main__":
    main()
