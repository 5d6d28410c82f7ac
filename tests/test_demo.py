import pytest
from PIL import Image

from fastgm import demo


def test_the_demo_reads_unseen_fonts(tmp_path, capsys):
    assert not set(demo.TEST_FONTS) & set(demo.TRAINING_FONTS)
    accuracy = demo.run(tmp_path / "demo.png")
    assert accuracy >= 0.85
    assert f"({accuracy:.0%})" in capsys.readouterr().out
    with Image.open(tmp_path / "demo.png") as picture:
        assert picture.convert("L").getextrema() == (0, 255)


def test_a_missing_folder_is_refused_before_training(tmp_path, capsys):
    with pytest.raises(ValueError, match="create the folder"):
        demo.run(tmp_path / "absent" / "demo.png")
    assert not capsys.readouterr().out
