"""Least squares on independent columns, by QR and iterative refinement.

The source is Björck, "Iterative refinement of linear least squares
solutions I", BIT 7 (1967). The caller scales A and B to entries of at most 1.
"""

from functools import cached_property

import numpy as np
import scipy

from lsqlib._arrays import EPS, Array, largest, squares
from lsqlib.linear import doubled

# Cholesky QR costs a third of Householder's, but its Q departs from
# orthogonality by EPS times the squared condition number (Yamamoto,
# Nakatsukasa, Yanagisawa and Fukaya, 2015). Up to here, each step of
# refinement still gains five digits.
CHOLESKY_CONDITION = 1e5
# Near the rank cut a step gains only a digit or two, and an entry 1e15 below
# the largest needs 30 digits.
MOST_STEPS = 30


class QR:
    """A = Q R, by Cholesky QR where that is enough, else by Householder's.

    Cholesky QR factorises A'A = R'R, by dpotrf, and takes Q = A inverse(R).
    `inverse` is that of R. Q is formed only when it is used, since R alone
    shows that A is singular.
    """

    def __init__(self, A: Array) -> None:
        self.A = A
        self.R, failed = scipy.linalg.lapack.dpotrf(A.T @ A)
        self.inverse, self.condition = invert(self.R)
        self.by_cholesky = not failed and self.condition < CHOLESKY_CONDITION
        if not self.by_cholesky:
            self.R = np.linalg.qr(A, mode="r")
            self.inverse, self.condition = invert(self.R)

    @cached_property
    def Q(self) -> Array:
        A = self.A
        return A @ self.inverse if self.by_cholesky else np.linalg.qr(A).Q

    @cached_property
    def slices(self) -> list[Array]:
        """Optional: A as a sum of matrices, the form that `doubled` takes."""
        return doubled.split(self.A, max(self.A.shape))

    def refine(self, B: Array) -> tuple[Array, Array]:
        """Return the least-squares X and residual, to the last digit.

        A large residual makes it necessary to correct both together, in

            [ I   A ] [ residual ]   [ B ]
            [ A'  0 ] [    X     ] = [ 0 ].
        """
        X, residual = self._solve(B, np.zeros((len(self.R), B.shape[1])))
        # A step multiplies the error by this at most.
        rate = EPS * self.condition ** (2 if self.by_cholesky else 1)
        previous = np.full(B.shape[1], np.inf)
        for _ in range(MOST_STEPS if X.size else 0):
            # In Björck's notation, f = B - residual - A X, g = -A' residual.
            # `doubled.residual(A, X, *terms)` is sum(terms) - A X, in twice
            # the working precision.
            f = doubled.residual(self.slices, X, B, -residual)
            g = doubled.residual([part.T for part in self.slices], residual)
            step, residual_step = self._solve(f, g)
            X, residual = X + step, residual + residual_step

            # Optional: stop when the next step would not move even the least
            # entry, or when the steps no longer halve. An entry below EPS may
            # be a true 0, so it needs only an absolute accuracy of EPS^2.
            change = largest(step) + self.condition * largest(residual_step)
            least = np.abs(np.vstack([X, residual])).min(axis=0)
            settled = rate * change <= EPS * (least + EPS)
            if (settled | (change > previous / 2)).all():
                break
            previous = change
        return X, residual

    def leverages(self) -> Array:
        """Optional: return the diagonal of the projection onto A's span."""
        # Q spans a perturbed A, but A inverse(R) in doubled precision spans A
        # itself. With no addends, `residual` is that product, up to its sign.
        return squares(QR(doubled.residual(self.slices, self.inverse)).Q.T)

    def _solve(self, B: Array, C: Array) -> tuple[Array, Array]:
        """Solve A X + residual = B and A' residual = C, unrefined.

        That is R X = Q'B - inverse(R') C, and residual = B - Q R X.
        """
        # A triangular solve. Unlike solve_triangular, it starts no threads on
        # a small problem.
        solve = scipy.linalg.blas.dtrsm
        RX = self.Q.T @ B - solve(1.0, self.R, C, trans_a=True)
        tall = len(self.Q) > len(self.R)  # A square A leaves no residual.
        return solve(1.0, self.R, RX), tall * (B - self.Q @ RX)


def invert(R: Array) -> tuple[Array, float]:
    """Invert a triangular R, and bound its condition, with scaled columns.

    The bound is the product of the Frobenius norms.
    """
    inverse, singular = scipy.linalg.lapack.dtrtri(R) if R.size else (R, 0)
    bound = np.sqrt(len(R) * squares(R) @ squares(inverse.T))
    return inverse, np.inf if singular else float(bound)
