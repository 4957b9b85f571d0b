"""Optional: residuals in twice the working precision, from ordinary products.

A matrix is cut into slices with so few bits that BLAS multiplies them
without any rounding (Ozaki, Ogita, Oishi and Rump, 2012).
"""

import numpy as np

from lsqlib._arrays import Array, normalise

PRECISION_BITS = 53


def split(A: Array, terms: int) -> list[Array]:
    """Cut entries of at most 1 into three slices that add up to them.

    Products of leading slices stay exact in sums of this many terms, since
    such a sum needs 2 * bits + log2(terms) bits, which is at most 53.
    """
    bits = (PRECISION_BITS - terms.bit_length()) // 2
    first = _rounded(A, bits)
    rest = A - first
    second = _rounded(rest, 2 * bits)
    return [first, second, rest - second]


def residual(slices: list[Array], X: Array, *addends: Array) -> Array:
    """Return sum(addends) - A @ X, given `split(A, max(A.shape))`."""
    A1, A2, A3 = slices
    X, exponents = normalise(-X)
    X1, X2, X3 = split(X, max(A1.shape))
    # Largest first. The first two are exact, and the third is tiny.
    products = A1 @ X1, A1 @ X2 + A2 @ X1, A1 @ X3 + A2 @ (X2 + X3) + A3 @ X
    total, *terms = [*addends] + [np.ldexp(P, exponents) for P in products]
    lost = np.zeros_like(total)
    for term in terms:
        # Knuth's TwoSum recovers exactly what each addition rounds away.
        rounded = total + term
        added = rounded - total
        lost += (total - (rounded - added)) + (term - added)
        total = rounded
    return total + lost


def _rounded(A: Array, bits: int) -> Array:
    """Round to multiples of 2^-bits. Scaling by a power of two is exact."""
    return np.rint(A * 2.0**bits) * 2.0**-bits
