"""Least squares: the fast route if it is accurate, else the careful one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lsqlib import _inputs
from lsqlib._arrays import Array, ArrayLike, Indices, squares
from lsqlib.linear import normal, rank
from lsqlib.linear.basis import Basis


@dataclass(frozen=True, eq=False)
class Fit:
    """The result of `least_squares`.

    Attributes
    ----------
    theta : ndarray, shape (d,) or (d, k)
        The minimiser of smallest Euclidean norm.
    rank : int
        The numerical rank of `Phi`.
    rss : float or ndarray of shape (k,)
        The least residual sum of squares.
    """

    theta: Array
    rank: int
    rss: Any


def least_squares(Phi: ArrayLike, y: ArrayLike) -> Fit:
    """Minimise ``|y - Phi theta|^2``, and among ties ``|theta|``.

    Parameters
    ----------
    Phi : array_like, shape (N, d)
        The design matrix, of any shape and rank. No intercept is added.
    y : array_like, shape (N,) or (N, k)
        One response, or k of them side by side.

    Returns
    -------
    Fit
        With fields ``theta``, ``rank`` and ``rss``.

    Raises
    ------
    ValueError
        If theta overflows. Also if the columns differ in size by over 1e14
        and that leaves theta fewer than 10 digits or, on wide data,
        ``Phi @ theta`` fewer than 4. Rescale the columns.

    Warns
    -----
    RankWarning
        If the rank is below min(N, d). It names the dependent columns.
        Also if columns are dependent to 10 digits, or if columns whose values
        were rounded to float32 are dependent to 4. Those are fitted as
        independent. The test cannot see that rounding after arithmetic in
        float64, or in whole numbers from 0 to 2^24.
    ScaleWarning
        If a column's length is below 1e-14 of the largest, but not zero.
        The column is fitted as given.

    Notes
    -----
    The rank is judged with every column scaled to length 1, so it depends on
    neither the units nor N. A singular value counts as zero if it is below
    1e-12 of the largest (of the Frobenius norm, if Phi is wide) and below
    1e-6 of the one before. That allows for the digits lost in centring or
    converting data. Where the values fade with no such gap, as for sixth
    powers of calendar years, the cut is at 1e-14, and the fit depends
    somewhat on the units: centre first. Columns that all sum to 0, to 8
    digits, count as exactly centred, so wide data lose one rank. For wide data
    in float32, about 3 digits are enough.

    Expect 13 digits or more relative to the largest coefficient. A dependency
    below the cut is treated as exact, and the minimum norm is taken in your
    own units. An RSS above 1e308 is returned as infinity.

    Examples
    --------
    >>> Phi = [[1, 0], [1, 1], [1, 2], [1, 3]]
    >>> fit = least_squares(Phi, [0, 1, 1, 3])
    >>> fit.theta.round(10), fit.rank, round(fit.rss, 10)
    (array([-0.1,  0.9]), 2, 0.7)

    With more columns than rows, the shortest interpolant:

    >>> least_squares([[3, 4]], [25]).theta.round(10)
    array([3., 4.])
    """
    matrix, Y, shape = _inputs.problem(Phi, y)
    fit, alerts = solve(matrix, Y)
    rank.warn(alerts, Phi)
    return fit if shape else Fit(fit.theta[:, 0], fit.rank, fit.rss.item())


@np.errstate(all="ignore")
def solve(Phi: Array, Y: Array) -> tuple[Fit, list[rank.Alert]]:
    """Fit each column of Y, and return the warnings without issuing them.

    The careful route is taken by square and exactly fitted tall problems, and
    at a condition number, with scaled columns, above about 100. It is also
    taken sooner if the fit explains almost all of y, or almost none, and by
    wide data whose columns differ in size.
    """
    (N, d), alerts = Phi.shape, []
    fast = normal.tall if d <= N else normal.wide
    theta, r, rss, lengths, error = fast(Phi, Y)
    # We promise 13 digits. An error of NaN fails the comparison too.
    if (redo := ~(error < 1e-13)).any():
        basis = Basis(Phi)
        theta[:, redo], residual = basis.solve(Y[:, redo])
        rss[redo] = squares(residual)
        r, lengths, alerts = len(basis.chosen), basis.lengths, basis.alerts
    elif r < min(N, d):  # Centred data, which `normal.wide` can fit.
        message = rank.DEPENDENT.format(r, N)
        alerts = [rank.Alert(rank.RankWarning, message, np.arange(d))]
    return Fit(theta, r, rss), alerts + rank.scale_alerts(lengths)


def diagnose(Phi: Array, Y: Array, S: Indices) -> list[rank.Alert]:
    """Return the warnings of a fit by the columns S, which are in order."""
    whole = len(S) == Phi.shape[1]
    found = solve(Phi if whole else Phi[:, S], Y[:, :1])[1] if len(S) else []
    note = "" if whole else "Among the unpenalised columns: "
    return [rank.Alert(kind, note + text, S[j]) for kind, text, j in found]
