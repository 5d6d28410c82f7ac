"""The drop-in backend beside SciPy and pygmtools."""

import zipfile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import scipy.optimize

from benchmarks.data import data_path
from fastgm import backend


class Instance(NamedTuple):
    """A quadratic assignment problem, with the cost that its source states, if any."""

    name: str
    A: np.ndarray
    B: np.ndarray
    stated_cost: float = np.nan


def read_qaplib(path: Path) -> list[Instance]:
    """The instances of QAPLIB (Burkard, Karisch and Rendl)."""
    instances = []
    with zipfile.ZipFile(path) as archive:
        for solution in sorted(map(PurePosixPath, archive.namelist())):
            if solution.name == "solution.txt":
                name = solution.parent.name
                size, *entries = map(int, archive.read(str(solution.with_stem(name))).split())
                cost = int(archive.read(str(solution)).split()[1])
                instances.append(Instance(name, *np.reshape(entries, (2, size, size)), cost))
    return instances


def qaplib() -> list[Instance]:
    return read_qaplib(data_path("qaplib.zip"))


def random_instances(size: int, seed: int = 0) -> list[Instance]:
    """A dense asymmetric problem, a dense symmetric one, and sparse flows between points."""
    rng = np.random.default_rng(seed)
    uniform = rng.random((2, size, size))
    whole = rng.integers(0, 50, (2, size, size))
    flows = rng.exponential(size=(size, size)) * (rng.random((size, size)) < 4 / size)
    points = rng.random((size, 2))
    return [
        Instance("uniform", *uniform),
        Instance("symmetric", *(whole + whole.swapaxes(1, 2))),
        Instance("layout", flows + flows.T, np.linalg.norm(points[:, None] - points, axis=2)),
    ]


def solve(library: Any, method: str, instance: Instance) -> float:
    """The cost that `fastgm.backend` or `scipy.optimize` reaches."""
    options = {"rng": np.random.default_rng(0)}
    return library.quadratic_assignment(instance.A, instance.B, method, options).fun


def mean_gap(costs: list[float], instances: list[Instance]) -> float:
    """The mean excess over the stated costs, in per cent."""
    return 100 * float(np.mean(np.divide(costs, [each.stated_cost for each in instances])) - 1)


def random_scores(n_matrices: int, size: int) -> np.ndarray:
    return np.random.default_rng(0).random((n_matrices, size, size))


def import_pygmtools() -> Any:
    try:
        import pygmtools
    except ImportError:
        raise NotImplementedError("pygmtools is not installed") from None
    return pygmtools


class _Quadratic:
    """Times one library's method on a list of instances."""

    timeout = 300

    def prepare(self, solver: str, instances: list[Instance]) -> None:
        name, self.method = solver.split()
        self.library = backend if name == "fastgm" else scipy.optimize
        self.instances = instances
        solve(self.library, self.method, random_instances(5)[0])

    def costs(self) -> list[float]:
        return [solve(self.library, self.method, each) for each in self.instances]

    def time_solve(self, *_):
        self.costs()


class Qaplib(_Quadratic):
    params = ["fastgm faq", "SciPy faq", "fastgm 2opt", "SciPy 2opt", "fastgm tabu"]
    param_names = ["solver"]

    def setup(self, solver):
        self.prepare(solver, qaplib())

    def track_mean_gap(self, solver):
        return mean_gap(self.costs(), self.instances)

    track_mean_gap.unit = "%"


class RandomQuadratic(_Quadratic):
    params = (["fastgm faq", "SciPy faq", "fastgm 2opt", "fastgm tabu"], [20, 250])
    param_names = ["solver", "nodes"]

    def setup(self, solver, nodes):
        self.prepare(solver, random_instances(nodes))

    def peakmem_solve(self, solver, nodes):
        self.costs()


class Linear:
    params = (["fastgm", "pygmtools"], [(100, 20), (2, 500)])
    param_names = ["library", "matrices, size"]

    def setup(self, library, shape):
        self.library = backend if library == "fastgm" else import_pygmtools()
        self.scores = random_scores(*shape)
        self.library.sinkhorn(self.scores[:1])

    def time_sinkhorn(self, library, shape):
        self.library.sinkhorn(self.scores)

    def time_sinkhorn_small_tau(self, library, shape):
        self.library.sinkhorn(self.scores, tau=1e-4)

    def time_hungarian(self, library, shape):
        self.library.hungarian(self.scores)
