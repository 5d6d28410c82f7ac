"""One function a command. The estimators load on first use, so `info` needs no Numba."""

import errno
import math
import os
import sys
import zipfile
from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

import fastgm
from fastgm.cli.summary import describe_choice, describe_data, describe_model
from fastgm.cli.terminal import printable
from fastgm.graph import Graph
from fastgm.io.atomic import replacing
from fastgm.io.cells import write_rows
from fastgm.io.reading import DATA_SUFFIXES, read_graphs, read_raw_graphs
from fastgm.io.writing import table_rows, write_graphs
from fastgm.options import ROLE_OPTIONS, AttributeOptions

_LEARNING_FLAGS = ("n_nodes", "n_components", "prior", "matcher", "random_state", "verbose")
_MAX_PANELS = 36


def info(arguments: Namespace) -> None:
    path = Path(arguments.data)
    if path.is_file() and path.suffix.lower() not in DATA_SUFFIXES:
        try:
            _print_estimator(fastgm.load(path))
            return
        except ValueError:
            # Model files are zip archives; anything else is better explained by the reader.
            if zipfile.is_zipfile(path):
                raise
    options = AttributeOptions(**_attribute_flags(arguments))
    raws = read_raw_graphs(path, **_given(arguments, "features", "n_jobs"))
    print(*describe_data(raws, options), sep="\n")


def fit(arguments: Namespace) -> None:
    _check_output(arguments.output, arguments.data)
    graphs, labels = _read(arguments, _attribute_flags(arguments))
    if labels is not None and "ignore_classes" not in arguments:
        estimator = _build(fastgm.GraphClassifier, arguments).fit(graphs, labels)
    elif "n_components" in arguments:
        estimator = _build(fastgm.GraphMixture, arguments).fit(graphs)
    else:
        estimator = _build(fastgm.GraphModel, arguments).fit(graphs)
    fastgm.save(estimator, arguments.output)
    _print_estimator(estimator)
    _note(f"Fitted {len(graphs)} graphs and wrote {arguments.output}")


def cluster(arguments: Namespace) -> None:
    if "output" in arguments:
        _check_output(arguments.output, arguments.data)
    graphs, _ = _read(arguments, _attribute_flags(arguments))
    mixture = _build(fastgm.GraphMixture, arguments).fit(graphs)
    if "output" in arguments:
        fastgm.save(mixture, arguments.output)
    clusters, probabilities = _likeliest(mixture, graphs)
    _print_table(graphs, {"cluster": clusters, "probability": probabilities})


def predict(arguments: Namespace) -> None:
    estimator = _load(arguments.model)
    if not hasattr(estimator, "predict_proba"):
        raise ValueError(
            f"{arguments.model} is one model, without classes to choose from. Use `fastgm score`, "
            "or fit data that has classes."
        )
    graphs, labels = _read_for(estimator, arguments)
    classes, probabilities = _likeliest(estimator, graphs)
    _print_table(graphs, {"class": classes, "probability": probabilities})
    if labels is not None and hasattr(estimator, "classes_"):
        right = classes.astype(str) == labels.astype(str)
        _note(f"{right.sum()} of {len(right)} ({right.mean():.1%}) agree with the data's classes")


def score(arguments: Namespace) -> None:
    estimator = _load(arguments.model)
    graphs, _ = _read_for(estimator, arguments)
    columns = {
        "log_probability": estimator.score_samples(graphs),
        "decision_function": estimator.score_against_noise(graphs),
    }
    _print_table(graphs, columns)


def align(arguments: Namespace) -> None:
    estimator = _load(arguments.model)
    graphs, _ = _read_for(estimator, arguments)
    places, owners = estimator.match(graphs), _owners(estimator, graphs)
    rows = (
        [graph.name, node, place, *(column[index] for column in owners.values())]
        for index, graph in enumerate(graphs)
        for node, place in zip(graph.node_names or range(graph.n_nodes), places[index], strict=True)
    )
    write_rows(sys.stdout, chain([["graph", "node", "model_node", *owners]], rows))


def sample(arguments: Namespace) -> None:
    estimator = _load(arguments.model)
    rng = np.random.default_rng(arguments.random_state)
    if hasattr(estimator, "classes_"):
        classes = rng.choice(len(estimator.classes_), arguments.n_graphs, p=estimator.class_prior_)
        graphs = [estimator.models_[index].sample(1, rng)[0][0] for index in classes]
        labels = estimator.classes_[classes]
    else:
        graphs, labels = estimator.sample(arguments.n_graphs, rng)[0], None
    if "output" in arguments:
        write_graphs(graphs, arguments.output, labels)
        _note(f"Wrote {len(graphs)} graphs to {arguments.output}")
    else:
        write_rows(sys.stdout, table_rows(graphs, labels))


def plot(arguments: Namespace) -> None:
    draw = fastgm.plot.model
    from matplotlib.figure import Figure

    _check_output(arguments.output, arguments.model)
    models = _models(_load(arguments.model), getattr(arguments, "only", None))
    if len(models) > _MAX_PANELS:
        _note(f"Drawing the first {_MAX_PANELS} of {len(models)} models; --class chooses others")
    panels = list(models.items())[:_MAX_PANELS]
    n_columns = math.ceil(math.sqrt(len(panels)))
    n_rows = math.ceil(len(panels) / n_columns)
    inches = 7 if len(panels) == 1 else 4
    figure = Figure(figsize=(inches * n_columns, inches * n_rows), layout="constrained")
    for number, (name, model) in enumerate(panels, start=1):
        positions = model.node_feature_mean_
        planar = positions is not None and positions.shape[1:] == (2,)
        ax = figure.add_subplot(n_rows, n_columns, number)
        draw(model, positions=positions if planar else None, ax=ax)
        ax.set_title(printable(name), parse_math=False)
    with replacing(arguments.output) as draft:
        figure.savefig(draft, format=draft.suffix[1:] or "png")
    _note(f"Wrote {arguments.output}")


def demo(arguments: Namespace) -> None:
    from fastgm.demo import run

    run(arguments.output)


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names if name in arguments}


def _attribute_flags(arguments: Namespace) -> dict[str, Any]:
    flags = _given(arguments, *(option.name for option in fields(AttributeOptions)))
    if flags.get("weight") == ["auto"]:
        flags["weight"] = "auto"
    elif flags.get("weight") in (["none"], ["None"]):
        flags["weight"] = None
    return flags


def _load(path: str) -> Any:
    if Path(path).is_dir():
        raise ValueError(f"{path} is a folder, not a model file. MODEL comes before DATA.")
    return fastgm.load(path)


def _read(arguments: Namespace, options: dict[str, Any]) -> tuple[list[Graph], np.ndarray | None]:
    return read_graphs(arguments.data, **_given(arguments, "features", "n_jobs"), **options)


def _read_for(estimator: Any, arguments: Namespace) -> tuple[list[Graph], np.ndarray | None]:
    """Read data as the estimator's training data was read, unless flags say otherwise."""
    remembered = AttributeOptions.of(estimator)
    options = asdict(remembered)
    if not remembered.chosen:
        # It took whatever its graphs had, such as images' lengths alone.
        fitted = _fitted_names(estimator)
        options |= {option: fitted.get(role) for role, option in ROLE_OPTIONS.items()}
    flags = _attribute_flags(arguments)
    estimator.set_params(n_jobs=arguments.n_jobs, **flags)
    return _read(arguments, options | flags)


def _fitted_names(estimator: Any) -> dict[str, tuple[str, ...]]:
    encoding = next(iter(_models(estimator).values())).parameters_.encoding
    return encoding.nodes.names | encoding.edges.names


def _build(kind: Any, arguments: Namespace) -> Any:
    return kind(**_given(arguments, *_LEARNING_FLAGS, "n_jobs"), **_attribute_flags(arguments))


def _check_output(output: str, source: str) -> None:
    """Fail before the work, not after it."""
    path = Path(output)
    if not path.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(path.parent))
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "Is a folder; name a file", output)
    if not os.access(path.parent, os.W_OK):
        raise PermissionError(errno.EACCES, "The folder is not writable", str(path.parent))
    if path.is_file() and Path(source).resolve().is_relative_to(path.resolve()):
        raise ValueError(f"{output} is the input too: give --output another name.")


def _likeliest(estimator: Any, graphs: Sequence[Graph]) -> tuple[np.ndarray, np.ndarray]:
    """Each graph's class or cluster, and its probability."""
    probabilities = estimator.predict_proba(graphs)
    best = probabilities.argmax(axis=1)
    names = estimator.classes_[best] if hasattr(estimator, "classes_") else best
    return names, probabilities.max(axis=1)


def _owners(estimator: Any, graphs: Sequence[Graph]) -> dict[str, np.ndarray]:
    """The columns that say whose nodes `match` means, where there are several models."""
    if not hasattr(estimator, "predict"):
        return {}
    predicted = estimator.predict(graphs)
    if not hasattr(estimator, "classes_"):
        return {"component": predicted}
    components = np.zeros(len(graphs), int)
    for label, mixture in zip(estimator.classes_, estimator.models_, strict=True):
        members = np.flatnonzero(predicted == label).tolist()
        if members and len(mixture.components_) > 1:
            components[members] = mixture.predict([graphs[index] for index in members])
    return {"class": predicted, "component": components}


def _models(estimator: Any, only: str | None = None) -> dict[str, Any]:
    """Every GraphModel inside an estimator, or inside one of its classes, by title."""
    if hasattr(estimator, "classes_"):
        mixtures = dict(zip(map(str, estimator.classes_), estimator.models_, strict=True))
        if only is not None and only not in mixtures:
            raise ValueError(f"The model has no class {only!r}: choose from {list(mixtures)}.")
        return {
            f"class {label}"
            + (f", component {index}" if len(mixture.components_) > 1 else ""): model
            for label, mixture in mixtures.items()
            if only in (None, label)
            for index, model in enumerate(mixture.components_)
        }
    if only is not None:
        raise ValueError("The model has no classes: leave out --class.")
    if hasattr(estimator, "components_"):
        return {f"component {index}": model for index, model in enumerate(estimator.components_)}
    return {"model": estimator}


def _print_estimator(estimator: Any) -> None:
    print(f"kind: {type(estimator).__name__}")
    print(f"fitted on: {describe_choice(_fitted_names(estimator))}")
    for name, model in _models(estimator).items():
        print(f"{printable(name)}: {describe_model(model)}")


def _print_table(graphs: Sequence[Graph], columns: dict[str, Iterable[Any]]) -> None:
    rows = zip((graph.name for graph in graphs), *columns.values(), strict=True)
    write_rows(sys.stdout, [["graph", *columns], *rows])


def _note(message: str) -> None:
    print(printable(message), file=sys.stderr)
