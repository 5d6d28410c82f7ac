"""The learner under asv: time, peak memory and the quality of the answers, beside the peers."""

import numpy as np

import fastgm
from benchmarks import datasets, peers
from benchmarks.workloads import planted, solved
from fastgm.datasets import FAMILIES, alignment_f1


class Matching:
    """Ten graphs against their planted model."""

    params = [["mesh", "tree", "dense", "complete"], [20, 100, 300, 1000]]
    param_names = ["family", "n_nodes"]
    timeout = 300

    def setup(self, family, n_nodes):
        if n_nodes > 100 and family in ("dense", "complete"):
            raise NotImplementedError
        self.sample = planted(family, n_nodes, 10)
        self.sample.model.match(self.sample.graphs[:1])

    def time_match(self, family, n_nodes):
        self.sample.model.match(self.sample.graphs)

    def peakmem_match(self, family, n_nodes):
        self.sample.model.match(self.sample.graphs)

    def track_solved(self, family, n_nodes):
        return solved(self.sample, self.sample.model.match(self.sample.graphs))


class MatchingPeers:
    """The same ten graphs of 20 nodes."""

    params = [list(FAMILIES), ["fusion_moves", "faq"]]
    param_names = ["family", "peer"]

    def setup(self, family, peer):
        self.sample = planted(family, 20, 10)
        self.calls = [getattr(peers, peer)(self.sample.model, g) for g in self.sample.graphs]

    def time_match(self, family, peer):
        for call in self.calls:
            call()

    def track_solved(self, family, peer):
        return solved(self.sample, [call() for call in self.calls])


class Fitting:
    """Thirty graphs of 20 nodes."""

    params = [list(FAMILIES), ["fastgm", "solve_mgm", "barycenter"]]
    param_names = ["family", "library"]
    timeout = 300

    def setup(self, family, library):
        graphs, self.truth, _ = planted(family, 20, 30)
        if library == "fastgm":
            self.align = lambda: fastgm.GraphModel(n_jobs=1).fit(graphs).correspondences_
            self.align()
        elif library == "solve_mgm":
            self.align = peers.multi_graph_matching(graphs)
        else:
            self.align = peers.barycenter(graphs, 20)

    def time_fit(self, family, library):
        self.align()

    def track_f1(self, family, library):
        return alignment_f1(self.truth, self.align())


class ManyGraphs:
    params = [[1000, 10_000, 100_000], [1, 2]]
    param_names = ["n_graphs", "n_jobs"]
    timeout = 600

    def setup(self, n_graphs, n_jobs):
        self.graphs = planted("mesh", 20, n_graphs).graphs
        fastgm.GraphModel().fit(self.graphs[:20])

    def time_fit(self, n_graphs, n_jobs):
        fastgm.GraphModel(n_jobs=n_jobs).fit(self.graphs)

    def peakmem_fit(self, n_graphs, n_jobs):
        fastgm.GraphModel(n_jobs=n_jobs).fit(self.graphs)


class OneLargeMatch:
    params = [[1, 2]]
    param_names = ["n_jobs"]
    timeout = 300

    def setup(self, n_jobs):
        self.graphs, _, self.model = planted("mesh", 1000, 1)
        self.model.set_params(n_jobs=n_jobs).match(self.graphs)

    def time_match(self, n_jobs):
        self.model.match(self.graphs)


class Clustering:
    """Three planted models, 30 graphs each."""

    timeout = 300

    def setup(self):
        self.graphs = [graph for seed in range(3) for graph in planted("mesh", 15, 30, seed).graphs]
        fastgm.GraphModel().fit(self.graphs[:20])

    def time_fit(self):
        fastgm.GraphMixture(n_jobs=1).fit(self.graphs)

    def track_components(self):
        return fastgm.GraphMixture().fit(self.graphs).n_components_


class Classifying:
    params = [["Letter HIGH", "GREC", "AIDS"]]
    param_names = ["data"]
    timeout = 300

    def setup(self, data):
        self.training = datasets.iam(data, "train")
        self.graphs, self.truth = datasets.iam(data, "test")
        self.classifier = fastgm.GraphClassifier(n_jobs=1).fit(*self.training)

    def time_fit(self, data):
        fastgm.GraphClassifier(n_jobs=1).fit(*self.training)

    def time_predict(self, data):
        self.classifier.predict(self.graphs)

    def track_accuracy(self, data):
        return float(np.mean(self.classifier.predict(self.graphs) == self.truth))
