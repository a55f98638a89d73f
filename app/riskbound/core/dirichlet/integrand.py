"""h(z) = −Σ count·log(1 − z·ratio): the log integrand minus its value at the saddle."""

import numpy as np

from riskbound.core.arrays import Complexes, Floats
from riskbound.core.dirichlet.averages import allocate_rows

_TERMS_PER_BLOCK = 2**14


class Integrand:
    """One integrand per row. The factor 1/(1 + z) is stored as an extra term with ratio −1."""

    def __init__(self, ratios: Floats, counts: Floats) -> None:
        stacked = allocate_rows(6, len(ratios), ratios.shape[1] + 1)
        stacked[0, :, 0], stacked[0, :, 1:] = -1, ratios
        stacked[1, :, 0], stacked[1, :, 1:] = 1, counts
        # `_weights[k]` is count·ratio^k.
        self._ratios, self._weights = stacked[0], stacked[1:]
        for k in range(1, len(self._weights)):
            np.multiply(self._weights[k - 1], self._ratios, out=self._weights[k])

    def compute_fifth_moment(self) -> Floats:
        moment: Floats = np.vecdot(self._weights[4], self._ratios)
        return moment

    def evaluate(self, z: Complexes) -> tuple[Complexes, Complexes, Complexes]:
        """Return h and its first two derivatives at `z`, which is nodes × rows.

        The sums are real, which numpy runs several times faster than complex logarithms. With
        D = 1/|1 − z·ratio|², each 1/(1 − z·ratio) in the derivatives is (1 − z̄·ratio)·D.
        """
        x, y, sums = z.real.copy(), z.imag.copy(), np.empty((7, *z.shape))
        step = max(1, _TERMS_PER_BLOCK // self._ratios.size)
        for start in range(0, len(z), step):
            block = slice(start, start + step)
            self._sum_terms(x[block, :, None], y[block, :, None], sums[:, block])
        angle, log_norm, d1, d2, dd2, dd3, dd4 = sums
        conjugate = z.conj()
        return (
            1j * angle - log_norm / 2,
            d1 - conjugate * d2,
            dd2 + conjugate * (conjugate * dd4 - 2 * dd3),
        )

    def _sum_terms(self, x: Floats, y: Floats, sums: Floats) -> None:
        def reduce_terms(terms: Floats, powers: slice, outputs: slice) -> None:
            np.einsum("nrw,krw->knr", terms, self._weights[powers], out=sums[outputs])

        # In-place operations keep the working set in the CPU cache.
        real, imaginary = self._ratios * x, self._ratios * y
        norm = real - 2
        norm *= real
        np.subtract(1, real, out=real)
        reduce_terms(np.arctan2(imaginary, real, out=real), slice(0, 1), slice(0, 1))
        norm += np.square(imaginary, out=imaginary)
        reduce_terms(np.log1p(norm, out=real), slice(0, 1), slice(1, 2))
        norm += 1
        reduce_terms(np.divide(1, norm, out=norm), slice(1, 3), slice(2, 4))
        reduce_terms(np.square(norm, out=norm), slice(2, 5), slice(4, 7))
