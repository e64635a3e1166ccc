"""Kernels that the methods share: projection, the working cloud, heights, borders."""
