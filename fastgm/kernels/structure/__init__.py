"""Kernels of structure estimation."""
