"""The fast route along a ridge path: one SVD serves every penalty.

X is Phi with the free (unpenalised) columns projected out. Let X = U S V', and
let resolvent = 1 / (S^2 + N lam), the eigenvalues of the inverse of
X'X + N lam I. Then theta = V c, where c = S resolvent U' y. If Q is a basis of
the free columns, the hat matrix is H = Q Q' + U S^2 resolvent U', and the
leave-one-out risk is the mean of ((y - H y) / (1 - diag H))^2.

With m penalties, k responses and r singular values, `resolvent` is (m, r) and
c is (m, k, r).
"""

import numpy as np

from lsqlib._arrays import EPS, LEAST_LENGTH, Array, Indices, norms, squares
from lsqlib.linear import basis, rank, refinement, solver
from lsqlib.linear.svd import SVD, by_gram, by_jacobi, truncate


def path(Phi: Array, Y: Array, lams: Array, free: Indices) -> list[Array]:
    """Return theta, the leave-one-out risk, and their relative rounding error.

    An infinite error leaves a penalty to the careful route.
    """
    (N, d), k, m = Phi.shape, Y.shape[1], len(lams)
    lengths = norms(Phi)
    if d > N and rank.is_centred(Phi, lengths):
        Phi = Phi - Phi.mean(axis=0)  # The first centring's rounding error.
    Q, R = np.linalg.qr(Phi[:, free])
    inverse, condition = refinement.invert(R[:, :N])

    # Optional: give up at extreme scales, and on dependent free columns. Past
    # a condition number of 1e6, those would use up the ten digits.
    scales = np.concatenate([[lengths.max()], lengths[free], norms(Y)])
    safe = np.minimum(scales, 1 / scales).min() > LEAST_LENGTH
    if not (safe and len(free) < min(N, d) and condition < 1e6):
        return [np.empty((m, d, k)), np.empty((m, k)), np.full(m, np.inf)]

    # Frisch-Waugh-Lovell: fit the rest to what the free columns leave over.
    X, QtPhi = Phi, Q.T @ Phi
    if len(free):
        # X = Phi - Q Q' Phi. In this order NumPy adds in place, with no copy.
        # The projection magnifies rounding by the free columns' condition. We
        # scale `lengths` so that the error in X stays about EPS * lengths.
        X, lengths = Q @ -QtPhi + Phi, lengths * condition
        X[:, free] = QtPhi[:, free] = lengths[free] = 0
    for decompose in (by_gram, by_jacobi):  # The second only if needed.
        fits = Fits(truncate(decompose(X, lengths), lengths), lams, Y, Q)
        error = fits.rounding_error(Y, lengths)
        if (error < basis.MOST_ERROR)[lams > 0].all():
            break
    theta = fits.theta
    if len(free):
        # theta[free] = inverse(R) Q' (y - Phi theta) fits what is left of y.
        # For a centred y, Q' y would be all rounding, so `solve` fits y alone.
        alone = solver.solve(Phi[:, free], Y)[0].theta
        theta[:, :, free] = alone.T - theta @ QtPhi.T @ inverse.T

        # Optional: inverse(R) magnifies the errors in QtPhi and in `alone`,
        # and that in Phi theta times the cosine between Phi and Q.
        cosine = np.fmax.reduce(norms(QtPhi) / lengths) * condition
        change = (error[:, None] * cosine + EPS) * _norm(theta, lengths)
        change += EPS**2 * norms(Y)
        for units in (np.ones(d), norms(Phi)):
            gain = max(units[free] * norms(inverse.T)) / _norm(theta, units)
            error = np.maximum(error, np.max(gain * change, axis=1))

        # At lam = 0 the minimum norm counts theta[free] too, so give up.
        error[lams == 0] = np.inf
    return [theta.mT, fits.loo, error]


class Fits:
    """`theta` and `loo` at every penalty, given Q for the free columns."""

    def __init__(self, svd: SVD, lams: Array, Y: Array, Q: Array) -> None:
        self.svd, US, S = svd, svd.US, svd.S
        (N, k), m = Y.shape, len(lams)
        # The residuals, and 1 - leverage, of a fit by the free columns alone.
        residual, complement = (Y - Q @ (Q.T @ Y)).T, 1 - squares(Q.T)
        self.resolvent = 1 / (S**2 + N * lams[:, None])
        self.c = self.resolvent[:, None] * (residual @ US)
        # Above, residual @ US is S U' y. Now multiply c by V', which is kept
        # as mixing @ right. One product serves all penalties.
        theta = self.c.reshape(m * k, -1) @ svd.mixing @ svd.right
        self.theta = theta.reshape(m, k, -1)

        # Optional: on wide data, U and Q together span all N dimensions, and
        # every leverage is so near 1 that 1 - leverage would lose its digits.
        # The test allows a hundred ulps for the rounding in a sum.
        full = len(S) + len(Q.T) == N
        self.spans = full and max(abs(complement - US**2 @ S**-2)) < 100 * EPS

        self.loo, self.smallest = self._leave_one_out(residual, complement)

    def _leave_one_out(self, residual: Array, complement: Array) -> tuple:
        """Optional: evaluate the leave-one-out formula, in blocks of rows.

        That is Allen's PRESS (1974) over N. The fit by X takes U S c off the
        given residual, and U^2 S^2 resolvent off the complement. The second
        result is the least 1 - leverage, for `rounding_error`.
        """
        c, resolvent, S2 = self.c, self.resolvent, self.svd.S**2
        (m, k, r), N = c.shape, len(complement)
        # Optional: here 1 - hat = N lam U resolvent U', with no subtraction,
        # and N lam cancels in the ratio. That leaves U c / S over
        # U^2 resolvent, which the loop gives after this substitution.
        if self.spans:
            residual, complement = 0 * residual, 0 * complement
            c, resolvent = -c / S2, -resolvent / S2

        total, smallest = np.zeros((m, k)), np.full(m, np.inf)
        # Blocks of 2^15 numbers (256 kB) stay in the cache, and save memory.
        # With under 16 rows, a product would be all overhead.
        step = 16 + 2**15 // (m * k)
        for rows in (slice(i, i + step) for i in range(0, N, step)):
            US = self.svd.US[rows].T
            divisor = complement[rows] - resolvent @ US**2
            fitted = (c.reshape(-1, r) @ US).reshape(m, k, -1)
            errors = (residual[:, rows] - fitted) / divisor[:, None]
            total += np.vecdot(errors, errors)
            smallest = np.minimum(smallest, divisor.min(axis=1))
        return total / N, np.abs(smallest[:, None])

    def rounding_error(self, Y: Array, lengths: Array) -> Array:
        """Optional: estimate the relative error of the fits at each penalty.

        These first-order heuristics are our own. They are not derived here,
        but tested against exact fractions. Each term is in units of EPS.
        """
        svd, theta, gain = self.svd, self.theta, self.resolvent.max(1)[:, None]
        condition = np.max(svd.X_error * self.resolvent**0.5, axis=1)[:, None]

        # In theta, as given and with scaled columns. Rounding in X acts like a
        # change in y. A Gram matrix, or a null space, also rotates theta.
        size, scaled = np.sqrt(np.vecdot(theta, theta)), _norm(theta, lengths)
        change = condition * (norms(Y) + scaled)
        rotation = svd.S2_error * gain + (len(lengths) >= len(Y))
        error = (change * condition + rotation * lengths.max() * size) / scaled
        error += change * np.sqrt(gain) / size

        # In leave-one-out, through the residual and through 1 - leverage.
        in_leverage = 1 + condition + svd.S2_error * gain
        in_residual = in_leverage * norms(Y)
        if self.spans:
            in_residual = in_leverage * np.linalg.norm(self.c / svd.S, axis=2)
            in_residual, in_leverage = in_residual + gain * norms(Y), gain
        in_loo = in_residual / np.sqrt(len(Y) * self.loo) + in_leverage
        return EPS * np.max(error + in_loo / self.smallest, axis=1)


def _norm(theta: Array, units: Array) -> Array:
    """Return the norm of units * theta, for each penalty and response."""
    return np.einsum("mkj,mkj,j->mk", theta, theta, units**2) ** 0.5
