"""One message for a missing optional dependency."""

from importlib.util import find_spec

_PACKAGES = {"shapes": ("skimage", "scikit-image"), "plot": ("matplotlib", "matplotlib")}


def require(extra: str) -> None:
    """Raise a one-line ImportError unless the extra is installed."""
    module, package = _PACKAGES[extra]
    if find_spec(module) is None:
        raise ImportError(
            f"fastgm.{extra} needs the '{extra}' extra: run `pip install {package}`.", name=module
        )
