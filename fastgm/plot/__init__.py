"""Pictures of models, correspondences, skeletons and class probabilities.

Each function draws on `ax`, or on a new figure, and returns the axes. Names of graphs, nodes and
classes are shown as they are, never read as mathtext or TeX.
"""

from fastgm.extras import require

require("plot")

from fastgm.plot.charts import class_probabilities, message_length  # noqa: E402
from fastgm.plot.graphs import correspondence, model, skeleton  # noqa: E402

__all__ = ["class_probabilities", "correspondence", "message_length", "model", "skeleton"]
