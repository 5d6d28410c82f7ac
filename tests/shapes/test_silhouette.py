"""However a silhouette is stored, it gives the same graph."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from fastgm.shapes import shock_graph
from tests.shapes.drawing import assert_same_graph, star

MASK = star()


def painted(shape, background, dtype=np.uint8):
    return np.array([background, shape], dtype)[MASK.astype(int)]


def palette(colours, **info):
    picture = Image.frombytes("P", MASK.shape, painted(1, 0).tobytes())
    picture.putpalette(colours)
    picture.info.update(info)
    return picture


def saved(picture, format="PNG"):
    file = io.BytesIO()
    picture.save(file, format)
    return io.BytesIO(file.getvalue())


def over_hidden_noise():
    pixels = np.random.default_rng(0).integers(0, 256, (*MASK.shape, 4), np.uint8)
    pixels[..., 3] = painted(255, 0)
    return pixels


STORED = {
    "black on white": painted(0, 255),
    "white on black": painted(255, 0),
    "inverted booleans": ~MASK,
    "faint grey": painted(120, 123),
    "16 bits": painted(40_000, 50_000, np.uint16),
    "floats": painted(-0.5, 0.25, np.float32),
    "RGB": painted((200, 30, 30), (255, 255, 255)),
    "equal luminance": painted((255, 0, 0), (0, 130, 0)),
    "opaque RGBA": painted((0, 0, 0, 255), (255, 255, 255, 255)),
    "black on transparent": painted((0, 0, 0, 255), (0, 0, 0, 0)),
    "white on transparent": painted((255, 255, 255, 255), (255, 255, 255, 0)),
    "grey and alpha": painted((7, 255), (7, 0)),
    "colours under transparency": over_hidden_noise(),
}


@pytest.mark.parametrize("kind", STORED)
def test_arrays_and_files(kind):
    pixels = STORED[kind]
    before = pixels.copy()
    assert_same_graph(shock_graph(pixels), shock_graph(MASK))
    assert_same_graph(shock_graph(saved(Image.fromarray(pixels), "TIFF")), shock_graph(MASK))
    np.testing.assert_array_equal(pixels, before)


@pytest.mark.parametrize(
    "picture", [palette([255, 255, 0, 0, 0, 90]), palette([0] * 6, transparency=0)]
)
def test_palettes(picture):
    assert_same_graph(shock_graph(picture), shock_graph(MASK))
    assert_same_graph(shock_graph(saved(picture)), shock_graph(MASK))


def test_a_transparent_corner_is_no_cut_out():
    card = STORED["opaque RGBA"].copy()
    card[:4, :4] = 0
    assert_same_graph(shock_graph(card), shock_graph(MASK))


def test_a_path_names_the_graph(tmp_path):
    path = tmp_path / "star.png"
    Image.fromarray(MASK).save(path)
    assert shock_graph(path).name == str(path)
    assert shock_graph(str(path), name="mine").name == "mine"
    assert_same_graph(shock_graph(path), shock_graph(MASK))


def test_blurred_noisy_jpeg():
    grey = ndimage.gaussian_filter(painted(60, 200, float), 1)
    grey += np.random.default_rng(0).normal(scale=8, size=grey.shape)
    file = saved(Image.fromarray(grey.astype(np.uint8)), "JPEG")
    assert_same_graph(shock_graph(file), shock_graph(MASK), tolerance=0.1)


@pytest.mark.parametrize("share", [0.001, 0.02])
def test_specks_and_pinholes_change_nothing(share):
    flips = np.random.default_rng(0).random(MASK.shape) < share
    near_outline = ndimage.maximum_filter(MASK, 3) != ndimage.minimum_filter(MASK, 3)
    speckled = MASK ^ (flips & ~near_outline)
    assert_same_graph(shock_graph(speckled), shock_graph(MASK))
    assert_same_graph(shock_graph(~speckled), shock_graph(MASK))


@pytest.mark.parametrize(("scale", "share"), [(3, 0.01), (3, 0.2), (1, 0.1)])
def test_speckle_on_the_outline_changes_little(scale, share):
    mask = star(scale=scale)
    speckled = mask ^ (np.random.default_rng(0).random(mask.shape) < share)
    assert_same_graph(shock_graph(speckled), shock_graph(MASK), tolerance=0.1)


def block_letter(*rows):
    return np.kron([[cell == "#" for cell in row] for row in rows], np.ones((12, 12))) > 0


@pytest.mark.parametrize(
    "cropped",
    [
        MASK[ndimage.find_objects(MASK.astype(int))[0]],
        block_letter("#####", "..#..", "..#..", "..#..", "#####"),
        block_letter("#####", "..#..", "..#..", "..#.."),
        block_letter(".###.", "#####", "#####", "#####", ".###."),
    ],
)
def test_touching_the_border(cropped):
    expected = shock_graph(np.pad(cropped, 10))
    for image in (cropped, ~cropped, np.pad(cropped, ((0, 9), (0, 9)))):
        assert_same_graph(shock_graph(image), expected)


def test_foreground_settles_an_ambiguous_picture():
    cup = block_letter("#.#", "#.#", "###")
    assert_same_graph(shock_graph(cup, foreground="light"), shock_graph(np.pad(cup, 5)))
    assert_same_graph(shock_graph(~cup, foreground="dark"), shock_graph(np.pad(cup, 5)))


@pytest.mark.parametrize(
    ("image", "error", "message"),
    [
        (np.zeros((9, 9)), ValueError, "blank"),
        (np.full((9, 9, 3), (255, 0, 0)), ValueError, "blank"),
        (painted((9, 9, 9, 0), (200, 200, 200, 0)), ValueError, "blank"),
        (np.tile(np.pad([[1]], 2), (9, 9)), ValueError, "blank but for speckle"),
        (np.zeros((0, 9)), ValueError, "shape"),
        (np.arange(9), ValueError, "shape"),
        (np.zeros((3, 9, 9)), ValueError, "shape"),
        (painted(1, np.nan, float), ValueError, "NaN"),
        (None, TypeError, "NoneType"),
        (io.BytesIO(b"text"), ValueError, "known image format"),
        (io.BytesIO(saved(Image.fromarray(MASK)).read()[:150]), ValueError, "cannot be decoded"),
        (np.broadcast_to(0, (10**5, 10**5)), ValueError, "limit"),
        (np.pad(np.tile([[True], [False]], (500, 1000)), 1), ValueError, "noise"),
    ],
)
def test_errors_name_the_image_and_the_cause(image, error, message):
    with pytest.raises(error, match=f"Image 'mine'.*{message}"):
        shock_graph(image, name="mine")


@pytest.mark.parametrize("option", ["features", "foreground"])
def test_unknown_options(option):
    with pytest.raises(ValueError, match=f"{option}='x' is not valid"):
        shock_graph(MASK, **{option: "x"})


def test_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        shock_graph(tmp_path / "absent.png")
