"""Fits on a real cluster of two worker processes."""

import os
from contextlib import suppress

import joblib
import pytest

from tests.learner.samples import KINDS, answers, assert_identical, fit, planted_classes

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def on_cluster(client, function):
    """The function's result, and the worker that ran each of its tasks."""
    with distributed.get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
        result = function()
    return result, [task["worker"] for task in stream.data]


@pytest.mark.parametrize("kind", KINDS)
def test_the_result_equals_the_local_one(kind, client):
    graphs, y = planted_classes(2, 25, 12, "tree")
    expected = answers(fit(kind, graphs, y), graphs)
    found, workers = on_cluster(client, lambda: answers(fit(kind, graphs, y), graphs))
    assert_identical(found, expected)
    assert workers


def test_batches_of_graphs_go_to_both_workers(client):
    graphs, _ = planted_classes(1, 400, 25, "tree")
    model = fit("model", graphs[:50])
    found, workers = on_cluster(client, lambda: answers(model, graphs))
    assert_identical(found, answers(model, graphs))
    assert len(set(workers)) == 2


def test_restarts_go_to_the_workers(client):
    graphs, _ = planted_classes(1, 5, 5)  # too few to be cut into batches
    assert len(on_cluster(client, lambda: fit("model", graphs))[1]) >= 2


def test_classes_go_to_both_workers(client):
    graphs, y = planted_classes(6, 1, 5)  # one graph a class needs neither restarts nor batches
    _, workers = on_cluster(client, lambda: fit("classifier", graphs, y, calibrate=False))
    assert len(set(workers)) == 2


class DieOnce(distributed.WorkerPlugin):
    """The first worker to start its second task dies on the spot."""

    def __init__(self, marker):
        self.marker, self.n_started = marker, 0

    def transition(self, key, start, finish, **details):
        self.n_started += finish == "executing"
        if self.n_started >= 2:
            with suppress(FileExistsError):
                self.marker.touch(exist_ok=False)
                os._exit(1)


@pytest.mark.parametrize("kind", ["model", "classifier"])
def test_a_fit_survives_the_death_of_a_worker(kind, client, tmp_path):
    graphs, y = planted_classes(*((1, 200) if kind == "model" else (4, 20)), 20, "tree")
    client.wait_for_workers(2, timeout=120)
    client.register_plugin(DieOnce(tmp_path / "died"), name=kind)
    with joblib.parallel_config(backend="dask"):
        estimator = fit(kind, graphs, y)
    assert (tmp_path / "died").exists()
    assert_identical(answers(estimator, graphs), answers(fit(kind, graphs, y), graphs))
