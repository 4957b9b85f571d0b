"""Optional: least squares and ridge on a stack of small problems at once.

Phi is (trials, N, d) and y is (trials, N). Ridge minimises the RSS plus
``sum(penalty * theta**2)``. Each method returns theta, and says for which
problems its rounding error is small enough to trust.
"""

import numpy as np
from numpy.linalg import norm

from lsqlib._arrays import EPS, LEAST_LENGTH, Array, Mask
from lsqlib.linear.rank import RANK_CUT

# `simulate` promises about nine digits, far beyond any Monte Carlo error.
TOLERANCE = 2e-9


def by_normal_equations(
    Phi: Array, y: Array, penalty: Array | float
) -> tuple[Array, Mask]:
    """Solve G x = b, where G = A'A + diag(penalty).

    Usually A is Phi and x is theta. Wide data with an equal penalty on every
    column take the dual form, in which A = Phi', b = y and theta = A x.
    """
    dual = Phi.shape[2] > Phi.shape[1] and np.ptp(penalty) == 0
    A, penalty = (Phi.mT, np.max(penalty)) if dual else (Phi, penalty)
    G, b = A.mT @ A, y if dual else matvec(A.mT, y)
    diagonal = np.einsum("tii->ti", G)  # A view, which can be written.
    diagonal += penalty
    # Scale G to a unit diagonal, lest the units steer the pivoting. The rank
    # of wide data depends on the sizes of the rows, so those are scaled alike.
    lengths = np.sqrt(diagonal.max(axis=1)[:, None] if dual else diagonal)
    G /= lengths[:, None] * lengths[:, :, None]
    try:
        # LAPACK finds a right inverse. Its transpose is the left one we need.
        inverse = np.linalg.inv(G).mT
    except np.linalg.LinAlgError:  # One singular G fails the whole stack.
        return np.zeros(Phi[:, 0].shape), np.full(len(y), False)
    x = matvec(inverse, b / lengths) / lengths

    # The relative error is about EPS times the inverse's norm. The factor of
    # 10 is a margin for the rounding in forming G.
    error = 10 * EPS * norm(inverse, np.inf, axis=(1, 2))
    error[lengths.min(axis=1) < LEAST_LENGTH] = np.inf
    return matvec(A, x) if dual else x, error <= TOLERANCE


def by_svd(Phi: Array, y: Array) -> tuple[Array, Mask]:
    """Use the pseudoinverse, for singular or ill-conditioned designs.

    `least_squares` takes the rank from columns of length 1. A singular value
    is dropped here only if it would be well below that cut at any column's
    scale, and a doubtful one makes the condition number too large to trust.
    """
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    nonzero = Phi.any(axis=1)
    shortest = norm(Phi, axis=1).min(axis=1, where=nonzero, initial=np.inf)
    kept = np.where(s > RANK_CUT / 10 * shortest[:, None], s, np.inf)
    theta = matvec(Vt.mT, matvec(U.mT, y) / kept) * nonzero
    # The relative error is about eps (kappa + kappa^2 residual / size), by
    # Theorem 18.1 of Trefethen and Bau. Each term is bounded by itself.
    kappa = s[:, 0] / np.minimum(kept.min(axis=1), shortest)
    residual = norm(y - matvec(Phi, theta), axis=1)
    size, most = s[:, 0] * norm(theta, axis=1), TOLERANCE / EPS
    return theta, (kappa <= most) & (kappa**2 * residual <= most * size)


def matvec(stack: np.ndarray, vectors: Array) -> Array:
    """Multiply each matrix by its own vector."""
    return (stack @ vectors[..., None])[..., 0]
