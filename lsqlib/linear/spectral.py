"""The fast route along a ridge path: one SVD serves every penalty.

With X = U S V' and damping = 1 / (S^2 + penalty), theta is V S damping U' y
and the hat matrix is U S^2 damping U'. (So S^2 damping holds the usual filter
factors.) The axes of an array are (penalty, response, row or column or
singular value). `lengths` are those of the columns that X was computed from,
since its rounding errors follow them.
"""

from typing import NamedTuple

import numpy as np
import scipy

from lsqlib._arrays import EPS, LEAST_LENGTH, Array, Indices, norms, squares
from lsqlib.linear.basis import MOST_ERROR
from lsqlib.linear.rank import CENTRED, GAP, RANK_CUT, ROUNDING
from lsqlib.linear.refinement import invert


class SVD(NamedTuple):
    """X = US @ V', where V' = mixing @ right is not multiplied out.

    Usually `right` is V' and `mixing` is the identity. From a wide Gram matrix
    they are X and inverse(S) U', whose product would be costly.

    In units of EPS, rounding changes X by `X_error` along each singular
    vector, and the squared singular values by `S2_error`.
    """

    US: Array
    S: Array
    mixing: Array
    right: Array
    X_error: Array
    S2_error: float

    def sensitivity(self, damping: Array) -> tuple[Array, Array]:
        """Return each penalty's largest damping, and its condition number."""
        condition = np.max(self.X_error * np.sqrt(damping), axis=1)
        return damping.max(axis=1)[:, None], condition[:, None]


def path(Phi: Array, Y: Array, lams: Array, free: Indices) -> list[Array]:
    """Return theta, the leave-one-out risk, and their relative rounding error.

    `free` lists the unpenalised columns. An infinite error leaves a penalty
    to the careful route, as do extreme scales and dependent free columns.
    """
    (N, d), k, m = Phi.shape, Y.shape[1], len(lams)
    theta, loo = np.empty((m, k, d)), np.empty((m, k))
    lengths, error = norms(Phi), np.full(m, np.inf)
    scales = np.concatenate([[lengths.max()], lengths[free], norms(Y)])
    safe = np.minimum(scales, 1 / scales).min() > LEAST_LENGTH
    safe &= (lengths[free] >= ROUNDING * lengths.max()).all()
    # Frisch-Waugh-Lovell: fit the rest to what the free columns leave over.
    Q, R = np.linalg.qr(Phi[:, free])
    inverse, condition = invert(R[:, :N])
    # Past a condition of 1e6, the free columns would use up the ten digits.
    if not (safe and len(free) < min(N, d) and condition < 1 / GAP):
        return [theta.mT, loo, error]
    X, overlap = Phi, Q.T @ Phi
    if len(free):
        # In this order NumPy adds in place, which saves a copy of Phi.
        X, lengths = Q @ -overlap + Phi, lengths * condition
        X[:, free] = lengths[free] = 0
    for decompose in (_by_gram, _by_jacobi):  # The second only if needed.
        svd = _without_rounding(decompose(X, lengths), lengths)
        damping = 1 / (svd.S**2 + N * lams[:, None])
        weights = damping[:, None] * ((Y - Q @ (Q.T @ Y)).T @ svd.US)
        # With a row for each penalty and response, one product serves all.
        mixed = weights.reshape(m * k, -1) @ svd.mixing
        np.matmul(mixed, svd.right, out=theta.reshape(m * k, d))
        loo, loo_error = _leave_one_out(svd, damping, weights, Y, Q)
        theta_error = _theta_error(svd, damping, theta, Y, lengths)
        error = EPS * np.max(loo_error + theta_error, axis=1)
        if (error < MOST_ERROR)[lams > 0].all():
            break
    # The free columns fit what the others leave of y.
    theta[:, :, free] += (Y.T @ Q - theta @ overlap.T) @ inverse.T
    # With no penalty, the free columns count in the norm like the rest.
    error[(lams == 0) & (len(free) > 0)] = np.inf
    return [theta.mT, loo, error]


def _by_gram(X: Array, lengths: Array) -> SVD:
    """Diagonalise the smaller Gram matrix: quick, but it squares errors."""
    wide = X.shape[1] >= len(X)
    S2, vectors = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    S = np.sqrt(np.maximum(S2, (EPS * lengths.max()) ** 2))
    error = np.full(len(S), lengths.max())
    if wide:
        return SVD(vectors * S, S, (vectors / S).T, X, error, S2[-1])
    return SVD(X @ vectors, S, np.eye(len(S)), vectors.T, error, S2[-1])


def _by_jacobi(X: Array, lengths: Array) -> SVD:
    """Use Drmač and Veselić's Jacobi SVD, which mixed units do not upset."""
    wide = X.shape[1] >= len(X)
    # The options: pivot rows and columns, keep tiny values, perturb nothing.
    S, long, short, *_, failed = scipy.linalg.lapack.dgejsv(
        X.T if wide else X, joba=2, jobr=0, jobp=0
    )
    U, V = (short, long) if wide else (long, short)
    # Each column is off by EPS times its own length: along the singular
    # vectors, and also in the null space of a wide X.
    in_null_space = wide * (np.abs(1 - squares(V.T)) + EPS)
    error = np.sqrt(lengths**2 @ V**2 + np.max(lengths**2 * in_null_space))
    return SVD(U * S, S, np.eye(len(S)), V.T, error, np.inf if failed else 0)


def _without_rounding(svd: SVD, lengths: Array) -> SVD:
    """Drop the terms that are rounding error, if a spectral gap shows them.

    Centred wide data have such a term, and so has a full set of dummies.
    """
    US, S, mixing, right, X_error, S2_error = svd
    (small,) = np.nonzero(S / max(S.max(), lengths.max()) < GAP)
    # The length of each term in each column, as a share of that column's.
    terms = mixing[small] @ right * norms(US[:, small])[:, None]
    shares = (terms / np.where(lengths, lengths, np.inf)).T
    # As in `rank`, wide data are judged by the root mean square over columns.
    wide = len(lengths) > len(US)
    share = norms(shares) / len(shares) ** 0.5 if wide else abs(shares).max(0)
    # The term that centring leaves is constant down the rows, to 3 digits.
    constant = np.ptp(US[:, small], axis=0) < norms(US[:, small]) / 1000
    drop = small[share < np.where(wide & constant, CENTRED, RANK_CUT)]
    no_gap = len(drop) < np.sum(share < GAP)
    if no_gap or len(drop) in (0, len(S)):
        return svd
    keep = np.delete(np.arange(len(S)), drop)
    X_error = np.hypot(X_error[keep], X_error[drop].max())
    return SVD(US[:, keep], S[keep], mixing[keep], right, X_error, S2_error)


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
