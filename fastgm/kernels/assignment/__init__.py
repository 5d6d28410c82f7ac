"""Kernels of the linear and the quadratic assignment problem."""
