"""Passes over blocks in scratch, on threads or a cluster, and the kernels' building blocks."""
