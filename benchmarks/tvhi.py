"""The lecture's comparison of graphs on TV Human Interactions: ``python -m benchmarks.tvhi``.

Each person in a frame gets one of five actions, from boxes and head orientations alone. Each of
the two official sets is scored by models trained on the other. Without image features, the figures
are not comparable with the lecture's.

Annotations: Patron-Perez, Marszalek, Zisserman and Reid, "High Five: Recognising human
interactions in TV shows", BMVC 2010.
"""

import argparse
import re
import zipfile
from typing import NamedTuple

import numpy as np
from sklearn.metrics import confusion_matrix

from benchmarks.data import data_path
from benchmarks.structure_workloads import edge_set
from fastgm.structure import LatentGraphSVM, distance_mst

ACTIONS = {"no_interaction": "NO", "hand_shake": "HS", "high_five": "HF", "hug": "HG", "kiss": "KS"}
# How far to the right each head orientation looks.
GAZE = {
    "profile_left": -1.0,
    "frontal_left": -0.5,
    "frontal_right": 0.5,
    "profile_right": 1.0,
    "backwards": 0.0,
}
VIDEO_NAMES = {
    "Hand shake": "handShake",
    "High five": "highFive",
    "Hug": "hug",
    "Kiss": "kiss",
    "Negative": "negative",
}
METHODS = {
    "no edges": {"max_degree": 0},
    "distance MST": {},
    "alternating": {"inference": "alternating"},
    "exact": {"inference": "exact"},
}


class Frame(NamedTuple):
    scene: tuple[np.ndarray, np.ndarray]
    centres: np.ndarray
    actions: list[str]
    pair: frozenset[int] | None  # the two people who are annotated as interacting


def read_sets():
    """The frames of each video, for the two sets that the data set's readme lists."""
    with zipfile.ZipFile(data_path("structure/tvhi.zip")) as archive:
        readme = archive.read("tvhi/readme.txt").decode()
        folder = "tvhi/tv_human_interaction_annotations"
        return [
            [
                parse_video(archive.read(f"{folder}/{video}.annotations").decode())
                for video in listed_videos(section)
            ]
            for section in re.split(r"SET \d:", readme)[1:]
        ]


def listed_videos(section):
    for title, name in VIDEO_NAMES.items():
        listing = re.search(rf"{title}\s*-> (.*)", section)[1]
        numbers = [int(number) for number in re.findall(r"\d+", listing)]
        for number in range(numbers[0], numbers[1] + 1) if "-" in listing else numbers:
            yield f"{name}_{number:04d}"


def parse_video(text):
    frames = []
    for block in text.split("#frame:")[1:]:
        header, *lines = block.strip().splitlines()
        ids, *box, actions, heads = zip(*(line.split() for line in lines), strict=True)
        left, top, size = np.array(box, dtype=float)
        centres = np.column_stack((left + size / 2, top + size / 2))
        marked = re.search(r"#interacting:\s*(\d+) - (\d+)", header)
        pair = None
        if marked and len(set(marked.groups()) & set(ids)) == 2:
            pair = frozenset(map(ids.index, marked.groups()))
        frames.append(Frame(make_scene(centres, size, heads), centres, list(actions), pair))
    return frames


def make_scene(centres, size, heads):
    """Features of each person and each ordered pair. Lengths are in box sizes."""
    gaze = np.array([GAZE[head] for head in heads])
    orientation = np.array(heads)[:, None] == np.array(list(GAZE))
    nodes = np.column_stack((orientation, np.log(size)))

    mean_size = (size[:, None] + size) / 2
    across, down = np.moveaxis(centres - centres[:, None], 2, 0) / mean_size
    distance = np.hypot(across, down)
    overlap = np.maximum(1 - np.abs(across), 0) * np.maximum(1 - np.abs(down), 0)
    facing = gaze[:, None] * np.sign(across)
    size_contrast = np.abs(np.log(size[:, None] / size))
    pairs = [distance, np.exp(-distance), overlap, np.abs(down), size_contrast]
    return nodes, np.dstack([*pairs, facing, np.minimum(facing, facing.T)])


def run(method, training, test):
    """The predicted actions and the graph of each test frame."""
    model = LatentGraphSVM(class_weight="balanced", **METHODS[method])
    scenes, actions = [frame.scene for frame in training], [frame.actions for frame in training]
    test_scenes = [frame.scene for frame in test]
    if method == "distance MST":
        model.fit(scenes, actions, [distance_mst(frame.centres) for frame in training])
        trees = [distance_mst(frame.centres) for frame in test]
        return model.predict(test_scenes, trees), trees
    graphs = model.fit(scenes, actions).predict_graphs(test_scenes)
    return [graph.node_labels for graph in graphs], graphs


def report(method, frames, predictions, graphs):
    true = np.concatenate([frame.actions for frame in frames])
    predicted = np.concatenate(predictions)
    matrix = confusion_matrix(true, predicted, labels=list(ACTIONS), normalize="true")
    print(f"\n{method}: rows are true actions\n    " + "".join(f"{a:>6}" for a in ACTIONS.values()))
    for action, row in zip(ACTIONS.values(), matrix, strict=True):
        print(f"{action:4}" + "".join(f"{share:6.2f}" for share in row))
    print(f"mean of the diagonal {matrix.diagonal().mean():.3f}", end=", ")
    print(f"accuracy {np.mean(true == predicted):.3f}")
    for fewest in (2, 3):
        marked = [
            (frame.pair, edge_set(graph.edges))
            for frame, graph in zip(frames, graphs, strict=True)
            if frame.pair and graph.n_nodes >= fewest
        ]
        hits = sum(pair in edges for pair, edges in marked)
        n_edges = sum(len(edges) for _, edges in marked)
        print(
            f"annotated pair, {len(marked):,} frames of {fewest} or more people: recall "
            f"{hits / len(marked):.3f}, precision {hits / max(n_edges, 1):.3f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--stride", type=int, default=5, help="train on every nth frame")
    stride = parser.parse_args().stride
    try:
        sets = read_sets()
    except NotImplementedError as absent:
        parser.error(str(absent))
    training = [[frame for video in videos for frame in video[::stride]] for videos in sets]
    test = [[frame for video in videos for frame in video] for videos in reversed(sets)]
    print(f"Training on {' and '.join(str(len(frames)) for frames in training)} frames.")
    print("There are no image features, so these figures are not comparable with the lecture's.")
    for method in METHODS:
        (labels, graphs), (more_labels, more_graphs) = map(run, [method] * 2, training, test)
        report(method, test[0] + test[1], labels + more_labels, graphs + more_graphs)


if __name__ == "__main__":
    main()
