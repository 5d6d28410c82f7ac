"""The whole path on real outlines: learn characters from some fonts, and read them in others."""

from os import PathLike
from pathlib import Path

import numpy as np

from fastgm import plot
from fastgm.classifier import GraphClassifier
from fastgm.mixture import GraphMixture
from fastgm.shapes import shock_graph

# None is a rotation or mirror image of another, which a shock graph could not tell apart.
CHARACTERS = "ABEHKRSXY4"
# These come with Matplotlib.
TRAINING_FONTS = [
    *(f"DejaVuSans{style}" for style in ("", "-Bold", "-Oblique", "-BoldOblique")),
    *(f"DejaVuSansMono{style}" for style in ("", "-Bold", "-Oblique", "-BoldOblique")),
    *(f"DejaVuSerif{style}" for style in ("", "-Bold", "-Italic", "-BoldItalic")),
    *(f"STIXGeneral{style}" for style in ("", "Bol", "Italic", "BolIta")),
]
TEST_FONTS = ["cmr10", "cmb10", "cmti10", "cmss10", "cmtt10"]  # Computer Modern
PICTURED = "K"


def run(output_path: str | PathLike[str] = "fastgm-demo.png") -> float:
    """Train, test, print what was learned and write a picture. Returns the test accuracy."""
    folder = Path(output_path).parent
    if not folder.is_dir():
        raise ValueError(f"Cannot write {str(output_path)!r}: create the folder {str(folder)!r}.")
    print(f"Learning {len(CHARACTERS)} characters' skeletons from {len(TRAINING_FONTS)} fonts.")
    images, y = glyphs(TRAINING_FONTS)
    graphs = [shock_graph(image) for image in images]
    classifier = GraphClassifier().fit(graphs, y)
    mixtures = dict(zip(classifier.classes_, classifier.models_, strict=True))

    test_images, test_y = glyphs(TEST_FONTS)
    probabilities = classifier.predict_proba([shock_graph(image) for image in test_images])
    predicted = classifier.classes_[probabilities.argmax(axis=1)]
    print("\ncharacter  nodes of each model found  read in the new fonts as")
    for name, mixture in mixtures.items():
        sizes = ", ".join(str(model.n_nodes_) for model in mixture.components_)
        print(f"{name:<9}  {sizes:<25}  {' '.join(predicted[test_y == name])}")
    right = predicted == test_y
    print(
        f"\n{right.sum()} of {len(right)} glyphs ({right.mean():.0%}) were read correctly in "
        f"{len(TEST_FONTS)} fonts of a family that was not trained on."
    )

    _draw(mixtures[PICTURED], probabilities, classifier.classes_, test_y, output_path)
    print(f"Wrote {output_path}")
    return float(right.mean())


def glyph(character: str, font: str) -> np.ndarray:
    """A grey image of a character in one of Matplotlib's fonts."""
    from matplotlib import get_data_path
    from PIL import Image, ImageDraw, ImageFont

    face = ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", f"{font}.ttf"), size=180)
    image = Image.new("L", (260, 260))
    ImageDraw.Draw(image).text((130, 130), character, fill=255, font=face, anchor="mm")
    return np.asarray(image)


def glyphs(fonts: list[str]) -> tuple[list[np.ndarray], np.ndarray]:
    """Every character in every font, and which character each is."""
    images = [glyph(character, font) for character in CHARACTERS for font in fonts]
    return images, np.repeat(list(CHARACTERS), len(fonts))


def _draw(
    mixture: GraphMixture,
    probabilities: np.ndarray,
    classes: np.ndarray,
    y: np.ndarray,
    path: str | PathLike[str],
) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 5.8), layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=(2, 3))[:, 0]
    top.suptitle("Glyphs of unseen fonts, each matched to its likeliest model", size="medium")
    models = mixture.components_
    for ax, font in zip(top.subplots(1, len(TEST_FONTS)), TEST_FONTS, strict=True):
        image = glyph(PICTURED, font)
        graphs = [shock_graph(image)]
        (number,) = mixture.predict(graphs)
        plot.skeleton(image, models[number].match(graphs)[0], ax=ax)
        ax.set_title(f"model {number + 1}", size="small", y=-0.1)
    *left, right = bottom.subplots(1, len(models) + 1)
    for number, (ax, model) in enumerate(zip(left, models, strict=True), start=1):
        plot.model(model, ax=ax)
        ax.set_title(f"Learned for {PICTURED}: model {number}", size="medium")
    plot.class_probabilities(probabilities, classes, y, ax=right)
    right.set_title("Class probabilities in the unseen fonts", size="medium")
    figure.savefig(path, dpi=100)
