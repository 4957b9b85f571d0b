"""Ridge regression, at one penalty or along a path with leave-one-out."""

from dataclasses import dataclass

import numpy as np

from lsqlib import _inputs
from lsqlib._arrays import Array, ArrayLike, Columns
from lsqlib._limits import progress
from lsqlib.linear import basis, normal, rank, solver, spectral
from lsqlib.linear.augmented import Augmented


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """The result of `ridge`.

    Attributes
    ----------
    theta : ndarray, shape (d,) or (d, k)
        The minimiser.
    """

    theta: Array


@dataclass(frozen=True, eq=False)
class RidgePath:
    """The result of `ridge_path`, with one row for each penalty.

    Attributes
    ----------
    theta : ndarray, shape (len(lams), d) or (len(lams), d, k)
        The minimisers.
    loo : ndarray, shape (len(lams),) or (len(lams), k)
        The mean squared leave-one-out errors.
    """

    theta: Array
    loo: Array


def ridge(
    Phi: ArrayLike, y: ArrayLike, lam: float, *, unpenalised: Columns = None
) -> RidgeFit:
    """Minimise ``|y - Phi theta|^2 / N + lam |theta|^2``.

    Parameters
    ----------
    Phi : array_like, shape (N, d)
        The design matrix, of any shape and rank. No intercept is added.
    y : array_like, shape (N,) or (N, k)
        One response, or k of them side by side.
    lam : float
        The penalty, 0 or more. scikit-learn's ``alpha`` is ``N * lam``.
    unpenalised : sequence of int or str, optional
        Columns that the penalty leaves alone, such as an intercept, by
        number or by their names in a data frame.

    Returns
    -------
    RidgeFit
        With field ``theta``. Of several minimisers it is the one of least
        norm, so ``lam = 0`` gives what `least_squares` gives.

    Raises
    ------
    ValueError
        As `least_squares` does. Also if `lam` is over 1e14 times a column's
        mean square, and rounding in y leaves theta fewer than 10 digits, as
        it can if y is orthogonal to a column.

    Warns
    -----
    RankWarning, ScaleWarning
        As `least_squares` does, about the columns that bear no penalty:
        all of them at ``lam = 0``, and else the unpenalised ones. Also if
        the penalty is too small to show beside dependent columns.

    Notes
    -----
    Expect 10 digits or more relative to the largest coefficient. A dependency
    that holds to 12 digits, as after centring, may be treated as exact. Wide
    data that count as centred in `least_squares` are centred again, which
    removes the first rounding error. The square root of ``N * lam`` is
    rounded, so the fit may be that for a `lam` a few ulps away.

    Examples
    --------
    >>> Phi, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [0, 1, 1, 3]
    >>> ridge(Phi, y, 0.5).theta.round(4)
    array([0.1333, 0.7   ])
    >>> ridge(Phi, y, 1.0, unpenalised=[0]).theta.round(4)
    array([0.5, 0.5])
    """
    matrix, Y, shape = _inputs.problem(Phi, y)
    N, d = matrix.shape
    lam = float(_inputs.nonnegative(lam, "lam"))
    free = _inputs.columns(unpenalised, "unpenalised", d, Phi)
    if lam == 0:
        fit, alerts = solver.solve(matrix, Y)
        rank.warn(alerts, Phi)
        return RidgeFit(fit.theta.reshape(d, *shape))

    alerts = solver.diagnose(matrix, Y, free)
    with np.errstate(all="ignore"):
        if d <= N:
            penalty = np.where(np.isin(np.arange(d), free), 0, N * lam)
            theta, *_, error = normal.tall(matrix, Y, penalty[:, None])
        else:
            theta, _, error = spectral.path(matrix, Y, np.array([lam]), free)
        if not (error < basis.MOST_ERROR).all():
            careful = Augmented(matrix, lam**0.5 * N**0.5, free)
            theta, alerts = careful.solve(Y)[0], alerts or careful.alerts
    rank.warn(alerts, Phi)
    return RidgeFit(theta.reshape(d, *shape))


def ridge_path(
    Phi: ArrayLike,
    y: ArrayLike,
    lams: ArrayLike,
    *,
    unpenalised: Columns = None,
) -> RidgePath:
    """Fit `ridge` at each penalty, with its leave-one-out error.

    Parameters
    ----------
    Phi, y, unpenalised
        As for `ridge`.
    lams : array_like, shape (m,)
        The penalties, each 0 or more, in any order.

    Returns
    -------
    RidgePath
        With fields ``theta`` and ``loo``, in the order of `lams`.

    Warns
    -----
    RankWarning, ScaleWarning
        As `ridge` does at the smallest penalty.

    Notes
    -----
    ``loo`` is the mean squared error of predicting each row from a fit to
    the other N - 1, with the same total penalty ``N * lam``. Where that fit
    is not unique, as at a leverage of 1, it is the one of least norm.
    Centring lets the other rows reveal the one left out, which on wide data
    can bring ``loo`` near 0. Use an unpenalised intercept instead.

    Expect 10 digits or more. One decomposition serves every penalty that it
    can to that accuracy; each other penalty costs a careful fit of its own.

    Examples
    --------
    >>> Phi, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [0, 1, 1, 3]
    >>> path = ridge_path(Phi, y, [0, 0.5])
    >>> path.theta.round(4)
    array([[-0.1   ,  0.9   ],
           [ 0.1333,  0.7   ]])
    >>> path.loo.round(4)
    array([0.7426, 0.933 ])
    """
    matrix, Y, shape = _inputs.problem(Phi, y)
    N, d = matrix.shape
    lams = _inputs.nonnegative(lams, "lams", (1,))
    free = _inputs.columns(unpenalised, "unpenalised", d, Phi)
    alerts = solver.diagnose(matrix, Y, free if lams.all() else np.arange(d))
    with np.errstate(all="ignore"), progress("ridge_path") as report:
        theta, loo, error = spectral.path(matrix, Y, lams, free)
        (redo,) = np.nonzero(~(error < basis.MOST_ERROR))
        for done, i in enumerate(redo):
            report(done / len(redo))
            careful = Augmented(matrix, lams[i] ** 0.5 * N**0.5, free)
            theta[i], loo[i] = careful.leave_one_out(Y)
            alerts = alerts or careful.alerts
    rank.warn(alerts, Phi)
    return RidgePath(theta.reshape(-1, d, *shape), loo.reshape(-1, *shape))
