"""Print the tables of docs/accuracy.md: `python -m benchmarks.accuracy [--only PART ...]`."""

import argparse
from functools import cache
from itertools import product

import numpy as np
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split

from benchmarks import datasets, peers
from benchmarks.comparison import print_table
from benchmarks.workloads import planted
from fastgm import GraphClassifier, GraphMixture, GraphModel
from fastgm.datasets import FAMILIES, alignment_f1

_SEEDS = range(5)
_BINS = 10
iam = cache(datasets.iam)


def calibration_error(confidence, right):
    """The expected calibration error of the top class, over bins of equal width."""
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    return np.abs(np.bincount(bins, right - confidence)).sum() / len(right)


def classification(split):
    for name in datasets.IAM:
        yield _classify(name, iam(name, "train"), iam(name, split))
    if split == "test":
        graphs, y = datasets.tu("COIL-DEL")
        parts = train_test_split(graphs, y, test_size=0.2, stratify=y, random_state=0)
        yield _classify("COIL-DEL", parts[::2], parts[1::2], seeds=[0])


def _classify(name, training, test, seeds=_SEEDS):
    runs = []
    for seed in seeds:
        classifier = GraphClassifier(random_state=seed).fit(*training)
        probabilities = classifier.predict_proba(test[0])
        right = classifier.classes_[probabilities.argmax(axis=1)] == test[1]
        runs.append((100 * right.mean(), calibration_error(probabilities.max(axis=1), right)))
    accuracy, error = np.transpose(runs)
    spread = _spread(accuracy, 2) if len(seeds) > 1 else ""
    return name, f"{accuracy[0]:.2f}", spread, f"{error[0]:.3f}"


def molecules(split):
    for name, seed in product(("MUTAG", "PTC_MR"), range(3)):
        graphs, y = datasets.tu(name)
        folds = StratifiedKFold(10, shuffle=True, random_state=seed)
        kernel, svm = peers.optimal_assignment_svm(graphs)
        ours = cross_val_score(GraphClassifier(), graphs, y, cv=folds)
        theirs = cross_val_score(svm, kernel, y, cv=folds)
        yield name, seed, f"{100 * ours.mean():.1f}", f"{100 * theirs.mean():.1f}"


def clustering(split):
    for name in "Letter LOW", "Letter MED", "Letter HIGH", "GREC":
        graphs, y = iam(name, "train" if split == "test" else split)
        mixtures = [GraphMixture(random_state=seed).fit(graphs) for seed in _SEEDS]
        agreement = [adjusted_rand_score(y, mixture.labels_) for mixture in mixtures]
        count = f"{mixtures[0].n_components_} for {len(set(y))} classes"
        yield name, f"{agreement[0]:.3f}", _spread(agreement, 3), count
    for family in "mesh", "dense":
        agreement, right = [], []
        for count, run in product(range(1, 6), range(10)):
            samples = [planted(family, 15, 30, 100 * count + 10 * run + k) for k in range(count)]
            mixture = GraphMixture().fit([graph for sample in samples for graph in sample.graphs])
            agreement.append(adjusted_rand_score(np.repeat(range(count), 30), mixture.labels_))
            right.append(mixture.n_components_ == count)
        count = f"right in {sum(right)} of {len(right)} runs"
        yield f"1 to 5 planted models, {family}", "", _spread(agreement, 3), count


def oddness(split):
    (training, y), (graphs, truth) = iam("GREC", "train"), iam("GREC", split)
    for kind in GraphModel, GraphMixture:
        areas = []
        for normal in np.unique(y):
            model = kind().fit([training[g] for g in np.flatnonzero(y == normal)])
            areas.append(roc_auc_score(truth == normal, model.decision_function(graphs)))
        yield kind.__name__, _spread(areas, 4)


def recovery(split):
    for family in FAMILIES:
        exact, f1 = [], []
        for n_nodes, seed in product((10, 15, 20), range(10)):
            graphs, truth, _ = planted(family, n_nodes, 50, seed)
            model = GraphModel().fit(graphs)
            exact.append(model.n_nodes_ == n_nodes)
            f1.append(alignment_f1(truth, model.correspondences_))
        yield f"Planted {family}", _spread(f1, 3), f"exact in {sum(exact)} of {len(exact)} runs"
    for name, noise in ("CMU House", ()), ("CMU House, 10% dropped and 2 outliers", (0.1, 2)):
        graphs, truth = datasets.cmu_house(1, *noise)
        model = GraphModel().fit(graphs)
        f1 = alignment_f1(truth, model.correspondences_)
        yield name, f"{f1:.3f}", f"{model.n_nodes_} nodes for 30 landmarks"


def _spread(values, digits):
    return f"{np.mean(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


_COLUMNS = {
    classification: ("Data", "Accuracy, %", "Over five seeds", "Calibration error"),
    molecules: ("Data", "Seed of the folds", "fastgm, %", "WL-OA with an SVM, %"),
    clustering: ("Data", "Adjusted Rand index", "Over all runs", "Components"),
    oddness: ("Estimator", "Area under the ROC curve, over the classes"),
    recovery: ("Data", "Alignment F1", "Model size"),
}


def main():
    parts = {part.__name__: part for part in _COLUMNS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, metavar="PART")
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    arguments = parser.parse_args()
    for name in arguments.only:
        print_table(name.capitalize(), _COLUMNS[parts[name]], parts[name](arguments.split))


if __name__ == "__main__":
    main()
