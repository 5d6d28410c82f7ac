import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from fastgm import read_graphs
from fastgm.shapes import shock_graph
from tests.graph_content import edges_of
from tests.io.samples import GML, GRAPHML, GXL, TABLE, TUDATASET

STRAYS = {
    ".DS_Store": b"\0\xff",
    "README.txt": "Graphs of cats and dogs",
    "README.md": "# Cats",
    "Thumbs.db": b"\0",
    "._a.gml": b"\0\xff",
    "__MACOSX/cat/a.gml": b"\0\xff",
    ".ipynb_checkpoints/a.gml": GML,
}


def names_and_labels(path, **options):
    graphs, labels = read_graphs(path, **options)
    return [graph.name for graph in graphs], None if labels is None else labels.tolist()


def test_files_are_read_in_sorted_order_and_strays_are_passed_over(pack):
    files = {"d.GraphML": GRAPHML, "b.gxl": GXL, "c.edgelist": "", "a.gml": GML}
    root = pack(files | STRAYS | {"labels.csv": "a,b", "preview.png": b"", "code/run.py": ""})
    assert names_and_labels(root, weight=None) == (sorted(files), None)


@pytest.mark.parametrize("wrapper", ["", "download/graphs/"])
def test_one_folder_a_class(pack, wrapper):
    files = {"dog/c.txt": "a b", "cat/b.txt": "a b", "cat/a.txt": "a b", "cat/README.txt": "Cats"}
    root = pack({wrapper + name: text for name, text in (files | STRAYS).items()})
    assert names_and_labels(root) == (["a.txt", "b.txt", "c.txt"], ["cat", "cat", "dog"])


def test_a_subfolder_of_another_kind_is_pointed_out(pack):
    root = pack({"cat/a.gml": GML, "dog/b.gml": GML, "cow/c.txt": "a b"})
    with pytest.warns(UserWarning, match="cow is no class"):
        assert names_and_labels(root)[1] == ["cat", "dog"]


def test_recurring_names_get_their_place(pack):
    root = pack({"cat/1.gml": GML, "dog/1.gml": GML})
    assert names_and_labels(root)[0] == ["cat/1.gml", "dog/1.gml"]
    assert names_and_labels(root / "dog") == (["1.gml"], None)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (STRAYS, "holds no graphs"),
        ({"a.gml": GML, "cat/b.gml": GML}, "both in subfolders.*and beside them"),
        ({"train/cat/a.gml": GML, "test/cat/a.gml": GML}, "holds no graphs.*Try .*test"),
        ({"cat/a.gml": GML, "dog/a.gml": GML, "dog/more/b.gml": GML}, "more is nested too deeply"),
        ({"cat/a.gml": GML, "dog/more/b.gml": GML}, "more is nested too deeply"),
        ({"a.gml": GML, "dog/more/b.gml": GML}, "more is nested too deeply"),
        ({"train/t.csv": TABLE, "test/t.csv": TABLE}, "several data sets"),
        (
            {f"{folder}/{name}": text for folder in "AB" for name, text in TUDATASET.items()},
            "several data sets",
        ),
    ],
)
def test_unclear_layouts_are_refused(pack, files, message):
    with pytest.raises(ValueError, match=message):
        read_graphs(pack(files))


def test_absent_paths(pack):
    root = pack({"a.gml": GML})
    for path in (root / "b.gml", root.with_name("other.zip") / "a.gml"):
        with pytest.raises(FileNotFoundError, match=path.name):
            read_graphs(path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-30], "not a zip archive"),
        (lambda content: content.replace(b"a b", b"a c"), "cannot be unpacked"),
        (lambda content: content[4:], "cannot be unpacked"),
        (lambda content: content.replace(b"g.txt", b"\0.txt"), "holds no graphs"),
    ],
)
def test_a_damaged_zip(write, damage, message):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("g.txt", "a b")
    with pytest.raises(ValueError, match=message):
        read_graphs(write("data.zip", damage(file.getvalue())))


def png(arms):
    pixels = np.zeros((60, 60), np.uint8)
    pixels[5:55, 27:33] = 255 * (arms > 0)
    pixels[27:33, 5:55] |= 255 * (arms > 2)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "png")
    return file.getvalue()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_images_become_shock_graphs(pack, n_jobs):
    images = {"bar/a.png": png(2), "cross/b.PNG": png(4)}
    root = pack(images | STRAYS | {"labels.csv": "a,b"})
    graphs, labels = read_graphs(root, features="length", n_jobs=n_jobs)
    assert ([g.name for g in graphs], labels.tolist()) == (["a.png", "b.PNG"], ["bar", "cross"])
    for graph, image in zip(graphs, images.values(), strict=True):
        assert edges_of(graph) == edges_of(shock_graph(io.BytesIO(image), features="length"))
    assert read_graphs(root)[0][1].node_features is not None


def test_a_blank_image_is_named(pack):
    with pytest.raises(ValueError, match=r"blank\.png"):
        read_graphs(pack({"a.png": png(2), "blank.png": png(0)}))
