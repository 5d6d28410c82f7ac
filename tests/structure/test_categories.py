"""Every function that takes categories takes them in any spelling, and refuses the same things."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.structure_workloads import tree_sample
from fastgm import structure as st

BITS = tree_sample(300, 5, 2)[0]
WORDS = np.array(["yes", "no"])[BITS]
SPELLINGS = {
    "strings": WORDS,
    "objects": WORDS.astype(object),
    "lists": WORDS.tolist(),
    "booleans": BITS.astype(bool),
    "floats": BITS.astype(np.float32),
    "int8": np.where(BITS, -128, 127).astype(np.int8),
    "far codes": np.where(BITS, -1, 10**9),
    "codes with one low byte": BITS * 256,
    "Fortran order": np.asfortranarray(BITS),
    "frame": pd.DataFrame(WORDS),
    "categoricals": pd.DataFrame(WORDS).astype(pd.CategoricalDtype(["unused", "no", "yes"])),
    "mixed frame": pd.DataFrame(BITS).astype({0: bool, 1: str, 2: "Int64", 3: float}),
}
USES = {
    "information": lambda Y: st.mutual_information(Y),
    "test": lambda Y: st.independence_test(Y, *getattr(Y, "columns", range(3))[:2]),
    "tree": lambda Y: st.chow_liu(Y).score_samples(Y),
    "skeleton": lambda Y: st.pc_skeleton(Y).graph.edges,
    "crf": lambda Y: st.SparseCRF(0.01, ridge=1).fit(np.ones((len(Y), 1)), Y).graph_.weights,
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling_does_not_matter(use, spelling):
    np.testing.assert_array_equal(USES[use](SPELLINGS[spelling]), USES[use](BITS))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_samples_are_in_the_users_spelling(spelling):
    Y = SPELLINGS[spelling]
    sample = st.chow_liu(Y).sample(200, random_state=0)
    for drawn, given in zip(sample.T, np.array(Y, dtype=object).T, strict=True):
        assert set(drawn.tolist()) == set(given)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([0, np.nan, 1], "has a missing value in row 1"),
        (["a", None, "b"], "has a missing value in row 1"),
        (pd.array([0, None, 1], dtype="Int64"), "has a missing value in row 1"),
        (pd.Categorical(["a", None, "b"]), "has a missing value in row 1"),
        ([0, 0.5, 1], "holds 0.5"),
        ([0, np.inf, 1], "holds inf"),
    ],
)
def test_errors_name_the_column(use, column, message):
    frame = pd.DataFrame({"good": [0, 1, 0], "bad": column})
    with pytest.raises(ValueError, match=f"Column 'bad' {message}"):
        USES[use](frame)
    with pytest.raises(ValueError, match=f"Column 1 {message}"):
        USES[use](frame.to_numpy())


@pytest.mark.parametrize(
    "Y", [[["a", 1], [np.nan, 0]], np.ma.array([[0, 1], [1, 0]], mask=[[0, 0], [1, 0]])]
)
def test_missing_cells_in_lists_and_masks(Y):
    with pytest.raises(ValueError, match=r"Column 0 has a missing .* missing='pairwise'"):
        st.mutual_information(Y)


@pytest.mark.parametrize("Y", [[0, 1], np.empty((0, 3)), np.zeros((2, 2, 2)), [[0, 1], [0]], None])
def test_what_is_no_table(Y):
    with pytest.raises(ValueError, match="n_rows, n_columns"):
        st.mutual_information(Y)


def test_repeated_names_and_unknown_options():
    with pytest.raises(ValueError, match="several columns named 'a'"):
        st.chow_liu(pd.DataFrame([[0, 1]], columns=["a", "a"]))
    with pytest.raises(ValueError, match="missing='drop'"):
        st.pc_skeleton(BITS, missing="drop")
