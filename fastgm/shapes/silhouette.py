"""From a picture to the mask of the shape in it."""

from os import PathLike
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, UnidentifiedImageError
from scipy import ndimage
from skimage.filters import threshold_otsu

Picture = str | PathLike[str] | BinaryIO | ArrayLike

FOREGROUNDS = ("auto", "dark", "light")
MAX_PIXELS = 64_000_000
CUT_OUT_SHARE = 0.05  # of the pixels are transparent: more than rounded corners take
# Speckle is heavy when this many pixels differ from all their neighbours.
HEAVY_SPECKLE_PIXELS, HEAVY_SPECKLE_SHARE = 50, 0.018
SPECK_SHARE = 0.05  # of the largest piece
PINHOLE_SHARE = 0.005  # of the shape
# In a small picture a few stray pixels are a larger share, and still no real hole.
SMALL_PINHOLE_PIXELS, SMALL_PINHOLE_SHARE = 9, 0.02

_WITH_DIAGONALS = np.ones((3, 3), bool)


def read_pixels(image: Picture) -> np.ndarray:
    """The picture as an array of shape (height, width, channels)."""
    if isinstance(image, str | PathLike) or hasattr(image, "read"):
        image = _decode(image)
    elif isinstance(image, Image.Image):
        image = _unpack(image)
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "biuf":
        raise TypeError(
            f"got {type(image).__name__} with values of type {pixels.dtype}. "
            "Give a path, a binary file or an array of numbers."
        )
    if pixels.size == 0 or pixels.ndim < 2 or pixels.shape[2:] not in [(), (1,), (2,), (3,), (4,)]:
        raise ValueError(
            f"the array has shape {pixels.shape}. Give one image, of shape (height, width) or "
            "(height, width, channels) with up to 4 channels."
        )
    _check_size(*pixels.shape[:2])
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise ValueError("some pixels are NaN or infinite. Set them to the background's value.")
    return np.atleast_3d(pixels)


def shape_mask(pixels: np.ndarray, foreground: str) -> np.ndarray:
    """True on the shape, without specks or pinholes, inside an added margin of one pixel."""
    if foreground not in FOREGROUNDS:
        raise ValueError(f"foreground={foreground!r} is not valid: choose from {FOREGROUNDS}.")
    levels, is_opacity = _clearest_channel(pixels)
    light = _calm_heavy_speckle(_split(levels))
    if light.all() or not light.any():
        raise ValueError("it is blank but for speckle. Give a shape that is several pixels wide.")
    if foreground == "auto":
        shape_is_light = _background_evidence(~light) >= _background_evidence(light)
    else:
        shape_is_light = is_opacity or foreground == "light"
    return _fill_pinholes(_drop_specks(np.pad(light if shape_is_light else ~light, 1)))


def _decode(file: object) -> np.ndarray:
    try:
        with Image.open(file) as picture:  # type: ignore[arg-type]
            return _unpack(picture)
    except (FileNotFoundError, IsADirectoryError, PermissionError):
        raise
    except UnidentifiedImageError:
        raise ValueError("the file is not in a known image format. Save it as PNG.") from None
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"the file cannot be decoded ({error}). Save it again.") from None


def _unpack(picture: Image.Image) -> np.ndarray:
    _check_size(picture.height, picture.width)
    # RGBA would clip 16-bit and floating-point greys.
    is_grey = Image.getmodebase(picture.mode) == "L" and picture.mode != "P"
    keep = is_grey and not picture.has_transparency_data
    return np.asarray(picture if keep else picture.convert("RGBA"))


def _check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise ValueError(
            f"{width} x {height} pixels is past the limit of {MAX_PIXELS:,}. "
            "Scale it down: the graph does not depend on the resolution."
        )


def _clearest_channel(pixels: np.ndarray) -> tuple[np.ndarray, bool]:
    """The opacity of a cut-out, or else the colour that varies most, and True for opacity."""
    channels = list(np.moveaxis(pixels, 2, 0))
    if len(channels) in (2, 4):
        opacity = channels.pop()
        if np.mean(opacity <= opacity.max() / 2) > CUT_OUT_SHARE:
            return opacity, True
    if len(channels) == 1:
        return channels[0], False
    return max(channels, key=lambda channel: float(channel.std())), False


def _split(levels: np.ndarray) -> np.ndarray:
    """True on the lighter of the picture's two tones."""
    darkest, lightest = levels.min(), levels.max()
    if darkest == lightest:
        raise ValueError("it is blank. Give a shape on a background of another tone.")
    light = levels == lightest
    if (light | (levels == darkest)).all():
        return light
    levels = levels.astype(np.float64)
    counts, bounds = np.histogram(levels, bins=256)
    return levels >= threshold_otsu(hist=(counts, bounds[1:]))


def _calm_heavy_speckle(light: np.ndarray) -> np.ndarray:
    """Let each 3 x 3 block vote, if the speckle is dense enough to fray the outline."""
    ones = np.pad(light, 1, mode="edge").astype(np.uint8)
    columns = ones[:-2] + ones[1:-1] + ones[2:]
    votes = columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:]
    lone = np.count_nonzero((light & (votes == 1)) | (~light & (votes == 8)))
    is_heavy = lone > max(HEAVY_SPECKLE_PIXELS, HEAVY_SPECKLE_SHARE * light.size)
    return votes > 4 if is_heavy else light


def _background_evidence(tone: np.ndarray) -> float:
    """A background holds most of the border, or a closely cropped shape cuts it into pieces."""
    share = _border(tone).mean()
    if not 0.1 < share < 0.9:
        return share
    pieces, _ = ndimage.label(tone)
    areas = np.bincount(pieces.ravel())[np.unique(_border(pieces)[_border(tone)])]
    return share * max(1, int((areas > 0.002 * tone.size).sum())) ** 2


def _border(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _drop_specks(mask: np.ndarray) -> np.ndarray:
    pieces, count = ndimage.label(mask, _WITH_DIAGONALS)
    if count == 1:
        return mask
    areas = np.bincount(pieces[mask])
    return (areas >= SPECK_SHARE * areas.max())[pieces]


def _fill_pinholes(mask: np.ndarray) -> np.ndarray:
    gaps, count = ndimage.label(~mask)
    if count == 1:
        return mask
    area = np.count_nonzero(mask)
    limit = max(PINHOLE_SHARE * area, min(SMALL_PINHOLE_PIXELS, SMALL_PINHOLE_SHARE * area))
    filled = np.bincount(gaps.ravel()) <= limit
    filled[0], filled[gaps[0, 0]] = True, False  # the shape, and what surrounds it
    return filled[gaps]
