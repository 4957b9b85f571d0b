"""The fast route along a ridge path: one SVD serves every penalty.

With X = U S V' and damping = 1 / (S^2 + penalty), theta is V S damping U' y
and the hat matrix is U S^2 damping U'. Below, the axes of an array are
(penalty, response, row or column or singular value).
"""

import numpy as np

from lsqlib._inputs import Array, Indices
from lsqlib.linear.basis import MOST_ERROR
from lsqlib.linear.floats import EPS, norms, squares
from lsqlib.linear.rank import GAP, ROUNDING
from lsqlib.linear.refinement import invert
from lsqlib.linear.svd import SVD, by_gram, by_jacobi, without_rounding

# Between this and its inverse, no fourth power overflows or underflows.
LEAST_LENGTH = 1e-60
# Penalties are taken in blocks, whose residuals hold about 8 MB.
BLOCK_ENTRIES = 2**20


def path(Phi: Array, Y: Array, lams: Array, free: Indices) -> list[Array]:
    """Return theta, the leave-one-out errors, and their relative error.

    `free` lists the unpenalised columns. An infinite error leaves a penalty
    to the careful route, as do extreme scales and dependent free columns.
    """
    (N, d), k, m = Phi.shape, Y.shape[1], len(lams)
    theta, loo = np.empty((m, k, d)), np.empty((m, k))
    lengths, error = norms(Phi), np.full(m, np.inf)
    scales = np.concatenate([[lengths.max()], lengths[free], norms(Y)])
    safe = np.minimum(scales, 1 / scales).min() > LEAST_LENGTH
    tiny = (lengths[free] < ROUNDING * lengths.max()).any()
    if not safe or tiny or len(free) >= min(N, d):
        return [theta.mT, loo, error]

    # Frisch-Waugh-Lovell: fit the rest to what the free columns leave over.
    Q, R = np.linalg.qr(Phi[:, free])
    inverse, condition = invert(R)
    if not condition < 1 / GAP:
        return [theta.mT, loo, error]
    X, overlap = Phi, Q.T @ Phi
    if len(free):
        # In this order NumPy adds in place, which saves a copy of Phi.
        X, lengths = Q @ -overlap + Phi, lengths * condition
        X[:, free] = lengths[free] = 0
    step = 1 + BLOCK_ENTRIES // (N * k)
    for decompose in (by_gram, by_jacobi):  # The second only if it is needed.
        svd = without_rounding(decompose(X, lengths), lengths)
        for block in (slice(i, i + step) for i in range(0, m, step)):
            damping = 1 / (svd.S**2 + N * lams[block, None])
            # With a row for each penalty and response, one product serves all.
            weights = damping[:, None] * ((Y - Q @ (Q.T @ Y)).T @ svd.US)
            weights = weights.reshape(-1, len(svd.S))
            rows = theta[block].reshape(-1, d)
            np.matmul(weights @ svd.mixing, svd.right, out=rows)
            loo[block], loo_error = _leave_one_out(svd, damping, weights, Y, Q)
            theta_error = _theta_error(svd, damping, theta[block], Y, lengths)
            error[block] = EPS * np.max(loo_error + theta_error, axis=1)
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

    Q spans the free columns. `complement` is 1 - leverage, for each row.
    """
    (N, k), S2, US2 = Y.shape, svd.S**2, svd.US.T**2
    top_damping, condition = _sensitivity(svd, damping)
    hat_error = 1 + condition + svd.S2_error * top_damping
    unspanned = 1 - squares(Q.T)
    if np.abs(unspanned - 1 / S2 @ US2).max() < 100 * EPS:
        # U and Q span everything, so 1 - hat = U penalty damping U'. That
        # needs no subtraction, and the penalty cancels in the ratio.
        residual = (weights / S2 @ svd.US.T).reshape(-1, k, N)
        complement, complement_error = damping / S2 @ US2, top_damping
        residual_error = hat_error * _lengths(residual)
        residual_error += top_damping * norms(Y)
    else:
        residual = (-weights @ svd.US.T).reshape(-1, k, N)
        residual += Y.T - Y.T @ Q @ Q.T
        complement, complement_error = unspanned - damping @ US2, hat_error
        residual_error = hat_error * norms(Y)
    residual /= complement[:, None]
    length, least = _lengths(residual), complement.min(axis=1)[:, None]
    error = (residual_error / length + complement_error) / np.abs(least)
    return length**2 / N, error


def _theta_error(
    svd: SVD, damping: Array, theta: Array, Y: Array, lengths: Array
) -> Array:
    """Bound theta's relative error / EPS, as given and on unit columns."""
    top_damping, condition = _sensitivity(svd, damping)
    size = _lengths(theta)
    scaled_size = np.sqrt(theta**2 @ lengths**2)
    # To first order, rounding in X acts like this change in y.
    change = condition * (norms(Y) + scaled_size)
    # A Gram matrix, or the null space of a wide X, also rotates theta.
    rotation = svd.S2_error * top_damping + (len(lengths) >= len(Y))
    scaled_error = change * condition + rotation * lengths.max() * size
    return change * np.sqrt(top_damping) / size + scaled_error / scaled_size


def _sensitivity(svd: SVD, damping: Array) -> tuple[Array, Array]:
    """Return each penalty's largest damping, and its condition number."""
    condition = np.max(svd.X_error * np.sqrt(damping), axis=1)
    return damping.max(axis=1)[:, None], condition[:, None]


def _lengths(X: Array) -> Array:
    """Return the lengths along the last axis."""
    return norms(X.T).T
