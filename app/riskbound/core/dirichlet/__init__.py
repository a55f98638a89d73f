"""Gaffke's bound and p-value: the tail of a Dirichlet average of a sample and an appended 1."""

from riskbound.core.dirichlet.bounds import compute_upper_bounds
from riskbound.core.dirichlet.p_values import compute_p_values

__all__ = ["compute_p_values", "compute_upper_bounds"]
