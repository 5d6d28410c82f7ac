"""The pure-Python learner: attribute families, EM, message length and the searches."""
