"""The tail as an integral along the path of steepest descent from a saddle.

On that path the log integrand is real and equals −u²/2. Integrating by parts leaves
tail = M(t)/π · ∫ u·exp(−u²/2)·Im z(u) du over u > 0, whose terms are all positive and for which
the trapezoid rule converges geometrically. The log integrand's derivative has a positive
imaginary part in the upper half-plane, so it is one-to-one there: a node that solves its equation
above the real axis is on the path, however it was found.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbound.core.arrays import Complexes, Floats, Indices
from riskbound.core.dirichlet.integrand import Integrand
from riskbound.core.dirichlet.saddle import Saddles

_MAX_STEPS = 40
# Beyond this change in the log tail, the nodes of one depth cannot be reused for another.
_MAX_SHIFT = 0.05


@dataclass(frozen=True)
class Quadrature:
    """The nodes u = step, 2·step … count·step, each solved to `tolerance` of the whole sum."""

    step: float
    count: int
    tolerance: float

    @cached_property
    def nodes(self) -> Floats:
        return self.step * np.arange(1.0, self.count + 1)

    @cached_property
    def weights(self) -> Floats:
        weights: Floats = self.step * self.nodes * np.exp(-(self.nodes**2) / 2) / np.pi
        return weights

    @cached_property
    def log_decays(self) -> Floats:
        return self.nodes**2 / 2

    @cached_property
    def step_tolerances(self) -> Floats:
        """The relative step size η at which each node has converged.

        A Halley step of size η leaves an error near η³. Nodes of low weight tolerate more.
        """
        steps: Floats = np.minimum(np.cbrt(self.tolerance / self.weights / self.count), 0.1)
        return steps


COARSE = Quadrature(step=0.5, count=12, tolerance=1e-7)
FINE = Quadrature(step=0.2, count=46, tolerance=1e-12)


@dataclass(frozen=True)
class Contours:
    """`path` holds 1 + z at each row's nodes, and NaN where a node did not converge."""

    saddles: Saddles
    quadrature: Quadrature
    path: Complexes

    def evaluate_saddles(self) -> tuple[Floats, Floats]:
        """Return the log tail at each saddle's own depth, and its derivative in the depth."""
        saddles, weights = self.saddles, self.quadrature.weights
        integral = self.path.imag @ weights
        centre = (self.path.imag * self.path.real) @ weights / integral
        return saddles.log_mgf + np.log(integral), (saddles.total_count - 1) * saddles.t * centre

    def compute_log_tail(self, depths: Floats) -> tuple[Floats, Floats]:
        """Return the log tail at `depths` near the saddles', and its error estimate or NaN.

        Shifting the depth by ε multiplies the integrand by (1 + t·ε)^(total_count − 1). The error
        estimate is that of the sum over every second node, which far exceeds the actual error.
        """
        saddles, total_count = self.saddles, self.saddles.total_count[:, None]
        shift = saddles.t * (depths - saddles.depth)
        # The expression below has a removable singularity at a shift of 0.
        nonzero_shift = np.where(shift == 0, 1e-100, shift)[:, None]
        real, imaginary = nonzero_shift * self.path.real, nonzero_shift * self.path.imag
        modulus = np.exp(total_count / 2 * np.log1p(real * (2 + real) + imaginary**2))
        height = (
            modulus
            * np.sin(total_count * np.arctan2(imaginary, 1 + real))
            / (total_count * nonzero_shift)
        )
        terms = height * self.quadrature.weights
        fine, coarse = terms.sum(axis=1), 2 * terms[:, 1::2].sum(axis=1)
        error = (
            np.abs(fine - coarse) + np.abs(terms[:, -1])
        ) / fine + 10 * self.quadrature.tolerance
        is_near = np.abs(shift) * saddles.total_count < _MAX_SHIFT
        return saddles.log_mgf + np.log(fine), np.where(is_near, error, np.nan)


def trace_contours(saddles: Saddles, quadrature: Quadrature) -> Contours:
    """Solve for all nodes of all rows at once, by Halley's method."""
    integrand = Integrand(saddles.ratios, saddles.counts)
    path = _guess_path(saddles, integrand, quadrature.nodes[:, None])
    is_converged = np.zeros(path.shape, bool)
    nodes: Indices | slice = slice(None)
    grid: tuple[Indices | slice, Indices | slice] = nodes, nodes
    for _ in range(_MAX_STEPS):
        z = path[grid]
        value, first_derivative, second_derivative = integrand.evaluate(z)
        inverse = 1 / first_derivative
        newton = (value + quadrature.log_decays[nodes, None]) * inverse
        correction = newton * second_derivative * inverse / 2
        step = newton / np.where(np.abs(correction) < 0.5, correction - 1, -1)
        # Converged nodes are frozen, so that no row's result depends on the other rows.
        step[is_converged[grid]] = 0
        is_converged[grid] = np.abs(step) < quadrature.step_tolerances[nodes, None] * z.imag
        # Damp each step to at most 70% of the distance to the real axis.
        path[grid] = z + step * (1 / np.maximum(step.imag / (-0.7 * z.imag), 1))
        if is_converged.all():
            return Contours(saddles, quadrature, 1 + path.T)
        nodes = np.flatnonzero(~is_converged.all(axis=1))
        rows = np.flatnonzero(~is_converged.all(axis=0))
        grid = nodes[:, None], rows
        integrand = Integrand(saddles.ratios[rows], saddles.counts[rows])
    return Contours(
        saddles, quadrature, np.where(is_converged, 1 + path, complex(np.nan, np.nan)).T
    )


def _guess_path(saddles: Saddles, integrand: Integrand, u: Floats) -> Complexes:
    """Evaluate the path's Taylor series, damping the last terms to stay above the real axis."""
    root, squares = np.sqrt(saddles.curvature), u * u
    third, fourth = saddles.skew / 6, saddles.kurtosis / 24
    fifth = integrand.compute_fifth_moment() / (5 * root * saddles.curvature**2)
    cubic = (fourth - 2.5 * third**2) * squares
    quartic = (third * (6 * fourth - 8 * third**2) - fifth) * squares
    damping = 1 / (1 + 2 * np.abs(cubic))
    height = u * np.where(cubic > 0, 1 + cubic, np.sqrt(damping))
    guess: Complexes = (third + quartic * damping) * squares / root + 1j * (height / root)
    return guess
