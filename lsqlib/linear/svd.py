"""Two ways to take an SVD for `spectral`, each with its rounding errors.

The columns of X come with rounding errors of about EPS * `lengths`.
"""

from typing import NamedTuple

import numpy as np
import scipy

from lsqlib._arrays import EPS, Array, norms, squares
from lsqlib.linear.rank import GAP, RANK_CUT


class SVD(NamedTuple):
    """X = US @ V', where US is (N, r) and S has r entries.

    V' is kept as the product `mixing @ right`, since on wide data it would be
    costly to form: there it is (inverse(S) U') @ X. Otherwise mixing = I.

    Optional: in units of EPS, rounding changes X by `X_error` along each
    singular vector, and the squared singular values by `S2_error`.
    """

    US: Array
    S: Array
    mixing: Array
    right: Array
    X_error: Array
    S2_error: float


def by_gram(X: Array, lengths: Array) -> SVD:
    """Diagonalise the smaller Gram matrix: quick, but it squares errors."""
    wide = X.shape[1] >= len(X)
    S2, vectors = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    # Smaller values are rounding, and we shall divide by S.
    S = np.sqrt(np.maximum(S2, (EPS * lengths.max()) ** 2))
    error = np.full(len(S), lengths.max())
    if wide:
        return SVD(vectors * S, S, (vectors / S).T, X, error, S2[-1])
    return SVD(X @ vectors, S, np.eye(len(S)), vectors.T, error, S2[-1])


def by_jacobi(X: Array, lengths: Array) -> SVD:
    """Use the Jacobi SVD of Drmač and Veselić (2008).

    It finds small singular values accurately even if the columns' norms differ
    greatly, as they do in mixed units.
    """
    wide = X.shape[1] >= len(X)
    jacobi, tall = scipy.linalg.lapack.dgejsv, X.T if wide else X
    # The options: pivot rows and columns, keep tiny values, perturb nothing.
    S, left, right, *_, failed = jacobi(tall, joba=2, jobr=0, jobp=0)
    U, V = (right, left) if wide else (left, right)
    # Optional: each column is off by EPS times its own length, along the
    # singular vectors and also in the null space of a wide X.
    in_null_space = wide * (np.abs(1 - squares(V.T)) + EPS)
    error = np.sqrt(lengths**2 @ V**2 + np.max(lengths**2 * in_null_space))

    return SVD(U * S, S, np.eye(len(S)), V.T, error, np.inf if failed else 0)


def truncate(svd: SVD, lengths: Array) -> SVD:
    """Optional: truncate the SVD, if a gap shows which terms are rounding.

    A term is one singular value with its two vectors. Centred wide data have
    one of rounding error, and so have a full set of dummies and each free
    column, which is 0 in X. Under a small penalty it would add noise to theta.
    Our rule is that it goes if its share of the columns, in root mean square,
    is under RANK_CUT, and no other term's is between that and GAP.
    """
    US, S, mixing, right, X_error, S2_error = svd
    (small,) = np.nonzero(S / max(S.max(), lengths.max()) < GAP)
    # The length of each term in each column, as a share of that column's.
    terms = mixing[small] @ right * norms(US[:, small])[:, None]
    shares = (terms / np.where(lengths, lengths, np.inf)).T
    share = norms(shares) / np.count_nonzero(lengths) ** 0.5
    drop = small[share < RANK_CUT]
    no_gap = len(drop) < np.sum(share < GAP)
    if no_gap or len(drop) in (0, len(S)):
        return svd
    keep = np.delete(np.arange(len(S)), drop)
    X_error = np.hypot(X_error[keep], X_error[drop].max())
    return SVD(US[:, keep], S[keep], mixing[keep], right, X_error, S2_error)
