"""Kernels that the methods share: projection, the working cloud, the support, borders."""
