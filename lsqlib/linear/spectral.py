"""The fast route along a ridge path: one SVD serves every penalty.

With X = U S V' and damping = 1 / (S^2 + penalty), theta is V S damping U' y
and the hat matrix is U S^2 damping U'. (So S^2 damping holds the usual filter
factors.) The axes of an array are (penalty, response, row or column or
singular value).
"""

import numpy as np

from lsqlib._arrays import EPS, LEAST_LENGTH, Array, Indices, norms, squares
from lsqlib.linear.basis import MOST_ERROR
from lsqlib.linear.rank import GAP, ROUNDING
from lsqlib.linear.refinement import invert
from lsqlib.linear.svd import SVD, by_gram, by_jacobi, without_rounding


def path(Phi: Array, Y: Array, lams: Array, free: Indices) -> list[Array]:
    """Return theta, the leave-one-out risk, and their relative rounding error.

    `free` lists the unpenalised columns. An infinite error leaves a penalty
    to the careful route, as do extreme scales and dependent free columns.
    """
    (N, d), k, m = Phi.shape, Y.shape[1], len(lams)
    lengths = norms(Phi)
    scales = np.concatenate([[lengths.max()], lengths[free], norms(Y)])
    safe = np.minimum(scales, 1 / scales).min() > LEAST_LENGTH
    safe &= (lengths[free] >= ROUNDING * lengths.max()).all()
    # Frisch-Waugh-Lovell: fit the rest to what the free columns leave over.
    Q, R = np.linalg.qr(Phi[:, free])
    inverse, condition = invert(R[:, :N])
    # Past a condition of 1e6, the free columns would use up the ten digits.
    if not (safe and len(free) < min(N, d) and condition < 1 / GAP):
        return [np.empty((m, d, k)), np.empty((m, k)), np.full(m, np.inf)]
    X, overlap = Phi, Q.T @ Phi
    if len(free):
        # In this order NumPy adds in place, which saves a copy of Phi.
        X, lengths = Q @ -overlap + Phi, lengths * condition
        X[:, free] = lengths[free] = 0
    for decompose in (by_gram, by_jacobi):  # The second only if needed.
        svd = without_rounding(decompose(X, lengths), lengths)
        damping = 1 / (svd.S**2 + N * lams[:, None])
        weights = damping[:, None] * ((Y - Q @ (Q.T @ Y)).T @ svd.US)
        loo, loo_error = _leave_one_out(svd, damping, weights, Y, Q)
        # With a row for each penalty and response, one product serves all.
        theta = weights.reshape(m * k, -1) @ svd.mixing @ svd.right
        theta = theta.reshape(m, k, d)
        theta_error = _theta_error(svd, damping, theta, Y, lengths)
        error = EPS * np.max(loo_error + theta_error, axis=1)
        if (error < MOST_ERROR)[lams > 0].all():
            break
    if len(free):
        # The free columns fit what the others leave of y.
        theta[:, :, free] += (Y.T @ Q - theta @ overlap.T) @ inverse.T
        # With no penalty, the free columns count in the norm like the rest.
        error[lams == 0] = np.inf
    return [theta.mT, loo, error]


def _leave_one_out(
    svd: SVD, damping: Array, weights: Array, Y: Array, Q: Array
) -> tuple[Array, Array]:
    """Return the mean of (residual / (1 - leverage))^2, and error / EPS.

    This is the PRESS statistic over N. Q spans the free columns, and
    `complement` is 1 - leverage, for each row. With those columns alone it is
    `unspanned`, and the residual is `unfitted`.
    """
    (m, k, r), N, S = weights.shape, len(Y), svd.S
    top_damping, condition = svd.sensitivity(damping)
    hat_error = complement_error = 1 + condition + svd.S2_error * top_damping
    residual_error = hat_error * norms(Y)
    unspanned, unfitted = 1 - squares(Q.T), Y.T - Y.T @ Q @ Q.T
    # The count alone is not enough: U must be orthogonal to Q, to rounding.
    square = r + len(Q.T) == N
    if square and abs(unspanned - svd.US**2 @ S**-2).max() < 100 * EPS:
        # U and Q span everything, so 1 - hat = U penalty damping U'. That
        # needs no subtraction, and the penalty cancels in the ratio.
        residual_error = hat_error * norms((weights / S).T).T
        residual_error += top_damping * norms(Y)
        complement_error, unspanned[:], unfitted[:] = top_damping, 0, 0
        # With these signs, the loop below adds where it otherwise subtracts.
        damping, weights = -damping / S**2, -weights / S**2
    total, smallest = np.zeros((m, k)), np.full(m, np.inf)
    # Blocks of rows keep the arrays in the cache, and the memory small. With
    # under 16 rows, a product would be all overhead.
    step = 16 + 2**15 // (m * k)
    for rows in (slice(i, i + step) for i in range(0, N, step)):
        US = svd.US[rows].T
        complement = unspanned[rows] - damping @ US**2
        fitted = (weights.reshape(-1, r) @ US).reshape(m, k, -1)
        errors = (unfitted[:, rows] - fitted) / complement[:, None]
        total += np.vecdot(errors, errors)
        smallest = np.minimum(smallest, complement.min(axis=1))
    error = residual_error / np.sqrt(total) + complement_error
    return total / N, error / np.abs(smallest[:, None])


def _theta_error(
    svd: SVD, damping: Array, theta: Array, Y: Array, lengths: Array
) -> Array:
    """Estimate theta's relative error / EPS, as given and when scaled."""
    top_damping, condition = svd.sensitivity(damping)
    size = norms(theta.T).T
    scaled_size = np.einsum("mkj,mkj,j->mk", theta, theta, lengths**2) ** 0.5
    # To first order, rounding in X acts like this change in y.
    change = condition * (norms(Y) + scaled_size)
    # A Gram matrix, or the null space of a wide X, also rotates theta.
    rotation = svd.S2_error * top_damping + (len(lengths) >= len(Y))
    scaled_error = change * condition + rotation * lengths.max() * size
    return change * np.sqrt(top_damping) / size + scaled_error / scaled_size
