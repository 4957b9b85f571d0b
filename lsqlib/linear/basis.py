"""The careful route: fit a basis of columns, then find the minimum norm.

1. Scale each column by a power of two.
2. Take the rank from the SVD, and choose that many independent columns.
3. Write y in that basis as Z, and the other columns as W, by refined QR.
4. Find the shortest theta with theta[chosen] + W theta[others] = Z.

For example, with dummies a and b and an intercept a + b, choosing a and b
gives W = (1, 1)', and Z holds the means of y in the two groups.
"""

import numpy as np
import scipy

from lsqlib._arrays import EPS, Array, Indices, largest, normalise, norms
from lsqlib.linear import rank
from lsqlib.linear.refinement import QR

# An entry this far below the largest of its column has last digits that
# doubled precision cannot see.
TINY_ENTRY = 1e-10
# Ridge promises 10 digits, and so does least squares on badly scaled columns.
MOST_ERROR = 1e-10
# `_shortest` multiplies by 2^sizes, which must be a normal float64 number.
MOST_EXPONENT = 1000
BADLY_SCALED = (
    "the columns of Phi, with any ridge penalty, differ too much in size for "
    "an accurate theta; rescale, or centre and rescale before taking powers"
)


class Basis:
    """With A = Phi / 2^exponents, A[:, others] = A[:, chosen] @ W.

    The `chosen` columns are independent, and `qr` factorises them.

    `ldexp(x, e)` is x * 2^e, which changes units without rounding. `shift` has
    the exponents of the responses. `sizes` has those of the columns, less a
    constant that puts them around 0.

    Optional: the norm that is minimised is that of theta * 2^log_weights,
    which lets ridge give its unpenalised columns a negligible weight.
    """

    def __init__(self, Phi: Array, log_weights: Indices | int = 0) -> None:
        N, d = Phi.shape
        # Step 1. Column-major order makes the work on each column contiguous.
        A, self.exponents = normalise(np.asfortranarray(Phi))
        # R has the lengths and angles of the columns of A, in fewer rows.
        qr = QR(A) if d <= N else None
        R = qr.R if qr else A
        sizes = self.exponents - log_weights
        self.sizes = sizes - (sizes.max() + sizes.min()) // 2
        # A length that overflows becomes the largest float.
        self.lengths = np.nan_to_num(np.ldexp(norms(R), self.exponents))

        # Optional: at extreme scales `solve` tests its answer, both as given
        # and with columns of length 1.
        if self.sizes.max() > MOST_EXPONENT:
            raise ValueError(BADLY_SCALED)
        both: list = [1, self.lengths[:, None]]
        self.tested_units = both if rank.scale_alerts(self.lengths) else []
        self.tiny_entries = _least(A).min() < TINY_ENTRY

        # Step 2. Inexact centring moves a singular value by up to CENTRED. So
        # below a condition number of 1 / CENTRED, the columns are independent.
        self.chosen, self.has_gap, alerts = np.arange(d), False, []
        if not (qr and qr.condition < 1 / rank.CENTRED):
            # Centring again removes the rounding error of the first centring.
            if rank.is_centred(Phi, self.lengths):
                A = A - A.mean(axis=0)
                R = QR(A).R if qr else A
            svd = rank.Spectrum(R)
            alerts = svd.alerts(rank.AMBIGUOUS, "float64")
            self.chosen, self.has_gap = self._choose(svd), svd.has_gap
        self.alerts = alerts or rank.float32_alerts(Phi, A)

        # Step 3, for the other columns. `solve` does it for y, and step 4.
        # Apart from rounding, W = qr.refine(A[:, others])[0].
        self.others = np.delete(np.arange(d), self.chosen)
        self.qr = qr if qr and not self.others.size else QR(A[:, self.chosen])
        self.W, self.W_error = self._dependencies(A[:, self.others])

    def solve(self, Y: Array) -> tuple[Array, Array]:
        """Return the minimum-norm theta and the residuals, or refuse."""
        B, shift = normalise(Y)
        Z, residual, error = self._coordinates(B)  # Essentially qr.refine(B).
        theta = self._shortest(Z, shift, self.W)
        if not np.isfinite(theta).all():
            raise ValueError("theta overflows float64; rescale y or Phi")
        # At extreme scales, refuse an answer that rounding has spoilt.
        if self.tested_units and not self._trusted(theta, Z, error, Y):
            raise ValueError(BADLY_SCALED)
        return theta, np.ldexp(residual, shift)

    def reduce(self) -> tuple[Array, Array]:
        """Optional: return C = Phi[:, chosen] and a matrix T, for ridge.

        T x is the shortest theta with Phi theta = C x.
        """
        shift = self.exponents[self.chosen]
        T = self._shortest(np.eye(len(shift)), shift, self.W)
        return np.ldexp(self.qr.A, shift), T

    def _shortest(self, Z: Array, shift: Indices, W: Array) -> Array:
        """Return the shortest theta that fits A[:, chosen] @ Z * 2^shift.

        This is step 4. With the tall matrix M = [I; W'], the fit is right when
        M' theta = Z, so theta = M inverse(M'M) Z.
        """
        # Optional: the rest evaluates that in the caller's units, where the
        # rows of M can differ greatly in size. Peters and Wilkinson (1970)
        # avoid forming M'M by an LU factorisation, which unlike QR never mixes
        # large rows into small ones. `order` and `rows` only permute.
        sizes, to_units = self.sizes[:, None], shift - self.exponents[:, None]
        order = np.argsort(np.append(self.chosen, self.others))
        if not W.any():  # The other columns, if there are any, are zero.
            padding = np.zeros((len(self.others), Z.shape[1]))
            return np.ldexp(np.vstack([Z, padding])[order], to_units)
        # Let M = L U, with L tall, and U' target = Z. Then L' theta = target,
        # whose shortest solution is L inverse(L'L) target. Pivoting tends to
        # leave L well conditioned.
        M = np.ldexp(np.vstack([np.eye(len(Z)), W.T])[order], sizes)
        rows, L, U = scipy.linalg.lu(M, p_indices=True, check_finite=False)
        target = scipy.linalg.blas.dtrsm(1.0, U, Z, trans_a=True)
        theta = L @ np.linalg.solve(L.T @ L, target)
        return np.ldexp(theta[rows], to_units + sizes)

    def _choose(self, svd: rank.Spectrum) -> Indices:
        """Optional: choose columns by pivoted QR of the singular vectors.

        This is the selection of Golub, Klema and Stewart (1976). We add
        weights, so that large columns come first. Those can promote a pivot
        that is only rounding error, so each pass keeps the pivots before the
        first such one, and goes on with the `rest` of the rows.
        """
        r, rest = svd.rank, svd.V[:, : svd.rank].T
        if r in (0, len(self.sizes)):
            return np.arange(r)
        # The error in the leading vectors, by Wedin's sin theta theorem.
        rounding = max(EPS, svd.values[r:].sum()) / svd.values[r - 1]
        chosen: list[int] = []
        while len(rest):
            # Midway between rounding and 1, in digits, but some column passes.
            tolerance = min(np.sqrt(rounding), norms(rest).max() / 2)
            weighted = np.ldexp(rest * (norms(rest) > tolerance), self.sizes)
            Q, _, order = scipy.linalg.qr(weighted, pivoting=True)
            rest = Q.T @ rest
            pivots = np.abs(rest[:, order].diagonal())
            count = max(1, rank.leading_count(pivots > tolerance))
            chosen, rest = [*chosen, *order[:count]], rest[count:]
        return np.array(sorted(chosen, key=lambda j: -self.sizes[j]))

    def _coordinates(self, B: Array) -> tuple[Array, Array, Array]:
        """Optional: return `qr.refine(B)`, and the error in the coordinates.

        Refinement leaves about 1e-30 where the answer is 0, and the units of
        a tiny column would magnify that. So what is this small becomes 0,
        unless the data have tiny entries, when it may be real. `rounding` is
        the change in each column of B that explains what refinement leaves.
        """
        X, residual = self.qr.refine(B)
        tiny_entries = self.tiny_entries | (_least(B) < TINY_ENTRY)
        rounding = len(B) * EPS**2 * (norms(X) + norms(B))
        residual *= tiny_entries | (norms(residual) > rounding)
        rounding += len(B) * EPS**2 * self.qr.condition * norms(residual)
        # A change in B reaches each coordinate through a row of inverse(R).
        error = np.outer(norms(self.qr.inverse.T), rounding)
        X *= tiny_entries | (np.abs(X) > np.minimum(error, EPS * largest(X)))
        error *= tiny_entries | (X != 0)
        # That bound lets N errors add up. In practice they mostly cancel.
        return X, residual, error / len(B) + EPS * np.abs(X)

    def _dependencies(self, B: Array) -> tuple[Array, Array]:
        """Optional: return the coordinates W of B, and their error.

        If column c is a + b only to rounding, W gives it 1e-16 of some fourth
        column too. Should that one be tiny, the minimum norm would use c in
        its place. So, by a rule of our own, the entries of W that only fit
        rounding error become 0.
        """
        W, residual, error = self._coordinates(B)
        parts = self.qr.R @ W
        # Row k is the length of the part of each column that needs chosen[k:].
        tail = np.sqrt(np.cumsum(parts[::-1] ** 2, axis=0)[::-1])
        negligible = tail < rank.RANK_CUT * norms(B)
        # A negligible tail becomes 0 only if c is seen to be rounded, since an
        # exact c = a + 1e-13 b needs its tail. There are two signs of that.
        # 1. c lies outside the span, as a rounded a + b does in tall data. It
        #    does so by about EPS, and an exact c by about EPS^2. The limit
        #    is their geometric mean.
        # 2. In wide data nothing lies outside the span, so we look for a tail
        #    that falls suddenly, by a whole GAP. With a = (1, 2), b = (0, 1),
        #    a rounded c = a / 3 has a tail of 1e-17 b, which goes. With
        #    a = (1, 0), c = (1, 1e-13) holds its tail to every digit, and so
        #    keeps it: hence the test for a small entry in c. Tiny entries in
        #    the basis, as of high powers, make real tails too.
        sudden = (negligible | (tail > rank.GAP)).all(axis=0)
        sudden &= (_least(B) > rank.GAP) & (not self.tiny_entries)
        negligible &= (norms(residual) > EPS**1.5) | sudden
        W -= self.qr.inverse @ (parts * negligible)
        return W * ~negligible, error * ~negligible

    def _trusted(self, theta: Array, Z: Array, error: Array, Y: Array) -> bool:
        """Optional: say if theta keeps its digits in the `tested_units`.

        `error` is that of the coordinates Z.
        """
        B, shift = normalise(Y)
        if len(theta) > len(B):
            # Wide data need the small columns that a cut with no gap loses,
            # and the terms of Phi @ theta can cancel until, with under four
            # digits left, the fit visibly fails to reproduce y.
            lost = len(Z) < len(B) and not self.has_gap
            terms = np.ldexp(theta, self.exponents[:, None] - shift)
            if lost or EPS * np.abs(terms).max() > 1e-4:
                return False
        # Where a coordinate hardly depends on y, as under a huge penalty, we
        # allow for no more than ten ulps in each entry of y.
        by_entry = 10 * EPS * abs(self.qr.inverse @ self.qr.Q.T) @ abs(B)
        # A statistical condition estimate (Kenney and Laub, 1994): solve again
        # with random errors. They are magnified by 1e4, or rounding might undo
        # them, and by a further 3, since a draw can fall short.
        draw = np.random.default_rng(0).normal
        W = self.W + self.W_error * draw(0, 3e4, self.W.shape)
        Z = Z + np.minimum(error, by_entry) * draw(0, 3e4, Z.shape)
        change = (self._shortest(Z, shift, W) - theta) / 1e4
        return all(
            all(largest(units * change) <= MOST_ERROR * largest(units * theta))
            for units in self.tested_units
        )


def _least(A: Array) -> Array:
    """Return each column's least magnitude, apart from zeros."""
    return np.abs(A).min(axis=0, where=A != 0, initial=1)
