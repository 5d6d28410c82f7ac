"""Fitted estimators as nested dictionaries of arrays and plain values, and back.

The kernels do not check bounds, so every array that reaches them is checked on the way in.
"""

from numbers import Integral
from typing import Any

import numpy as np

from fastgm.classifier import GraphClassifier
from fastgm.estimator import GraphEstimator
from fastgm.graph import REAL_ROLES
from fastgm.kernels.arrays import Elements, Packed
from fastgm.learning.attributes import Attributes
from fastgm.learning.batch import Batch, Encoding
from fastgm.learning.classification.calibration import Calibration
from fastgm.learning.classification.exemplars import Exemplars
from fastgm.learning.classification.neighbourhoods import Neighbourhoods
from fastgm.learning.classification.sizes import Sizes
from fastgm.learning.families import Categorical, Family, Gaussian
from fastgm.learning.parameters import Parameters
from fastgm.mixture import GraphMixture
from fastgm.model import GraphModel

Record = dict[str, Any]

_CELLS = ("node", "edge", "external_node", "external_edge")
_GAUSSIAN = ("centre", "scale", "varies", "prior_variance", "strength")
_CATEGORICAL = ("labels", "pooled")
_CALIBRATION = ("log_prior", "weights", "size_power", "margin")
_EVIDENCE: dict[str, Any] = {"sizes": Sizes, "neighbourhoods": Neighbourhoods}


def describe(estimator: GraphEstimator) -> Record:
    encoding = estimator._models()[0][0].encoding
    pooled = {
        "nodes": _describe_attributes(encoding.nodes),
        "edges": _describe_attributes(encoding.edges),
        "density": encoding.density,
        "mean_size": encoding.mean_size,
    }
    return {"encoding": pooled, "estimator": _describe(estimator)}


def rebuild(record: Record) -> GraphEstimator:
    pooled = record["encoding"]
    nodes, edges = _rebuild_attributes(pooled["nodes"]), _rebuild_attributes(pooled["edges"])
    encoding = Encoding(nodes, edges, pooled["density"], pooled["mean_size"])
    return _rebuild(record["estimator"], encoding)


def _describe(estimator: GraphEstimator) -> Record:
    options = estimator.get_params(deep=False)
    if not isinstance(options["random_state"], Integral):
        options["random_state"] = None
    # JSON has one kind of sequence, and a clone should equal the original.
    tuples = [name for name, value in options.items() if isinstance(value, tuple)]
    record = {"options": options, "tuples": tuples}
    if isinstance(estimator, GraphClassifier):
        return record | _describe_classifier(estimator)
    if isinstance(estimator, GraphMixture):
        return record | {
            "kind": "mixture",
            "components": [_describe(component) for component in estimator.components_],
            "weights": estimator.weights_,
            "labels": estimator.labels_,
            "message_length": estimator.message_length_,
        }
    assert isinstance(estimator, GraphModel)
    record |= {"kind": "model", **_fields(estimator.parameters_, _CELLS)}
    if hasattr(estimator, "message_length_"):  # a model built from parameters has no history
        record["message_length"] = estimator.message_length_
        record["order_search"] = list(estimator.order_search_.items())
        record["sizes"] = np.array([len(place) for place in estimator.correspondences_])
        record["correspondences"] = np.concatenate(estimator.correspondences_)
    return record


def _rebuild(record: Record, encoding: Encoding) -> Any:
    options = record["options"] | {
        name: tuple(record["options"][name]) for name in record["tuples"]
    }
    if record["kind"] == "classifier":
        return _rebuild_classifier(GraphClassifier(**options), record, encoding)
    if record["kind"] == "mixture":
        mixture = GraphMixture(**options)
        mixture.components_ = [_rebuild(component, encoding) for component in record["components"]]
        mixture.weights_, mixture.labels_ = record["weights"], record["labels"]
        mixture.message_length_ = record["message_length"]
        return mixture
    model = GraphModel(**options)
    n, nodes, edges = record["node"].shape[1], encoding.nodes.width, encoding.edges.width
    shapes = (nodes, n), (edges, n * n), (nodes, 1), (edges, 1)
    cells = (
        _checked(record[name], float, shape) for name, shape in zip(_CELLS, shapes, strict=True)
    )
    model.parameters_ = Parameters(encoding, *cells)
    if "message_length" in record:
        model.message_length_ = record["message_length"]
        model.order_search_ = dict(record["order_search"])
        model.correspondences_ = np.split(record["correspondences"], record["sizes"].cumsum()[:-1])
    return model


def _describe_classifier(classifier: GraphClassifier) -> Record:
    calibration, classes = classifier.calibration_, classifier.classes_
    record = {
        "kind": "classifier",
        "classes": classes.tolist() if classes.dtype == object else classes,
        "class_prior": classifier.class_prior_,
        "models": [_describe(mixture) for mixture in classifier.models_],
        "calibration": _fields(calibration, _CALIBRATION),
    }
    for name in _EVIDENCE:
        if (evidence := getattr(calibration, name)) is not None:
            record[name] = vars(evidence)
    if calibration.exemplars is not None:
        packed = calibration.exemplars.graphs.packed
        record["exemplars"] = {
            "classes": calibration.exemplars.classes,
            **packed._asdict(),
            "nodes": packed.nodes._asdict(),
            "edges": packed.edges._asdict(),
        }
    return record


def _rebuild_classifier(classifier: GraphClassifier, record: Record, encoding: Encoding) -> Any:
    classes, kept = record["classes"], record.get("exemplars")
    classifier.classes_ = np.array(classes, dtype=object) if isinstance(classes, list) else classes
    classifier.class_prior_ = record["class_prior"]
    classifier.models_ = [_rebuild(mixture, encoding) for mixture in record["models"]]
    classifier.calibration_ = Calibration(
        **record["calibration"],
        **{name: kind(**record[name]) for name, kind in _EVIDENCE.items() if name in record},
        exemplars=kept and Exemplars(_rebuild_batch(kept, encoding), kept["classes"]),
    )
    return classifier


def _rebuild_batch(record: Record, encoding: Encoding) -> Batch:
    def elements(part: Record, count: int, width: int) -> Elements:
        shape = count, part["column"].shape[1]
        _require((part["column"] < width).all())
        return Elements(
            _checked(part["column"], np.uint32, shape), _checked(part["value"], float, shape)
        )

    shape = (len(record["classes"]) + 1,)
    starts = [_checked(record[name], np.int64, shape) for name in ("node_start", "edge_start")]
    _require(all(start[0] == 0 and (np.diff(start) >= 0).all() for start in starts))
    n_nodes, n_edges = starts[0][-1], starts[1][-1]
    packed = Packed(
        starts[0],
        starts[1],
        _checked(record["ends"], np.uint32, (n_edges, 2)),
        elements(record["nodes"], n_nodes, encoding.nodes.width),
        elements(record["edges"], n_edges, encoding.edges.width),
    )
    batch = Batch(encoding, packed)
    _require((packed.ends < batch.sizes[batch.graph_of_edge, None]).all())
    return batch


def _describe_attributes(attributes: Attributes) -> list[Record]:
    return [
        {
            "role": role,
            "names": attributes.names[role],
            "families": [
                _fields(f, _GAUSSIAN if role in REAL_ROLES else _CATEGORICAL) for f in families
            ],
        }
        for role, families in attributes.families.items()
    ]


def _rebuild_attributes(roles: list[Record]) -> Attributes:
    def family(role: Record, record: Record) -> Family:
        if role["role"] in REAL_ROLES:
            _require(all(array.shape == (len(role["names"]), 1) for array in record.values()))
            return Gaussian(**record)
        _require(record["pooled"].shape == (len(record["labels"]) + 1, 1))
        return Categorical(**record)

    return Attributes(
        {role["role"]: tuple(role["names"]) for role in roles},
        {
            role["role"]: tuple(family(role, record) for record in role["families"])
            for role in roles
        },
    )


def _fields(owner: object, names: tuple[str, ...]) -> Record:
    return {name: getattr(owner, name) for name in names}


def _checked(array: np.ndarray, dtype: type, shape: tuple[int, ...]) -> np.ndarray:
    _require(array.shape == shape and np.isfinite(array).all())
    return np.ascontiguousarray(array.astype(dtype, casting="equiv"))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("its arrays do not fit together")
