"""Confidence bounds on a true mean, and their p-values: one theorem per module."""
