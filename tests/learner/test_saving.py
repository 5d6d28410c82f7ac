import json
import os
import pickle
import signal
import subprocess

import numpy as np
import pytest

from fastgm import Graph, GraphModel, load, save
from fastgm.datasets import make_planted
from tests.learner.processes import TIMEOUT, command, environment
from tests.learner.samples import (
    KINDS,
    MIXES,
    ROLES,
    answers,
    assert_identical,
    attributed_classes,
    fit,
    mix_name,
    models_of,
    planted_classes,
)
from tests.learner.saved.make import FOLDER, observed


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.fastgm"


@pytest.fixture(scope="module")
def model():
    return GraphModel().fit(planted_classes(1)[0])


def reloaded(estimator, path):
    save(estimator, path)
    return load(path)


@pytest.mark.parametrize("roles", MIXES, ids=mix_name)
@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_estimator_gives_identical_answers(kind, roles, path):
    graphs = attributed_classes(roles, 8, columns=1 + len(roles) % 2)
    estimator = fit(kind, graphs[1:], prior="jeffreys" if len(roles) == 2 else "conjugate")
    loaded = reloaded(estimator, path)
    assert (type(loaded), loaded.get_params()) == (type(estimator), estimator.get_params())
    assert_identical(answers(loaded, graphs), answers(estimator, graphs))
    assert models_of(loaded)[0].order_search_ == models_of(estimator)[0].order_search_
    for one, other in zip(loaded.sample(3, 0)[0], estimator.sample(3, 0)[0], strict=True):
        for name in ("edges", *ROLES):
            np.testing.assert_array_equal(getattr(one, name), getattr(other, name))


def test_a_classifier_that_keeps_training_graphs(path):
    # Each graph has three near copies and no other kin, so only neighbours can tell its class.
    graphs, kin = planted_classes(16, 4, 6, "complete")
    classifier = fit("classifier", graphs, kin % 2, n_components=1)
    loaded = reloaded(classifier, path)
    assert "exemplars" in read(path)[0]["estimator"]
    assert_identical(answers(loaded, graphs), answers(classifier, graphs))


@pytest.mark.parametrize("kind", KINDS)
def test_models_of_no_nodes(kind, path):
    graphs = [Graph(0, []), Graph(0, [])]
    estimator = fit(kind, graphs)
    assert_identical(answers(reloaded(estimator, path), graphs), answers(estimator, graphs))


def test_a_model_from_parameters(path):
    graphs, _, planted = make_planted("tree", 8, 5, random_state=0)
    assert reloaded(planted, path).score(graphs) == planted.score(graphs)


@pytest.mark.parametrize(
    "names", [np.array(["é", "b"]), np.array(["é", "b"], object), np.array([7, -1])], ids=repr
)
def test_classes_keep_their_type(names, path):
    graphs, y = planted_classes(2, 4)
    classifier = fit("classifier", graphs, names[y])
    np.testing.assert_array_equal(
        reloaded(classifier, path).classes_, classifier.classes_, strict=True
    )


@pytest.mark.parametrize("wrap", [list, tuple, np.array])
def test_the_attribute_options_are_remembered(wrap, path):
    networks = [graph.to_networkx() for graph in attributed_classes(ROLES, 4, columns=2)]
    names = sorted(name for name in networks[0].nodes[0] if "feature" in name)
    model = GraphModel(weight=None, node_features=wrap(names)).fit(networks)
    loaded = reloaded(model, path)
    assert (loaded.weight, type(loaded.node_features)) == (None, type(model.node_features))
    assert loaded.score(networks) == model.score(networks)


def test_a_generator_as_random_state_is_not_kept(path):
    model = GraphModel(random_state=np.random.default_rng(0)).fit(planted_classes(1, 3)[0])
    assert reloaded(model, path).random_state is None


@pytest.mark.parametrize("kind", KINDS)
def test_version_1_files_still_open(kind):
    record = json.loads((FOLDER / "expected-1.json").read_text())
    graphs = [Graph(**arguments) for arguments in record["graphs"]][: record[kind].pop("n_graphs")]
    estimator = load(FOLDER / f"{kind}-1.fastgm")
    assert type(estimator) is KINDS[kind]
    found = observed(estimator, graphs)
    for name, expected in record[kind].items():
        assert found[name] == pytest.approx(expected, abs=1e-6), name


def test_only_fitted_estimators_are_saved(path, model):
    with pytest.raises(ValueError, match="not fitted"):
        save(GraphModel(), path)
    with pytest.raises(TypeError, match=r"save\(estimator, path\)"):
        save(path, model)
    assert not any(path.parent.iterdir())


def read(path):
    with np.load(path) as file:
        arrays = dict(file)
    return json.loads(arrays.pop("header").tobytes()), arrays


def write(path, header, arrays):
    with open(path, "wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def test_a_truncated_file_is_refused(path, model):
    save(model, path)
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"saved\.fastgm.*damaged"):
            load(path)


def test_a_flipped_byte_is_noticed_or_harmless(path, model):
    save(model, path)
    whole, (graphs, _) = path.read_bytes(), planted_classes(1, 2)
    for position in range(0, len(whole), 23):
        damaged = bytearray(whole)
        damaged[position] ^= 0xFF
        path.write_bytes(damaged)
        try:
            loaded = load(path)
        except ValueError as error:
            assert "damaged" in str(error)
        else:
            assert loaded.score(graphs) == model.score(graphs)


FOREIGN = {
    "text": lambda file: file.write(b"graph,source,target\n"),
    "pickle": lambda file: pickle.dump(GraphModel(), file),
    "array": lambda file: np.save(file, np.ones(3)),
    "other arrays": lambda file: np.savez(file, x=np.ones(3)),
    "other header": lambda file: np.savez(file, header=np.frombuffer(b'{"format": "x"}', "u1")),
}


@pytest.mark.parametrize("content", FOREIGN)
def test_a_foreign_file_is_refused(content, path):
    with open(path, "wb") as file:
        FOREIGN[content](file)
    with pytest.raises(ValueError, match="not a fastgm model"):
        load(path)


class MakesFolder:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def test_nothing_in_a_file_is_unpickled(path, model):
    save(model, path)
    header, arrays = read(path)
    marker = path.with_name("unpickled")
    write(path, header, dict.fromkeys(arrays, np.array([MakesFolder(marker)])))
    with pytest.raises(ValueError, match="not a fastgm model"):
        load(path)
    assert not marker.exists()


def test_a_newer_file_asks_for_an_upgrade(path):
    write(path, {"format": "fastgm-model", "version": 99}, {})
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        load(path)


@pytest.mark.parametrize("name", ["node", "edge", "external_node", "external_edge"])
@pytest.mark.parametrize("damage", [lambda a: a[:, 1:], lambda a: a * np.nan], ids=["cut", "NaN"])
def test_parameters_that_do_not_fit_together_are_refused(name, damage, path, model):
    save(model, path)
    header, arrays = read(path)
    key = header["estimator"][name]["array"]
    write(path, header, arrays | {key: damage(arrays[key])})
    with pytest.raises(ValueError, match="damaged"):
        load(path)


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_kill_in_the_middle_of_writing_leaves_the_old_file_whole(path, model):
    save(model, path)
    old = path.read_bytes()
    # The system kills the process as it writes the file's 2,001st byte.
    code = f"""
        import resource, signal
        from fastgm import save
        from fastgm.datasets import planted_model
        model = planted_model("complete", 40, 0)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        save(model, {str(path)!r})
    """
    variables = environment(PYTHONDONTWRITEBYTECODE=1)
    done = subprocess.run(command(code), cwd=path.parent, env=variables, timeout=TIMEOUT)
    assert done.returncode == -signal.SIGXFSZ
    assert path.read_bytes() == old
    assert 2000 in [draft.stat().st_size for draft in path.parent.rglob("*")]
