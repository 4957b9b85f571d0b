"""Optional: ridge's careful route, least squares on an augmented matrix.

The objective is the RSS plus root^2 times the squared norm of theta, less
its `free` (unpenalised) entries. So root is sqrt(N lam).
"""

import numpy as np

from lsqlib._arrays import EPS, Array, Indices, largest, normalise, squares
from lsqlib.linear.basis import MOST_ERROR, Basis


class Augmented:
    """Solve [Phi; root I] theta = [y; 0] by least squares.

    `basis` is that of this matrix. Two cases use a different matrix:

    reduced  Phi's singular values have a gap. Only the penalty settles such a
             dependency, and rounding could outweigh it. So we fit a basis of
             the columns, and spread its coefficients x over them all, with
             minimum norm. That is a linear map, theta = T x, and the matrix
             is [C; root T], where C holds the columns of the basis.
    dual     Phi is wide, with no gap. We find the shortest (theta, e) with
             Phi theta + root e = y, giving the free entries almost no weight.
    """

    def __init__(self, Phi: Array, root: float, free: Indices) -> None:
        N, d = Phi.shape
        self.Phi, self.root, self.free = Phi, root, free
        log_weights = np.zeros(d + N, dtype=np.intp)
        spread = np.ptp(np.frexp(np.append(largest(Phi), root))[1])  # In bits.
        # A weight that is a further 100 bits down adds nothing to a norm.
        log_weights[free] = -(100 + spread) if root else 0
        self.basis = plain = Basis(Phi, log_weights[:d])
        self.dual = root > 0 and d > N and not plain.has_gap
        if self.dual:
            self.basis = Basis(np.c_[Phi, root * np.eye(N)], log_weights)
            units = np.append(plain.lengths, np.zeros(N))[:, None]
        elif root > 0:
            C, self.T = plain.reduce() if plain.has_gap else (Phi, np.eye(d))
            penalised = np.delete(self.T, free, axis=0)
            self.basis = Basis(np.vstack([C, root * penalised]))
            units = largest(C)[:, None]
        # The penalty hides Phi's scales from the test in `Basis`, so we add
        # them. A penalty that shrinks a coefficient by 1e14 needs the test
        # too, since rounding in y can then outweigh that coefficient.
        dwarfed = any(plain.lengths[plain.lengths > 0] < root / 1e7)
        if root > 0 and (plain.tested_units or dwarfed):
            self.basis.tested_units += [units > 0, units]
        # Phi's warnings stand only if the penalty is too small to cure them.
        too_small = self.basis.alerts and not self.dual
        self.alerts = plain.alerts if too_small else []

    def solve(self, Y: Array) -> tuple[Array, Array]:
        """Return theta and the residuals for each column of Y."""
        N, d = self.Phi.shape
        padding = np.zeros((len(self.basis.qr.A) - N, Y.shape[1]))
        x, residual = self.basis.solve(np.vstack([Y, padding]))
        if self.dual:
            return x[:d], self.root * x[d:]
        return self.T @ x if self.root else x, residual[:N]

    def leave_one_out(self, Y: Array) -> tuple[Array, Array]:
        """Return theta, and the mean squared error of a row that is left out.

        Each row takes the first of three methods that is accurate for it:
        1. residual / (1 - leverage), as in Allen's PRESS;
        2. at a leverage of 1, the change in y that most shortens theta;
        3. a new fit without that row.
        """
        # Method 1. A small 1 - leverage is found without a subtraction, as the
        # row's residual for its indicator: a response of 1 there, and else 0.
        (N, k), qr = Y.shape, self.basis.qr
        complement = 1 - qr.leverages()[:N]
        (high,) = np.nonzero(complement < 0.1)  # These have lost a digit.
        indicators = np.arange(N)[:, None] == high
        theta, residual = self.solve(np.c_[Y, indicators])
        complement[high] = residual[high, k:].diagonal()
        errors = residual[:, :k] / complement[:, None]

        # Method 2. Any y_i is fitted exactly, so the fit without row i
        # predicts the y_i that makes theta shortest. If u is the fit to that
        # row's indicator, |theta - e u| is least at e = theta'u / u'u.
        u, exponents = normalise(theta[:, k:])
        products, scale = theta[:, :k].T @ u, np.ldexp(squares(u), exponents)

        # That formula may be inaccurate in two ways. First, each nonzero entry
        # of u is off by EPS, which can swamp a product. That matters unless it
        # is negligible beside e or beside y.
        rounding = EPS * np.abs(theta[:, :k]).T @ (u != 0)
        size = np.abs(products) + np.outer(largest(Y), scale)
        accurate = (rounding <= MOST_ERROR * size).all(axis=0)
        # Second, unless every y is fitted exactly, the leverage may only seem
        # to be 1: tiny entries, or a faint penalty in the dual form, can leave
        # a residual that is too small to be told from 0.
        interpolates = len(self.basis.chosen) == N and not self.root
        accurate &= interpolates or not (self.basis.tiny_entries or self.dual)
        leverage_1 = ~residual[:, k:].any(axis=0) & accurate
        errors[high[leverage_1]] = (products / scale).T[leverage_1]

        # Method 3. Residuals are good to about 1e-30 times the condition
        # number, and 12 digits are wanted. The cap keeps the limit at 1e-12 or
        # below: beyond a condition of 1e6, a refit would lose digits too. In
        # the dual form they are coefficients, and are good until underflow.
        least = 1e-250 if self.dual else 1e-18 * min(qr.condition, 1e6)
        for i in high[~leverage_1 & (complement[high] < least)]:
            errors[i] = self._refit_without(i, Y)
        return theta[:, :k], np.mean(errors**2, axis=0)

    def _refit_without(self, i: int, Y: Array) -> Array:
        """Return row i's error from a new fit, in which that row is zero."""
        others = (np.arange(len(Y)) != i)[:, None]
        Phi, kept = self.Phi * others, Y * others
        theta, residual = Augmented(Phi, self.root, self.free).solve(kept)
        # The terms of Phi[i] @ theta cancel on data such as timestamps. So
        # predict only the change from the nearest row, whose residual we know.
        changes = self.Phi[i] - Phi
        j = np.argmin(np.abs(changes) @ largest(theta.T))
        return Y[i] - kept[j] + residual[j] - changes[j] @ theta
