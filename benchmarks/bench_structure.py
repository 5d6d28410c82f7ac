"""asv benchmarks of fastgm.structure, small and large, with the peers beside it."""

from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks import structure_peers as peers
from benchmarks import structure_workloads as workloads
from fastgm import structure as st


def need(module):
    if find_spec(module) is None:
        raise NotImplementedError(f"{module} is not installed")


class _Call:
    """Times the call that a subclass' `prepare` returns, after one call that compiles it."""

    timeout = 300

    def setup(self, *parameters):
        self.call = self.prepare(*parameters)
        self.result = self.call()

    def time_call(self, *parameters):
        self.call()


class Grid(_Call):
    params = [[32, 1024]]
    param_names = ["side"]

    def prepare(self, side):
        return partial(st.grid_graph, (side, side))


class RegionAdjacency(_Call):
    solvers = {
        "fastgm": st.region_adjacency,
        "scikit-image": peers.scikit_image_adjacency,
        "numpy": peers.numpy_adjacency,
    }
    params = [[128, 1024], list(solvers)]
    param_names = ["side", "library"]

    def prepare(self, side, library):
        if library == "scikit-image":
            need("skimage")
        return partial(self.solvers[library], workloads.voronoi_image(side, 2000 * side // 1024))


class DistanceMst(_Call):
    solvers = {
        "fastgm": st.distance_mst,
        "delaunay": peers.delaunay_mst_length,
        "quitefastmst": peers.quitefastmst_length,
    }
    params = [[100, 100_000], [2, 3], list(solvers)]
    param_names = ["n_points", "n_dimensions", "library"]

    def prepare(self, n_points, n_dimensions, library):
        if library == "quitefastmst":
            need(library)
        points = np.random.default_rng(0).random((n_points, n_dimensions))
        return partial(self.solvers[library], points)


class PairsOfColumns(_Call):
    solvers = {
        "mutual_information": st.mutual_information,
        "chow_liu": st.chow_liu,
        "matmul": peers.matmul_chow_liu,
    }
    params = [[(1000, 20), (100_000, 200)], list(solvers)]
    param_names = ["shape", "function"]

    def prepare(self, shape, function):
        return partial(self.solvers[function], workloads.tree_sample(*shape, 4)[0])

    def peakmem_call(self, *parameters):
        self.call()


class TreeUse(_Call):
    params = [[100, 100_000], ["score_samples", "sample"]]
    param_names = ["n_rows", "method"]

    def prepare(self, n_rows, method):
        Y, _ = workloads.tree_sample(n_rows, 50, 4)
        return partial(getattr(st.chow_liu(Y), method), n_rows if method == "sample" else Y)


class IndependenceTest(_Call):
    params = [[1000, 100_000], [0, 2, 7]]
    param_names = ["n_rows", "n_given"]

    def prepare(self, n_rows, n_given):
        Y, _ = workloads.tree_sample(n_rows, 9, 20)
        return partial(st.independence_test, Y, 0, 1, range(2, 2 + n_given))


class AlarmSkeleton(_Call):
    params = [[1000, 20_000], ["fastgm", "causal-learn"]]
    param_names = ["n_rows", "library"]

    def prepare(self, n_rows, library):
        Y, self.arcs = workloads.alarm()
        if library == "fastgm":
            return lambda: st.pc_skeleton(Y[:n_rows]).graph.edges
        need("causallearn")
        return partial(peers.causal_learn_skeleton, Y[:n_rows])

    def track_edge_f1(self, *parameters):
        return workloads.edge_f1(self.result, self.arcs)


class PlantedCrf(_Call):
    params = [[(500, 8), (5000, 20)]]
    param_names = ["rows and labels"]

    def prepare(self, shape):
        self.X, Y, self.edges = workloads.planted_crf(*shape)
        return partial(st.SparseCRF().fit, self.X, Y)

    def time_predict(self, shape):
        self.result.predict(self.X)

    def track_edge_f1(self, shape):
        return workloads.edge_f1(self.result.graph_.edges, self.edges)


class MultilabelCrf(_Call):
    params = [list(workloads.MULTILABEL)]
    param_names = ["data"]

    def prepare(self, name):
        return partial(st.SparseCRF().fit, *workloads.multilabel(name, "train"))

    def track_exact_match(self, name):
        return self.result.score(*workloads.multilabel(name, "test"))


class JointMap(_Call):
    """Five problems with five labels and degree 2."""

    params = [[12, 30], [False, True], ["exact", "alternating", "lp", "highs"]]
    param_names = ["n_nodes", "one_table", "method"]

    def prepare(self, n_nodes, shared, method):
        cases = [workloads.normal_potentials(n_nodes, 5, seed, shared) for seed in range(5)]
        if method != "highs":
            return lambda: [st.joint_map(*case, method=method).score for case in cases]
        if n_nodes > 12:
            raise NotImplementedError("HiGHS takes too long")
        programs = [peers.highs_on_tight_program(*case) for case in cases]
        return lambda: [solve() for solve in programs]

    def track_mean_score(self, *parameters):
        return np.mean(self.result)


class LatentSvm(_Call):
    options = {
        "no edges": {"max_degree": 0},
        "alternating": {"inference": "alternating"},
        "exact": {},
    }
    params = [[100, 1000], list(options)]
    param_names = ["n_scenes", "method"]

    def prepare(self, n_scenes, method):
        self.test = workloads.interacting_pairs(500, seed=1)[:2]
        model = st.LatentGraphSVM(**self.options[method])
        return partial(model.fit, *workloads.interacting_pairs(n_scenes)[:2])

    def time_predict(self, *parameters):
        self.result.predict(self.test[0])

    def track_accuracy(self, *parameters):
        return self.result.score(*self.test)
