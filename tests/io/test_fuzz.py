"""A damaged file is read or refused with a ValueError; nothing else may happen."""

import io
import os
import random
import re
import zipfile

import pytest

from fastgm import read_graphs
from tests.io.samples import EDGE_LIST, GML, GRAPHML, GXL, TABLE, TUDATASET

ROUNDS = int(os.environ.get("FASTGM_FUZZ_ROUNDS", 300))
JUNK = [
    *(bytes([byte]) for byte in b"\0\xff\n\r\t ,;\"'<>&[]{}#-.:"),
    *b"nan 1e999 99999999999 -1 0 node source class weight graph edge id label".split(),
]
NODE_TABLE = (
    "Title\ngraph;source;target;node;node_features:x;type\ng;;;a;1,5;\ng;;;b;2;\ng;a;b;;;1\n"
)


def zipped():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("cat/a.txt"), "a b\n" * 9, zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo("dog/é.txt"), "a b\n")
    return file.getvalue()


def mutate(content, rng):
    pieces = re.findall(rb"(?s)\w+|.", content)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(pieces) + 1)
        other = rng.randrange(len(pieces) + 1)
        choices = [[], [rng.choice(JUNK)], [rng.randbytes(1)], pieces[other:][: rng.randint(1, 12)]]
        pieces[start : start + rng.choice([0, 1, 1, 1, 8])] = rng.choice(choices)
    return b"".join(pieces)


@pytest.mark.filterwarnings("ignore:.*no column 'graph'")
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::SyntaxWarning")
@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"g.gxl": GXL}, {"node_features": "x", "node_labels": "symbol", "weight": "valence"}),
        ({"g.graphml": GRAPHML}, {"node_labels": "flag"}),
        ({"g.gml": GML}, {"node_features": "graphics.x"}),
        ({"g.edgelist": EDGE_LIST}, {}),
        ({"t.csv": TABLE}, {}),
        ({"t.csv": NODE_TABLE}, {}),
        (TUDATASET, {}),
        ({name: TUDATASET[name] for name in ("T_A.txt", "T_graph_indicator.txt")}, {}),
        ({"z.zip": zipped()}, {}),
    ],
    ids=lambda value: next(iter(value), ""),
)
def test_mutations(write, files, options):
    rng = random.Random(0)
    paths = {name: write(name, content) for name, content in files.items()}
    clean = {name: path.read_bytes() for name, path in paths.items()}
    refused = 0
    for _ in range(ROUNDS):
        name = rng.choice(list(files))
        try:
            read_graphs(write(name, mutate(clean[name], rng)), **options)
        except ValueError as error:
            # The message is the project's own: it says which file or graph is at fault.
            assert re.search(rf"{re.escape(paths[name].parent.name)}|^Graph ", str(error))
            refused += 1
        write(name, clean[name])
    assert 0 < refused < ROUNDS
