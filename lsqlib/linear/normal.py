"""The fast route: the normal equations, refined once, with an error estimate.

These are Björck's corrected seminormal equations (1987), with R from Cholesky
in place of QR. F is the inverse of R.

Overflow and a failed factorisation give NaN, which fails every comparison
and so is never trusted. On small arrays, `dot` has less overhead than `@`.
"""

from contextlib import suppress

import numpy as np

from lsqlib._arrays import EPS, LEAST_LENGTH, Array, largest, norms, squares
from lsqlib.linear.rank import is_centred

# A block of rows stays in the cache, and its sums round less.
BLOCK_ROWS = 1024

# theta, the rank, the RSS, the lengths of the columns, and the estimated
# relative error for each response.
Attempt = tuple[Array, int, Array, Array, Array]


def tall(Phi: Array, Y: Array, penalty: Array | float = 0.0) -> Attempt:
    """Solve (Phi' Phi + diag(penalty)) theta = Phi' Y by Cholesky.

    The penalty is a number, or a column with an entry for each feature.
    """
    gram = Phi.T.dot(Phi)
    lengths = np.sqrt(gram.diagonal())
    gram.reshape(-1, 1)[:: len(gram) + 1] += penalty  # Along the diagonal.
    F = _inverse_factor(gram)
    theta = F.dot(F.T.dot(Phi.T.dot(Y)))

    # One step of iterative refinement. Its residual comes from Phi itself,
    # and so restores the digits that forming the Gram matrix lost.
    normal_residual, rss = -penalty * theta, np.zeros(Y.shape[1])
    for start in range(0, len(Y), BLOCK_ROWS):
        rows = Phi[start : start + BLOCK_ROWS]
        residual = Y[start : start + BLOCK_ROWS] - rows.dot(theta)
        normal_residual += rows.T.dot(residual)
        rss += squares(residual)
    theta += F.dot(F.T.dot(normal_residual))

    # The error is about EPS (condition + condition^2 * relative residual).

    # Optional: in detail, by Wedin's bound (1973), theta[j] is off by
    #     sensitivity[j] * EPS * (size + condition * residual_norm),
    # where sensitivity[j] is the norm of row j of the pseudoinverse, and size
    # that of the terms of Phi theta. The two `gains` make this relative to the
    # largest coefficient, in the caller's units and with columns of length 1.
    sensitivity, scaled = norms(F.T), lengths[:, None] * theta
    condition = (sensitivity * lengths).max()
    size, residual_norm = norms(scaled) + LEAST_LENGTH, np.sqrt(rss)
    gains = sensitivity.max() / largest(theta), condition / largest(scaled)
    error = EPS * (size + condition * residual_norm) * np.maximum(*gains)
    error += (EPS * condition**2) ** 2  # What one refinement leaves.
    # A nearly exact fit loses the digits of its RSS to cancellation. We want
    # 11 of those, two fewer than of theta, hence the 100.
    error += EPS * size / residual_norm / 100

    return theta, len(F), rss, lengths, error


def wide(Phi: Array, Y: Array) -> Attempt:
    """Solve the normal equations in their dual form, Phi Phi' dual = Y.

    Then theta = Phi' dual. F F' is the pseudoinverse of Phi Phi'.
    """
    N, gram, lengths = len(Phi), Phi @ Phi.T, norms(Phi)
    # A column whose squares underflow is tiny, not zero. That needs a warning.
    lengths[lengths == 0] = LEAST_LENGTH**2 * Phi[:, lengths == 0].any(axis=0)

    # Optional: unless the data are centred, F = _inverse_factor(gram). Centred
    # columns each sum to 0, so gram @ ones = 0. Adding a constant to gram
    # makes that eigenvalue trace / N. Afterwards we project `ones` out of F.
    centred = is_centred(Phi, lengths)
    F = _inverse_factor(gram + centred * gram.trace() / N**2)
    F -= F.mean(axis=0) if centred else 0

    theta = Phi.T @ (F @ (F.T @ Y))
    theta += Phi.T @ (F @ (F.T @ (Y - Phi @ theta)))  # One refinement.
    rss = centred * Y.sum(axis=0) ** 2 / N  # All but that direction is fitted.

    # Optional: the same bound, as a heuristic tested against exact fractions.
    # Rounding changes Phi by EPS * longest, and the pseudoinverse has a norm
    # of about `gain`, so theta is off by EPS * longest * gain * size.
    gain, longest = norms(F.T).max(), max(gram.max() ** 0.5, lengths.max())
    size = norms(theta) + gain * np.sqrt(rss) + LEAST_LENGTH
    scaled = norms(lengths[:, None] * theta) / lengths.max()
    error = EPS * longest * gain * size / scaled

    return theta, N - centred, rss, lengths, error


def _inverse_factor(gram: Array) -> Array:
    """Return F with F F' = inverse(gram), by Cholesky, or NaN."""
    with suppress(np.linalg.LinAlgError):
        if gram.diagonal().min() > LEAST_LENGTH**2:
            return np.linalg.inv(np.linalg.cholesky(gram).T)
    return np.full_like(gram, np.nan)
