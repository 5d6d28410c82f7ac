"""Write the kept model files and their expected answers: `python -m tests.learner.saved.make`.

Files of a released format version are never written again: they prove that it still opens.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from fastgm import Graph, save
from fastgm.learning.classification.calibration import N_KINDS
from fastgm.learning.classification.exemplars import Exemplars
from fastgm.learning.classification.neighbourhoods import Neighbourhoods
from fastgm.learning.classification.sizes import Sizes
from fastgm.persistence import VERSION
from tests.learner.samples import KINDS, ROLES, attributed, fit, models_of

FOLDER = Path(__file__).parent


def observed(estimator, graphs):
    """Answers that no heuristic decides, given graphs whose best correspondence is obvious."""
    found = {
        "n_nodes": [model.n_nodes_ for model in models_of(estimator)],
        "message_length": [model.message_length_ for model in models_of(estimator)],
        "match": np.concatenate(estimator.match(graphs)),
        "score_samples": estimator.score_samples(graphs),
        "score_against_noise": estimator.score_against_noise(graphs),
    }
    if hasattr(estimator, "predict"):
        found["predict"] = estimator.predict(graphs)
    if (calibration := getattr(estimator, "calibration_", None)) is not None:
        batch = estimator._pack(graphs)
        found["votes"] = calibration.neighbourhoods.votes(batch).ravel()
        found["sizes"] = calibration.sizes.log_densities(batch).ravel()
        none = np.full(len(batch), -1)
        found["overlaps"] = calibration.exemplars.overlaps.closest(batch, none).ravel()
    return {name: np.asarray(values).tolist() for name, values in found.items()}


def as_arguments(graph):
    arrays = {name: getattr(graph, name).tolist() for name in ("edges", *ROLES)}
    return {"n_nodes": graph.n_nodes, **arrays}


def add_every_kind_of_evidence(classifier, groups):
    """Classes this easy need none, but the file must cover the whole format."""
    batch, classes = classifier._pack(groups[0] + groups[1]), np.repeat([0, 1], len(groups[0]))
    classifier.calibration_ = replace(
        classifier.calibration_,
        weights=np.full((2, N_KINDS), 0.02),
        margin=1e3,
        sizes=Sizes.fit(batch, classes),
        neighbourhoods=Neighbourhoods.fit(batch, classes, 2, np.random.default_rng(0))[0],
        exemplars=Exemplars(batch, classes),
    )


def main():
    groups = [attributed(ROLES, 14, 5, seed=seed)[0] for seed in (0, 1)]
    # The graphs are stored too, since NumPy does not promise its random streams.
    record = {"graphs": [as_arguments(graph) for group in groups for graph in group[:2]]}
    graphs = [Graph(**arguments) for arguments in record["graphs"]]
    for kind in KINDS:
        count = 1 if kind == "model" else 2
        estimator = fit(kind, [graph for group in groups[:count] for graph in group])
        if kind == "classifier":
            add_every_kind_of_evidence(estimator, groups)
        save(estimator, FOLDER / f"{kind}-{VERSION}.fastgm")
        record[kind] = observed(estimator, graphs[: 2 * count]) | {"n_graphs": 2 * count}
    (FOLDER / f"expected-{VERSION}.json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main()
